// SPDX-License-Identifier: GPL-2.0
/* ptconvert ptxed: instructions, with the flags and the output of Intel's tool. */
#include "base/file.h"
#include "intel_flags.h"
#include "job.h"
#include "pt/packet_walk.h"
#include "read/is_dump.h"

/* If @part is a dump, make it the source of the code and return true. */
static bool take_dump(struct request *request, struct file_part *part)
{
	bool is_trace = request->task && (!strcmp(part->path, request->trace.path) ||
					  file_is_same(part->path, request->trace.path));

	if (part->is_raw || !(is_trace || path_is_dump(part->path)))
		return false;
	if (part->base)
		intel_flags_refuse(request, "%s is a dump, and takes no base", part->path);
	if (request->code_dump || (request->trace_has_code && !is_trace))
		intel_flags_refuse(request, "code can come from one dump, not from %s as well",
				   part->path);
	request->trace_has_code = is_trace;
	request->code_dump = is_trace ? NULL : part->path;
	return true;
}

static void classify_code(struct request *request)
{
	array_for_each(part, &request->code)
		part->is_taken = take_dump(request, part);
	if (!request->trace_has_code && !request->code_dump)
		return;
	/* With a dump, a program needs no base: its build-id says where and when it was mapped. */
	array_for_each(part, &request->code) {
		if (part->is_taken || part->is_raw || part->base)
			continue;
		*array_push(&request->input.elf_files) = part->path;
		part->is_taken = true;
	}
}

static bool add_file(struct ptxed_image *code, const struct file_part *part, bool verbose)
{
	if (part->is_raw)
		return ptxed_image_add_raw(code, part->path, part->from,
					   (part->to ?: UINT64_MAX) - part->from, part->base);
	return ptxed_image_add_elf(code, part->path, part->base, verbose ? stdout : NULL);
}

static bool list(const struct request *request, struct trace_source *source, struct recording *dump,
		 const struct stream *stream)
{
	bool ready = true;
	struct ptxed_image code;

	ptxed_image_init(&code);
	if (request->cache_limit.given)
		pt_iscache_set_limit(code.files, request->cache_limit.value);
	array_for_each(part, &request->code)
		ready = ready && (part->is_taken || add_file(&code, part, request->verbose));
	if (dump)
		ptxed_image_set_dump(&code, dump, stream, trace_of(&source->config));
	if (ready)
		ptxed_list(&source->config, &code, &request->insns, source->recording, stdout);
	ptxed_image_release(&code);
	return ready;
}

/* The stream of @dump that contains the raw trace, or else the one that crashed. */
static const struct stream *find_stream(const struct recording *dump,
					const struct pt_config *config)
{
	array_for_each(stream, &dump->streams)
		if ((*stream)->trace.size && memmem((*stream)->trace.data, (*stream)->trace.size,
						    config->begin, config->end - config->begin))
			return *stream;
	return job_stream(dump, &(struct job){ .tid = -1, .cpu = -1 });
}

static bool list_instructions(const struct request *request, struct trace_source *source)
{
	const struct stream *stream;
	struct recording *dump;
	bool listed;

	if (!request->code_dump)
		return list(request, source, request->trace_has_code ? source->recording : NULL,
			    source->stream);

	dump = input_read(request->code_dump, &request->input);
	if (!dump)
		return false;
	stream = find_stream(dump, &source->config);
	listed = stream && list(request, source, dump, stream);
	array_for_each(loss, &dump->losses)
		recording_miss(source->recording, "%s: %s", dump->name, loss->text);
	recording_destroy(dump);
	return listed;
}

const struct intel_tool ptxed_tool = {
	.name = "ptxed",
	.id = PTXED,
	.summary = "instructions, with the flags of Intel's tool of that name",
	.usage = "[FLAG...] --pt FILE --elf FILE... | --core:<tid> FILE",
	.about =
		"Print every instruction of a raw stream, or of one thread or CPU in a dump, as\n"
		"Intel's ptxed does.  A dump also says what the processor was, and leads to its\n"
		"programs and libraries.  A link to ptconvert that is called ptxed does the same.\n",
	.examples =
		"  ptconvert ptxed --core:1862 core | tail\n"
		"  ptconvert ptxed --quiet --stat --core:cpu0 vmcore\n"
		"  ptconvert ptxed --pt tid1862.pt --elf a.out --elf libc.so.6:0x7f3c5a200000\n",
	.unknown_cpu = "[0, 0: config error: unknown cpu]",
	.prepare = classify_code,
	.run = list_instructions,
};
