// SPDX-License-Identifier: GPL-2.0
/* Reading perf.data: what it says of the machine, and then its trace and sideband. */
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "format/perf_filters.h"
#include "read/perf/kcore.h"
#include "read/perf/perf_read.h"
#include "read/perf/streams.h"
#include "read/perf/switches.h"
#include "read/perf/tasks.h"
#include "recording/clock.h"

bool perf_is_data(const void *start, size_t size)
{
	return size >= strlen(PERF_MAGIC) && !memcmp(start, PERF_MAGIC, strlen(PERF_MAGIC));
}

char *perf_data_in(const char *path)
{
	char *data = xasprintf("%s/" PERF_DATA_NAME, path);

	if (is_directory(path) && !access(data, F_OK))
		return data;
	free(data);
	return NULL;
}

static void read_text(const struct perf_file *file, enum feature feature, char *text, size_t size)
{
	struct bytes from = file->features[feature], string = perf_take_string(&from);

	bytes_read(&string, text, size - 1);
	text[size - 1] = '\0';
}

static void read_machine(const struct perf_file *file, struct ptsnap_machine *machine)
{
	struct bytes cpus = file->features[FEATURE_NRCPUS];
	unsigned long numbers[3] = {};
	char cpuid[64], *next;

	machine->note.size = sizeof(*machine);
	machine->flags = PTSNAP_MACHINE_HAS_PT;
	/* The text is vendor, family, model and stepping, as in "GenuineIntel,6,78,3". */
	read_text(file, FEATURE_CPUID, cpuid, sizeof(cpuid));
	next = cpuid + strcspn(cpuid, ",");
	for (size_t i = 0; i < ARRAY_SIZE(numbers) && *next == ','; i++)
		numbers[i] = strtoul(next + 1, &next, 10);
	machine->family = numbers[0];
	machine->model = numbers[1];
	machine->stepping = numbers[2];
	machine->nominal_ratio = file->info.nominal_ratio;
	machine->cpuid_15_eax = file->info.cpuid_15_eax;
	machine->cpuid_15_ebx = file->info.cpuid_15_ebx;
	bytes_read(&cpus, &machine->nr_cpus, sizeof(machine->nr_cpus));
	read_text(file, FEATURE_OSRELEASE, machine->release, sizeof(machine->release));
}

/*
 * Make up a CLOCK note, which needs one instant near the trace: that of the first chunk, or
 * else that of the last record.
 */
static void read_clock(const struct perf_file *file, struct ptsnap_clock *clock)
{
	const struct pt_info *info = &file->info;
	u64 tsc = file->chunks.count ? file->chunks.items[0].at.reference : 0, time = 0;

	if (!info->has_time_zero || !(u32)info->time_mult || info->time_shift >= 64)
		return;
	clock->note.size = sizeof(*clock);
	clock->mult = info->time_mult;
	clock->shift = info->time_shift;
	array_for_each(record, &file->records)
		time = max_u64(time, record->time);
	if (!tsc && time)
		tsc = (u64)(((__uint128_t)(time - info->time_zero) << clock->shift) / clock->mult);

	clock->perf_ns = info->time_zero;
	clock->perf_ns = clock_time(clock, tsc);
	clock->sched_ns = clock->perf_ns;
	clock->tsc = tsc;
}

static void name_event(struct perf_file *file, struct perf_event *event, struct bytes name)
{
	if (event && name.size)
		event->name = recording_keep(file->recording, name);
}

static void read_event_names(struct perf_file *file)
{
	struct bytes from = file->features[FEATURE_EVENT_DESC];
	u32 count, attr_size, ids;

	bytes_read(&from, &count, sizeof(count));
	bytes_read(&from, &attr_size, sizeof(attr_size));
	for (size_t i = 0; i < min_u64(count, file->events.all.count); i++) {
		bytes_take(&from, attr_size);
		bytes_read(&from, &ids, sizeof(ids));
		name_event(file, &file->events.all.items[i], perf_take_string(&from));
		bytes_take(&from, ids * sizeof(u64));
	}
}

static void take_event_update(struct perf_file *file, struct bytes body)
{
	u64 type_and_id[2];

	if (bytes_read(&body, type_and_id, sizeof(type_and_id)) &&
	    type_and_id[0] == EVENT_UPDATE_NAME)
		name_event(file, perf_events_find(&file->events, type_and_id[1]), body);
}

static void take_build_id(struct perf_file *file, const struct record *record)
{
	struct bytes path = record->body;
	struct build_id_body body;
	struct build_id id;
	size_t size = sizeof(body.id);

	if (!bytes_read(&path, &body, sizeof(body)) || body.pid != -1)
		return;
	if (record->header.misc & BUILD_ID_HAS_SIZE)
		size = body.size;
	/* Before Linux 5.11, perf padded a 16-byte id with zeros and did not give its size. */
	else if (bytes_are_zero(bytes_slice(BYTES_OF(body.id), 16, 4)))
		size = 16;
	id = build_id_of_bytes(bytes_slice(BYTES_OF(body.id), 0, size));
	known_ids_add(&file->build_ids, path, &id);
	/* Create the binary at once, so that binaries are listed in perf's order. */
	binaries_get(&file->recording->binaries, path, &id);
}

static void read_tool_records(struct perf_file *file)
{
	struct bytes table = file->features[FEATURE_BUILD_ID];
	struct record record;

	read_event_names(file);
	while (record_take(&table, &record))
		take_build_id(file, &record);
	array_for_each(tool_record, &file->tool_records) {
		if (tool_record->header.type == RECORD_BUILD_ID)
			take_build_id(file, tool_record);
		else if (tool_record->header.type == RECORD_EVENT_UPDATE)
			take_event_update(file, tool_record->body);
	}
	known_ids_find_kernel(&file->build_ids, &file->recording->machine);
}

/* Parse each record's time, task and CPU.  Returns whether all records have times. */
static bool parse_sample_ids(struct perf_file *file)
{
	struct aux_sample sample;
	bool timed = true;
	size_t kept = 0;

	array_for_each(event, &file->events.all)
		timed &= event->attr.sample_id_all && (event->attr.sample_type & PERF_SAMPLE_TIME);
	array_for_each(record, &file->records) {
		if (record->header.type == PERF_RECORD_SAMPLE ?
			    perf_events_read_sample(&file->events, record, &sample) :
			    perf_events_take_id(&file->events, record))
			file->records.items[kept++] = *record;
		else
			recording_miss(file->recording,
				       "a record is too short for its event; the file is damaged");
	}
	file->records.count = kept;
	return timed;
}

/*
 * perf.data has no copy of the vDSO.  This process's own will do if its build-id is the one
 * recorded; or, where perf recorded none, if this is the same machine and kernel.
 */
static void offer_own_vdso(const struct perf_file *file)
{
	const struct bytes name = bytes_of_text(VDSO_NAME);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	struct recording *recording = file->recording;
	struct utsname own;
	char host[sizeof(own.nodename)];

	read_text(file, FEATURE_HOSTNAME, host, sizeof(host));
	if (!vdso || uname(&own))
		return;
	if (known_ids_find(&file->build_ids, name).size ||
	    (!strcmp(host, own.nodename) && !strcmp(recording->machine.release, own.release)))
		binaries_add_vdso(&recording->binaries,
				  (struct bytes){ (const u8 *)vdso,
						  vdso->e_shoff + (size_t)vdso->e_shnum *
									  vdso->e_shentsize });
}

static const struct perf_event_attr *find_pt(const struct perf_file *file)
{
	array_for_each(event, &file->events.all)
		if (file->info.type == AUXTRACE_INTEL_PT && event->attr.type == file->info.pmu_type)
			return &event->attr;
	return NULL;
}

static void read_contents(struct perf_file *file, const struct perf_event_attr *pt)
{
	struct recording *recording = file->recording;
	bool timed = parse_sample_ids(file);

	read_machine(file, &recording->machine);
	read_clock(file, &recording->clock);
	read_tool_records(file);
	perf_file_order_records(file, timed);
	file->timeless = !timed || !recording->clock.mult || !(pt->config & PT_CONFIG_TSC);

	perf_streams_read(file, pt);
	perf_tasks_read(file);
	perf_tasks_finish(file);
	perf_switches_read(file);
	perf_filters_read(recording, file->filters);
	offer_own_vdso(file);
}

static bool lacks_branches(u64 config)
{
	return (config & (PT_CONFIG_PASS_THROUGH | PT_CONFIG_BRANCH)) == PT_CONFIG_PASS_THROUGH ||
	       (config & PT_CONFIG_NO_TNT);
}

bool perf_read(struct recording *recording, int fd)
{
	struct perf_file file = { .recording = recording };
	bool is_read = recording_map(recording, fd) && perf_file_read(&file);
	const struct perf_event_attr *pt = is_read ? find_pt(&file) : NULL;

	if (pt)
		read_contents(&file, pt);
	else if (is_read && !recording->losses.count)
		complain(
			"%s: a perf.data file with no Intel PT; read it with 'perf script', or record with -e intel_pt//u",
			recording->name);
	if (pt)
		kcore_read(recording);
	if (pt && !pt->exclude_kernel && !recording->memory)
		recording_remark(recording,
				 "it lacks the code of " PERF_KERNEL_NAME
				 " and its modules; to decode the kernel, record with --kcore");
	if (pt && lacks_branches(pt->config))
		recording_remark(
			recording,
			"it was recorded with branch=0 or notnt, so only its packets can be listed");
	perf_file_release(&file);
	return pt || (is_read && recording->losses.count);
}
