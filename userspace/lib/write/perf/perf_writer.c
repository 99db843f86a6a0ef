// SPDX-License-Identifier: GPL-2.0
/*
 * The file is laid out as "perf record -e intel_pt//" would have made it: header, attrs,
 * sideband, one AUXTRACE record for each stream, and the features.
 */
#include <limits.h>

#include "format/perf_filters.h"
#include "format/perf_layout.h"
#include "write/perf/perf_pt_fixup.h"
#include "write/perf/perf_writer.h"

/* PT's PMU type is dynamic, so any number will do that is not one of the kernel's fixed types. */
#define PT_PMU_TYPE 8

/* perf refuses an attr that is longer than its own. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

/* perf pads the strings in its features to a multiple of this. */
#define NAME_ALIGNMENT 64

/* One event has the trace and the other the sideband.  An event's id is its number here plus 1. */
enum {
	EVENT_PT,
	EVENT_SIDEBAND,
	NR_EVENTS,
};

struct file_attr {
	u8 attr[ATTR_SIZE];
	struct file_section ids;
};

/* All that comes before the records. */
struct preamble {
	struct file_header header;
	u64 ids[NR_EVENTS];
	struct file_attr attrs[NR_EVENTS];
};

static void put(struct perf_writer *writer, struct bytes bytes)
{
	if (bytes.size)
		fwrite(bytes.data, 1, bytes.size, writer->file);
}

static void put_u32(struct perf_writer *writer, u32 number)
{
	put(writer, BYTES_OF(number));
}

static void put_u64(struct perf_writer *writer, u64 number)
{
	put(writer, BYTES_OF(number));
}

static void put_padded(struct perf_writer *writer, struct bytes bytes, size_t size)
{
	put(writer, bytes);
	for (size_t i = bytes.size; i < size; i++)
		putc(0, writer->file);
}

/* Cut @text to the length that perf's own records can hold. */
static struct bytes text_bytes(const char *text)
{
	return bytes_slice(bytes_of_text(text), 0, PATH_MAX - 1);
}

static void put_header(struct perf_writer *writer, u32 type, u16 misc, size_t body_size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body_size };

	put(writer, BYTES_OF(header));
}

void perf_writer_record(struct perf_writer *writer, u32 type, u16 misc, struct bytes body,
			const char *text, const struct sample_id *sample_id)
{
	struct bytes string = text_bytes(text);
	size_t size = align_up(body.size + string.size + !!text, sizeof(u64));

	put_header(writer, type, misc,
		   size + (2 + writer->is_timed + writer->is_per_cpu) * sizeof(u64));
	put(writer, body);
	put_padded(writer, string, size - body.size);
	put(writer, BYTES_OF(sample_id->task));
	if (writer->is_timed)
		put_u64(writer, sample_id->time);
	if (writer->is_per_cpu)
		put_u64(writer, (u32)sample_id->cpu);
	put_u64(writer, EVENT_SIDEBAND + 1);
}

static struct perf_event_attr describe_event(const struct perf_writer *writer, int event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER |
			       (writer->is_timed ? PERF_SAMPLE_TIME : 0) |
			       (writer->is_per_cpu ? PERF_SAMPLE_CPU : 0),
		.read_format = PERF_FORMAT_ID,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};
	u64 config = writer->export->streams.items[0]->info.config;
	u32 flags = 0;

	/* One event stands for all streams, so it has compressed returns if any of them has. */
	array_for_each(stream, &writer->export->streams) {
		flags |= (*stream)->info.flags;
		config &= (*stream)->info.config | ~PT_CONFIG_NORETCOMP;
	}
	attr.exclude_user = !(flags & PTSNAP_STREAM_USER);
	attr.exclude_kernel = !(flags & PTSNAP_STREAM_KERNEL);
	if (event == EVENT_PT) {
		attr.type = PT_PMU_TYPE;
		attr.config = config;
	} else {
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
		attr.context_switch = writer->is_per_cpu;
	}
	return attr;
}

/* perf computes a time as time_zero + (tsc * time_mult >> time_shift), modulo 2^64. */
static u64 time_zero(const struct ptsnap_clock *clock)
{
	return clock->perf_ns - (u64)((__uint128_t)clock->tsc * clock->mult >> (clock->shift & 63));
}

static void put_info(struct perf_writer *writer)
{
	const struct recording *recording = writer->export->recording;
	char *filters = perf_filters_text(recording, writer->export->streams.items[0]);
	struct bytes text = text_bytes(filters);
	struct pt_info info = {
		.type = AUXTRACE_INTEL_PT,
		.pmu_type = PT_PMU_TYPE,
		.time_shift = recording->clock.shift,
		.time_mult = recording->clock.mult,
		.time_zero = time_zero(&recording->clock),
		.has_time_zero = !!recording->clock.mult,
		.tsc_bit = PT_CONFIG_TSC,
		.noretcomp_bit = PT_CONFIG_NORETCOMP,
		.switch_source = writer->is_per_cpu ? SWITCHES_CPU_WIDE : SWITCHES_NONE,
		.is_per_cpu = writer->is_per_cpu,
		.mtc_bit = PT_CONFIG_MTC,
		.mtc_period_bits = PT_CONFIG_MTC_PERIOD_BITS,
		.cpuid_15_ebx = recording->machine.cpuid_15_ebx,
		.cpuid_15_eax = recording->machine.cpuid_15_eax,
		.cyc_bit = PT_CONFIG_CYC,
		.nominal_ratio = recording->machine.nominal_ratio,
		.filter_size = text.size,
	};
	size_t text_size = text.size ? align_up(text.size + 1, sizeof(u64)) : 0;

	put_header(writer, RECORD_AUXTRACE_INFO, 0, sizeof(info) + text_size);
	put(writer, BYTES_OF(info));
	put_padded(writer, text, text_size);
	free(filters);
}

void perf_writer_begin(struct perf_writer *writer, const struct export *export, FILE *file)
{
	*writer = (struct perf_writer){
		.export = export,
		.file = file,
		.is_timed = export->recording->clock.mult,
		.is_per_cpu = stream_is_cpu(export->streams.items[0]),
	};
	array_for_each(stream, &export->streams)
		writer->is_timed &= !(*stream)->timeless &&
				    ((*stream)->info.config & PT_CONFIG_TSC);
	put_padded(writer, (struct bytes){}, sizeof(struct preamble));
	put_info(writer);
}

static void put_chunk(struct perf_writer *writer, const struct stream *stream)
{
	struct auxtrace_body body = {
		.reference = writer->export->recording->clock.tsc,
		.index = writer->chunks.count,
		.tid = stream->info.tid,
		.cpu = stream->info.cpu,
	};
	off_t start;
	size_t size;

	/* Without times, perf gives all of a CPU's trace to the one task that is named here. */
	if (stream_is_cpu(stream) && !writer->is_timed && stream->switches.count == 1)
		body.tid = stream->switches.items[0].to;
	*array_push(&writer->chunks) = ftello(writer->file);
	put_header(writer, RECORD_AUXTRACE, 0, sizeof(body));
	start = ftello(writer->file);
	put(writer, BYTES_OF(body));
	perf_write_trace(stream->trace, writer->file);

	size = ftello(writer->file) - start - sizeof(body);
	body.size = align_up(size, sizeof(u64));
	put_padded(writer, (struct bytes){}, body.size - size);
	fseeko(writer->file, start, SEEK_SET);
	put(writer, BYTES_OF(body));
	fseeko(writer->file, 0, SEEK_END);
}

static void put_string(struct perf_writer *writer, const char *text)
{
	struct bytes string = text_bytes(text);

	put_u32(writer, align_up(string.size + 1, NAME_ALIGNMENT));
	put_padded(writer, string, align_up(string.size + 1, NAME_ALIGNMENT));
}

static void put_build_id(struct perf_writer *writer, const char *path, const struct build_id *id,
			 u16 mode)
{
	struct build_id_body body = { .pid = -1, .size = id->size };
	struct bytes string = text_bytes(path);
	size_t size = align_up(string.size + 1, NAME_ALIGNMENT);

	memcpy(body.id, id->bytes, id->size);
	put_header(writer, 0, mode | BUILD_ID_HAS_SIZE, sizeof(body) + size);
	put(writer, BYTES_OF(body));
	put_padded(writer, string, size);
}

static void put_build_ids(struct perf_writer *writer)
{
	const struct recording *recording = writer->export->recording;
	struct build_id kernel = recording_kernel_id(recording);

	if (kernel.size)
		put_build_id(writer, PERF_KERNEL_NAME, &kernel, PERF_RECORD_MISC_KERNEL);
	array_for_each(binary, &recording->binaries.all)
		if ((*binary)->id.size)
			put_build_id(writer, (*binary)->path, &(*binary)->id,
				     PERF_RECORD_MISC_USER);
}

static void put_release(struct perf_writer *writer)
{
	const struct ptsnap_machine *machine = &writer->export->recording->machine;
	char *release = xstrndup(machine->release, sizeof(machine->release));

	put_string(writer, release);
	free(release);
}

static void put_architecture(struct perf_writer *writer)
{
	put_string(writer, "x86_64");
}

static void put_cpus(struct perf_writer *writer)
{
	u32 count = max_u64(writer->export->recording->machine.nr_cpus, 1);

	array_for_each(stream, &writer->export->streams)
		if (stream_is_cpu(*stream))
			count = max_u64(count, (u64)(*stream)->info.cpu + 1);
	/* The numbers of possible and of online CPUs */
	put_u32(writer, count);
	put_u32(writer, count);
}

static void put_cpuid(struct perf_writer *writer)
{
	const struct ptsnap_machine *machine = &writer->export->recording->machine;
	char text[64];

	snprintf(text, sizeof(text), "GenuineIntel,%u,%u,%u", machine->family, machine->model,
		 machine->stepping);
	put_string(writer, text);
}

static void put_event_names(struct perf_writer *writer)
{
	put_u32(writer, NR_EVENTS);
	put_u32(writer, ATTR_SIZE);
	for (int event = 0; event < NR_EVENTS; event++) {
		struct perf_event_attr attr = describe_event(writer, event);

		put(writer, bytes_slice(BYTES_OF(attr), 0, ATTR_SIZE));
		put_u32(writer, 1);
		put_string(writer, event == EVENT_PT ? "intel_pt//" : "dummy");
		put_u64(writer, event + 1);
	}
}

static void put_pmus(struct perf_writer *writer)
{
	put_u32(writer, 1);
	put_u32(writer, PT_PMU_TYPE);
	put_string(writer, "intel_pt");
}

static void put_chunk_index(struct perf_writer *writer)
{
	put_u64(writer, writer->chunks.count);
	array_for_each(offset, &writer->chunks) {
		put_u64(writer, *offset);
		put_u64(writer, sizeof(struct perf_event_header) + sizeof(struct auxtrace_body));
	}
}

/* The features must be written in the order of their bits. */
static const struct {
	enum feature bit;
	void (*put)(struct perf_writer *writer);
} features[] = {
	{ FEATURE_BUILD_ID, put_build_ids }, { FEATURE_OSRELEASE, put_release },
	{ FEATURE_ARCH, put_architecture },  { FEATURE_NRCPUS, put_cpus },
	{ FEATURE_CPUID, put_cpuid },	     { FEATURE_EVENT_DESC, put_event_names },
	{ FEATURE_PMU_MAPPINGS, put_pmus },  { FEATURE_AUXTRACE, put_chunk_index },
};

static void put_features(struct perf_writer *writer, struct file_header *header)
{
	struct file_section table[ARRAY_SIZE(features)] = {};
	off_t start = ftello(writer->file);

	put(writer, BYTES_OF(table));
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		header->features[0] |= UINT64_C(1) << features[i].bit;
		table[i].offset = ftello(writer->file);
		features[i].put(writer);
		table[i].size = ftello(writer->file) - table[i].offset;
	}
	fseeko(writer->file, start, SEEK_SET);
	put(writer, BYTES_OF(table));
}

void perf_writer_end(struct perf_writer *writer)
{
	struct preamble preamble = {
		.header = {
			.size = sizeof(preamble.header),
			.attr_size = sizeof(preamble.attrs[0]),
			.attrs = { offsetof(struct preamble, attrs), sizeof(preamble.attrs) },
			.data.offset = sizeof(preamble),
		},
	};

	memcpy(preamble.header.magic, PERF_MAGIC, sizeof(preamble.header.magic));
	for (int event = 0; event < NR_EVENTS; event++) {
		struct perf_event_attr attr = describe_event(writer, event);

		preamble.ids[event] = event + 1;
		memcpy(preamble.attrs[event].attr, &attr, ATTR_SIZE);
		preamble.attrs[event].ids = (struct file_section){
			offsetof(struct preamble, ids) + event * sizeof(u64), sizeof(u64)
		};
	}
	array_for_each(stream, &writer->export->streams)
		put_chunk(writer, *stream);
	preamble.header.data.size = ftello(writer->file) - sizeof(preamble);
	put_features(writer, &preamble.header);
	fseeko(writer->file, 0, SEEK_SET);
	put(writer, BYTES_OF(preamble));
	free(writer->chunks.items);
}
