// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "intel_flags.h"
#include "job.h"
#include "pt/packets.h"
#include "read/is_dump.h"
#include "write/intel/libipt_config.h"

/* The name of @stream after "--core:": a bare tid, as in Intel's tools, or "cpu0". */
static const char *task_of(const struct stream *stream)
{
	return stream->name + (starts_with(stream->name, "tid") ? strlen("tid") : 0);
}

static int compare_tasks(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list_tasks(const struct recording *recording)
{
	ARRAY(const char *) tasks = {};

	array_for_each(stream, &recording->streams)
		if ((*stream)->trace.size)
			*array_push(&tasks) = task_of(*stream);
	array_sort(&tasks, compare_tasks);
	for (size_t i = 0; i < tasks.count; i++)
		printf("%s%c", tasks.items[i], i + 1 < tasks.count ? ' ' : '\n');
	if (!tasks.count)
		complain("%s: it holds no PT; 'ptconvert info' lists what it has", recording->name);
	free(tasks.items);
	return tasks.count;
}

static bool open_task(struct trace_source *source, const char *task)
{
	array_for_each(stream, &source->recording->streams) {
		if ((*stream)->trace.size && !strcmp(task_of(*stream), task)) {
			source->stream = *stream;
			libipt_configure(&source->config, source->recording, *stream);
			return true;
		}
	}
	complain("%s: it has no trace of %s; --core:list says what it has", source->recording->name,
		 task);
	return false;
}

static bool map_raw(struct recording *recording, const struct file_part *part)
{
	int fd = input_open(recording, part->path);
	void *data = MAP_FAILED;
	struct stat info = {};

	if (fd < 0)
		return false;
	/* A dump has PSBs too, and would decode, but with its rings out of order. */
	if (!part->from && is_dump(fd)) {
		complain("%s: a dump, not a raw stream; give --core:list, and then --core:<tid>",
			 recording->name);
		close(fd);
		return false;
	}
	if (!fstat(fd, &info) && info.st_size)
		data = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data != MAP_FAILED)
		recording->map = (struct bytes){ data, info.st_size };
	else if (info.st_size)
		complain("%s: cannot map it: %m; pipe it in instead", recording->name);
	else
		complain("%s: an empty file; give a raw PT stream", recording->name);
	close(fd);
	return recording->map.size;
}

static bool open_raw(struct trace_source *source, const struct request *request)
{
	const struct file_part *part = &request->trace;
	struct recording *recording = source->recording;
	struct bytes trace;

	if (!map_raw(recording, part))
		return false;
	trace = recording->map;
	if (part->from >= trace.size || part->to > trace.size) {
		complain("%s: it has only %#zx bytes; give a range inside it", recording->name,
			 trace.size);
		return false;
	}
	trace = bytes_slice(trace, part->from, (part->to ?: trace.size) - part->from);
	if (!request->no_sync && packets_find_psb(trace, 0) == trace.size) {
		complain("%s: it has no PSB to start from; check that it is raw PT%s",
			 recording->name, request->tool->id == PTDUMP ? ", or give --no-sync" : "");
		return false;
	}

	pt_config_init(&source->config);
	source->config.begin = (u8 *)trace.data;
	source->config.end = source->config.begin + trace.size;
	/* Without this workaround some real traces give nothing, and it harms no others. */
	source->config.errata.bdm70 = 1;
	return true;
}

static u64 value_or(struct setting setting, u64 otherwise)
{
	return setting.given ? setting.value : otherwise;
}

static void override_filters(struct pt_conf_addr_filter *filters, const struct request *request)
{
	for (size_t i = 0; i < NR_FILTERS; i++) {
		u64 *bounds = (u64 *)((char *)filters + offsetof(typeof(*filters), addr0_a)) +
			      2 * i;
		u64 action = filters->config.addr_cfg >> 4 * i & 0xf;

		filters->config.addr_cfg ^= (action ^ value_or(request->filters[i].action, action))
					    << 4 * i;
		bounds[0] = value_or(request->filters[i].bounds[0], bounds[0]);
		bounds[1] = value_or(request->filters[i].bounds[1], bounds[1]);
	}
}

static void override_config(struct pt_config *config, const struct request *request)
{
	if (request->has_cpu) {
		config->cpu = request->cpu;
		if (pt_cpu_errata(&config->errata, &config->cpu) < 0 && config->cpu.vendor) {
			puts(request->tool->unknown_cpu);
			config->errata.bdm70 = 1;
		}
	}
	config->mtc_freq = value_or(request->mtc_freq, config->mtc_freq);
	config->nom_freq = value_or(request->nom_freq, config->nom_freq);
	config->cpuid_0x15_eax = value_or(request->cpuid_eax, config->cpuid_0x15_eax);
	config->cpuid_0x15_ebx = value_or(request->cpuid_ebx, config->cpuid_0x15_ebx);
	override_filters(&config->addr_filter, request);
}

static bool run_request(const struct request *request, struct trace_source *source)
{
	if (request->task && !strcmp(request->task, "list"))
		return list_tasks(source->recording);
	if (!(request->task ? open_task(source, request->task) : open_raw(source, request)))
		return false;
	override_config(&source->config, request);
	return request->tool->run(request, source);
}

int intel_main(const struct intel_tool *tool, char **arguments)
{
	struct request request = { tool };
	struct trace_source source = {};
	int status = STATUS_FAILED;
	const char *path;

	intel_flags_parse(arguments, &request);
	if (tool->prepare)
		tool->prepare(&request);
	path = request.trace.path;
	source.recording = request.task ?
				   input_read(path, &request.input) :
				   recording_create(strcmp(path, "-") ? path : "standard input");
	if (source.recording)
		status = job_finish(source.recording, run_request(&request, &source));
	intel_flags_release(&request);
	return status;
}
