// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/message.h"
#include "base/number.h"
#include "binary/locate.h"
#include "format/perf_layout.h"
#include "recording/task_switches.h"
#include "report/overlap.h"
#include "report/wording.h"
#include "write/text/info.h"

/* Put the kernel's build-id into @text and return that; it is empty if the id is unknown. */
static const char *kernel_id(const struct recording *recording, char text[BUILD_ID_TEXT_SIZE])
{
	struct build_id id = recording_kernel_id(recording);

	return build_id_text(&id, text);
}

static char *release_of(const struct ptsnap_machine *machine)
{
	return machine->release[0] ? xstrndup(machine->release, sizeof(machine->release)) : NULL;
}

static const char *modes_of(const struct stream *stream)
{
	static const char *const modes[] = { "?", "user", "kernel", "user+kernel" };

	return modes[stream->info.flags & (PTSNAP_STREAM_USER | PTSNAP_STREAM_KERNEL)];
}

static u64 size_of(const struct ftrace_buffer *buffer)
{
	u64 size = 0;

	array_for_each(cpu, &buffer->cpus)
		size += cpu->pages.count * buffer->page_size;
	return size;
}

/* The file in which @binary was found, which may be the recording itself; or NULL. */
static const char *source_of(struct recording *recording, struct binary *binary)
{
	if (!binary_load(&recording->binaries, binary))
		return NULL;
	return unpacked_name(&recording->binaries.unpacked, binary->found_path ?: recording->name);
}

/* perf's record of the vDSO's mapping has no build-id, and the module's has. */
static bool is_repeated_vdso(const struct recording *recording, const struct binary *binary)
{
	if (binary->id.size || strcmp(binary->path, VDSO_NAME) != 0)
		return false;
	array_for_each(other, &recording->binaries.all)
		if ((*other)->id.size && !strcmp((*other)->path, VDSO_NAME))
			return true;
	return false;
}

static char *cause_of(struct recording *recording)
{
	return word_cause(&(struct report){ recording });
}

/* Print and free @value, unless it is NULL. */
static void print_field(const char *name, char *value, FILE *file)
{
	if (!value)
		return;
	fprintf(file, "%-11s", name);
	put_text(value, file);
	putc('\n', file);
	free(value);
}

static void print_machine(struct recording *recording, FILE *file)
{
	const struct ptsnap_machine *machine = &recording->machine;
	char id[BUILD_ID_TEXT_SIZE];

	print_field("File:", xstrdup(recording->name), file);
	print_field("Cause:", cause_of(recording), file);
	print_field("Kernel:", release_of(machine), file);
	if (*kernel_id(recording, id))
		print_field("Build-id:", xstrdup(id), file);
	if (machine->architecture)
		print_field("Processor:", xstrdup(recording_arch(recording)->name), file);
	if (machine->family)
		print_field("Processor:",
			    xasprintf("%u/%u/%u", machine->family, machine->model,
				      machine->stepping),
			    file);
	if (recording->log.lines.count)
		print_field("Log:", xasprintf("%zu lines", recording->log.lines.count), file);
}

/* Print and free @text, unless it is NULL. */
static void print_overlap(char *text, FILE *file)
{
	if (!text)
		return;
	fputs("  ", file);
	put_text(text, file);
	putc('\n', file);
	free(text);
}

static void print_buffers(const struct ftrace *ftrace, const char *title, FILE *file)
{
	char size[UNITS_SIZE];

	if (ftrace_has_events(ftrace))
		fprintf(file, "\n%s:\n", title);
	array_for_each(buffer, &ftrace->buffers) {
		if (!buffer->cpus.count)
			continue;
		fprintf(file, "  %13s bytes  on %zu CPUs  ", units_count(size_of(buffer), size),
			buffer->cpus.count);
		put_text(*buffer->name ? buffer->name : "(top)", file);
		putc('\n', file);
	}
}

static void print_traces(const struct recording *recording, FILE *file)
{
	char size[UNITS_SIZE];

	fputs(recording->streams.count ? "\nPT streams:\n" : "\nIt has no PT.\n", file);
	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;

		fprintf(file, "  %-11s %13s bytes  %s%s", stream->name,
			units_count(stream->trace.size, size), modes_of(stream),
			stream->comm[0] ? "  " : "");
		put_text(stream->comm, file);
		putc('\n', file);
	}
	print_overlap(overlap_word_pt(recording), file);
	print_buffers(&recording->ftrace, "ftrace buffers", file);
	array_for_each(buffer, &recording->ftrace.buffers)
		print_overlap(overlap_word_buffer(buffer), file);
	if (recording->previous_boot)
		print_buffers(&recording->previous_boot->ftrace, "ftrace buffers from another boot",
			      file);
}

static void print_binary(struct recording *recording, struct binary *binary, FILE *file)
{
	const char *source = source_of(recording, binary);
	char id[BUILD_ID_TEXT_SIZE];

	fprintf(file, "  %-40s  ", binary->id.size ? build_id_text(&binary->id, id) : "-");
	put_text(binary->path, file);
	if (!source) {
		fputs("  (missing)", file);
	} else if (strcmp(source, binary->path) != 0) {
		fputs(binary->found_path ? "  (found at " : "  (in ", file);
		put_text(source, file);
		putc(')', file);
	}
	putc('\n', file);
}

void info_print(struct recording *recording, FILE *file)
{
	print_machine(recording, file);
	print_traces(recording, file);
	if (recording->binaries.all.count)
		fputs("\nBinaries that were mapped:\n", file);
	array_for_each(binary, &recording->binaries.all)
		if (!is_repeated_vdso(recording, *binary))
			print_binary(recording, *binary, file);
}

void info_print_build_ids(const struct recording *recording, FILE *file)
{
	char id[BUILD_ID_TEXT_SIZE];

	if (*kernel_id(recording, id))
		fprintf(file, "%s " PERF_KERNEL_NAME "\n", id);
	array_for_each(binary, &recording->binaries.all) {
		if (!(*binary)->id.size)
			continue;
		fprintf(file, "%s ", build_id_text(&(*binary)->id, id));
		put_text((*binary)->path, file);
		putc('\n', file);
	}
}

static void add_overlap(struct json_object *object, const char *key, u64 time)
{
	if (time)
		json_add_number(object, key, (int64_t)time);
}

static void add_buffers(struct json_object *array, const struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers) {
		struct json_object *object = json_add_object(array, NULL);

		json_add_text(object, "name", buffer->name);
		json_add_text(object, "clock", buffer->clock);
		json_add_number(object, "bytes", (int64_t)size_of(buffer));
		add_overlap(object, "complete_from", overlap_of_buffer(buffer));
	}
}

static void add_traces(struct json_object *root, const struct recording *recording)
{
	struct json_object *object, *array = json_add_array(root, "streams");

	array_for_each(entry, &recording->streams) {
		const struct stream *stream = *entry;

		object = json_add_object(array, NULL);
		json_add_text(object, "name", stream->name);
		if (stream_is_cpu(stream)) {
			json_add_number(object, "cpu", stream->info.cpu);
		} else {
			json_add_number(object, "tid", stream->info.tid);
			json_add_number(object, "pid", stream->info.pid);
			json_add_text(object, "comm", stream->comm);
		}
		json_add_text(object, "modes", modes_of(stream));
		json_add_number(object, "bytes", (int64_t)stream->trace.size);
	}
	add_overlap(root, "pt_complete_from", overlap_of_pt(recording));
	add_buffers(json_add_array(root, "ftrace"), &recording->ftrace);
	if (recording->previous_boot)
		add_buffers(json_add_array(root, "previous_boot"),
			    &recording->previous_boot->ftrace);
}

void info_print_json(struct recording *recording, FILE *file)
{
	struct json_object *object, *array, *root = must(json_object_new_object());
	const struct ptsnap_machine *machine = &recording->machine;
	char id[BUILD_ID_TEXT_SIZE];

	json_take_text(root, "cause", cause_of(recording));
	object = json_add_object(root, "kernel");
	json_take_text(object, "release", release_of(machine));
	json_add_text(object, "build_id", *kernel_id(recording, id) ? id : NULL);
	json_add_number(object, "log_lines", (int64_t)recording->log.lines.count);
	object = json_add_object(root, "processor");
	json_add_text(object, "architecture", recording_arch(recording)->name);
	json_add_number(object, "family", machine->family);
	json_add_number(object, "model", machine->model);
	json_add_number(object, "stepping", machine->stepping);
	add_traces(root, recording);

	array = json_add_array(root, "binaries");
	array_for_each(binary, &recording->binaries.all) {
		if (is_repeated_vdso(recording, *binary))
			continue;
		object = json_add_object(array, NULL);
		json_add_text(object, "path", (*binary)->path);
		json_add_text(object, "build_id", *build_id_text(&(*binary)->id, id) ? id : NULL);
		json_add_text(object, "found", source_of(recording, *binary));
	}
	json_print(root, file);
}
