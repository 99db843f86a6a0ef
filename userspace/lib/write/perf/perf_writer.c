// SPDX-License-Identifier: GPL-2.0
/* The frame of a perf.data file, as "perf record -e intel_pt//" would have made it. */
#include <limits.h>

#include "format/perf_filters.h"
#include "format/perf_layout.h"
#include "write/perf/perf_pt_fixup.h"
#include "write/perf/perf_writer.h"

/* Any number that is not one of the kernel's fixed types. */
#define PT_PMU_TYPE 8

/* perf refuses an attr that is longer than its own. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

/* perf pads the strings of features to this. */
#define NAME_ALIGNMENT 64

/* One event has the trace and the other the sideband.  Each has one id, its number plus 1. */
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

static void put(struct perfdata *data, struct bytes bytes)
{
	if (bytes.size)
		fwrite(bytes.data, 1, bytes.size, data->file);
}

static void put_u32(struct perfdata *data, u32 number)
{
	put(data, BYTES_OF(number));
}

static void put_u64(struct perfdata *data, u64 number)
{
	put(data, BYTES_OF(number));
}

static void put_padded(struct perfdata *data, struct bytes bytes, size_t size)
{
	put(data, bytes);
	for (size_t i = bytes.size; i < size; i++)
		putc(0, data->file);
}

/* No more than perf's own records hold. */
static struct bytes text_bytes(const char *text)
{
	return bytes_slice(bytes_of_text(text), 0, PATH_MAX - 1);
}

static void put_header(struct perfdata *data, u32 type, u16 misc, size_t body_size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body_size };

	put(data, BYTES_OF(header));
}

void perfdata_record(struct perfdata *data, u32 type, u16 misc, struct bytes body, const char *text,
		     const struct stamp *stamp)
{
	struct bytes string = text_bytes(text);
	size_t size = align_up(body.size + string.size + !!text, sizeof(u64));

	put_header(data, type, misc, size + (2 + data->is_timed + data->is_per_cpu) * sizeof(u64));
	put(data, body);
	put_padded(data, string, size - body.size);
	put(data, BYTES_OF(stamp->task));
	if (data->is_timed)
		put_u64(data, stamp->time);
	if (data->is_per_cpu)
		put_u64(data, (u32)stamp->cpu);
	put_u64(data, EVENT_SIDEBAND + 1);
}

static struct perf_event_attr describe_event(const struct perfdata *data, int event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER |
			       (data->is_timed ? PERF_SAMPLE_TIME : 0) |
			       (data->is_per_cpu ? PERF_SAMPLE_CPU : 0),
		.read_format = PERF_FORMAT_ID,
		.exclude_hv = 1,
		.sample_id_all = 1,
	};
	u64 config = data->export->streams.items[0]->info.config;
	u32 flags = 0;

	/* One event stands for all, and perf must expect compressed returns if any has them. */
	array_for_each(stream, &data->export->streams) {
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
		attr.context_switch = data->is_per_cpu;
	}
	return attr;
}

/* perf's time is time_zero + (tsc * time_mult >> time_shift), modulo 2^64. */
static u64 time_zero(const struct ptsnap_clock *clock)
{
	return clock->perf_ns - (u64)((__uint128_t)clock->tsc * clock->mult >> (clock->shift & 63));
}

static void put_info(struct perfdata *data)
{
	const struct recording *recording = data->export->recording;
	char *filters = perf_filters_text(recording, data->export->streams.items[0]);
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
		.switch_source = data->is_per_cpu ? SWITCHES_CPU_WIDE : SWITCHES_NONE,
		.is_per_cpu = data->is_per_cpu,
		.mtc_bit = PT_CONFIG_MTC,
		.mtc_period_bits = PT_CONFIG_MTC_PERIOD_BITS,
		.cpuid_15_ebx = recording->machine.cpuid_15_ebx,
		.cpuid_15_eax = recording->machine.cpuid_15_eax,
		.cyc_bit = PT_CONFIG_CYC,
		.nominal_ratio = recording->machine.nominal_ratio,
		.filter_size = text.size,
	};
	size_t text_size = text.size ? align_up(text.size + 1, sizeof(u64)) : 0;

	put_header(data, RECORD_AUXTRACE_INFO, 0, sizeof(info) + text_size);
	put(data, BYTES_OF(info));
	put_padded(data, text, text_size);
	free(filters);
}

void perfdata_begin(struct perfdata *data, const struct export *export, FILE *file)
{
	*data = (struct perfdata){
		.export = export,
		.file = file,
		.is_timed = export->recording->clock.mult,
		.is_per_cpu = stream_is_cpu(export->streams.items[0]),
	};
	array_for_each(stream, &export->streams)
		data->is_timed &= !(*stream)->timeless && ((*stream)->info.config & PT_CONFIG_TSC);
	put_padded(data, (struct bytes){}, sizeof(struct preamble));
	put_info(data);
}

static void put_chunk(struct perfdata *data, const struct stream *stream)
{
	struct auxtrace_body body = {
		.reference = data->export->recording->clock.tsc,
		.index = data->chunks.count,
		.tid = stream->info.tid,
		.cpu = stream->info.cpu,
	};
	off_t start;
	size_t size;

	/* With no times, perf gives all of a CPU's trace to one task. */
	if (stream_is_cpu(stream) && !data->is_timed && stream->switches.count == 1)
		body.tid = stream->switches.items[0].to;
	*array_push(&data->chunks) = ftello(data->file);
	put_header(data, RECORD_AUXTRACE, 0, sizeof(body));
	start = ftello(data->file);
	put(data, BYTES_OF(body));
	perftrace_write(stream->trace, data->file);

	size = ftello(data->file) - start - sizeof(body);
	body.size = align_up(size, sizeof(u64));
	put_padded(data, (struct bytes){}, body.size - size);
	fseeko(data->file, start, SEEK_SET);
	put(data, BYTES_OF(body));
	fseeko(data->file, 0, SEEK_END);
}

static void put_string(struct perfdata *data, const char *text)
{
	struct bytes string = text_bytes(text);

	put_u32(data, align_up(string.size + 1, NAME_ALIGNMENT));
	put_padded(data, string, align_up(string.size + 1, NAME_ALIGNMENT));
}

static void put_build_id(struct perfdata *data, const char *path, const struct build_id *id,
			 u16 mode)
{
	struct build_id_body body = { .pid = -1, .size = id->size };
	struct bytes string = text_bytes(path);
	size_t size = align_up(string.size + 1, NAME_ALIGNMENT);

	memcpy(body.id, id->bytes, id->size);
	put_header(data, 0, mode | BUILD_ID_HAS_SIZE, sizeof(body) + size);
	put(data, BYTES_OF(body));
	put_padded(data, string, size);
}

static void put_build_ids(struct perfdata *data)
{
	const struct recording *recording = data->export->recording;
	struct build_id kernel = recording_kernel_id(recording);

	if (kernel.size)
		put_build_id(data, PERF_KERNEL_NAME, &kernel, PERF_RECORD_MISC_KERNEL);
	array_for_each(binary, &recording->binaries.all)
		if ((*binary)->id.size)
			put_build_id(data, (*binary)->path, &(*binary)->id, PERF_RECORD_MISC_USER);
}

static void put_release(struct perfdata *data)
{
	const struct ptsnap_machine *machine = &data->export->recording->machine;
	char *release = xstrndup(machine->release, sizeof(machine->release));

	put_string(data, release);
	free(release);
}

static void put_architecture(struct perfdata *data)
{
	put_string(data, "x86_64");
}

static void put_cpus(struct perfdata *data)
{
	u32 count = max_u64(data->export->recording->machine.nr_cpus, 1);

	array_for_each(stream, &data->export->streams)
		if (stream_is_cpu(*stream))
			count = max_u64(count, (u64)(*stream)->info.cpu + 1);
	/* Possible, and online. */
	put_u32(data, count);
	put_u32(data, count);
}

static void put_cpuid(struct perfdata *data)
{
	const struct ptsnap_machine *machine = &data->export->recording->machine;
	char text[64];

	snprintf(text, sizeof(text), "GenuineIntel,%u,%u,%u", machine->family, machine->model,
		 machine->stepping);
	put_string(data, text);
}

static void put_event_names(struct perfdata *data)
{
	put_u32(data, NR_EVENTS);
	put_u32(data, ATTR_SIZE);
	for (int event = 0; event < NR_EVENTS; event++) {
		struct perf_event_attr attr = describe_event(data, event);

		put(data, bytes_slice(BYTES_OF(attr), 0, ATTR_SIZE));
		put_u32(data, 1);
		put_string(data, event == EVENT_PT ? "intel_pt//" : "dummy");
		put_u64(data, event + 1);
	}
}

static void put_pmus(struct perfdata *data)
{
	put_u32(data, 1);
	put_u32(data, PT_PMU_TYPE);
	put_string(data, "intel_pt");
}

static void put_chunk_index(struct perfdata *data)
{
	put_u64(data, data->chunks.count);
	array_for_each(offset, &data->chunks) {
		put_u64(data, *offset);
		put_u64(data, sizeof(struct perf_event_header) + sizeof(struct auxtrace_body));
	}
}

/* In the order of their bits. */
static const struct {
	enum feature bit;
	void (*put)(struct perfdata *data);
} features[] = {
	{ FEATURE_BUILD_ID, put_build_ids }, { FEATURE_OSRELEASE, put_release },
	{ FEATURE_ARCH, put_architecture },  { FEATURE_NRCPUS, put_cpus },
	{ FEATURE_CPUID, put_cpuid },	     { FEATURE_EVENT_DESC, put_event_names },
	{ FEATURE_PMU_MAPPINGS, put_pmus },  { FEATURE_AUXTRACE, put_chunk_index },
};

static void put_features(struct perfdata *data, struct file_header *header)
{
	struct file_section table[ARRAY_SIZE(features)] = {};
	off_t start = ftello(data->file);

	put(data, BYTES_OF(table));
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		header->features[0] |= UINT64_C(1) << features[i].bit;
		table[i].offset = ftello(data->file);
		features[i].put(data);
		table[i].size = ftello(data->file) - table[i].offset;
	}
	fseeko(data->file, start, SEEK_SET);
	put(data, BYTES_OF(table));
}

void perfdata_end(struct perfdata *data)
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
		struct perf_event_attr attr = describe_event(data, event);

		preamble.ids[event] = event + 1;
		memcpy(preamble.attrs[event].attr, &attr, ATTR_SIZE);
		preamble.attrs[event].ids = (struct file_section){
			offsetof(struct preamble, ids) + event * sizeof(u64), sizeof(u64)
		};
	}
	array_for_each(stream, &data->export->streams)
		put_chunk(data, *stream);
	preamble.header.data.size = ftello(data->file) - sizeof(preamble);
	put_features(data, &preamble.header);
	fseeko(data->file, 0, SEEK_SET);
	put(data, BYTES_OF(preamble));
	free(data->chunks.items);
}
