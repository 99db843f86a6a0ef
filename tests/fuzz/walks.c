// SPDX-License-Identifier: GPL-2.0
/*
 * The walks through a kernel's structures.  A vmcore is too large to be the input, so
 * the file "vmcore" is opened once, and the input says which walk to take and which
 * of its reads to falsify.
 */
#include <fcntl.h>

#include "fuzz.h"
#include "read/kernel/perf_aux.h"
#include "read/kernel/readers.h"
#include "write/ftrace/tracedat.h"

#define MAX_LIES 8

struct lie {
	u16 read; /* how many come first, since the last lie */
	u8 kind;
	u8 offset; /* in what is read */
	u64 value;
} __attribute__((packed));

enum {
	LIE_REPLACE,
	LIE_ADD,
	LIE_LOOP,
	LIE_MISSING,
	NR_LIES
};

static struct {
	struct memory memory;
	struct kernel kernel;
	struct bytes script;
	struct lie next;
	bool has_next;
	u64 countdown;
	struct {
		u64 address;
		u64 value;
		bool missing;
	} told[MAX_LIES];
	size_t nr_told;
} liar;

static void take_lie(void)
{
	liar.has_next = liar.nr_told < MAX_LIES &&
			bytes_read(&liar.script, &liar.next, sizeof(liar.next));
	liar.countdown = liar.next.read;
}

static void tell_lie(u64 address, const u8 *truth, size_t size)
{
	size_t offset = liar.next.offset % size;
	u64 value = 0;

	memcpy(&value, truth + offset, min_u64(size - offset, sizeof(value)));
	if (liar.next.kind % NR_LIES == LIE_ADD)
		value += (int16_t)liar.next.value;
	else if (liar.next.kind % NR_LIES == LIE_LOOP)
		value = address + (int8_t)liar.next.value;
	else
		value = liar.next.value;
	liar.told[liar.nr_told].address = address + offset;
	liar.told[liar.nr_told].value = value;
	liar.told[liar.nr_told++].missing = liar.next.kind % NR_LIES == LIE_MISSING;
	take_lie();
}

/* A lie, once told, is kept to. */
static size_t read_falsely(struct memory *memory UNUSED, u64 address, void *buffer, size_t size)
{
	size_t found = liar.kernel.memory->read(liar.kernel.memory, address, buffer, size);

	if (found && liar.has_next && !liar.countdown--)
		tell_lie(address, buffer, found);
	for (size_t i = 0; i < liar.nr_told; i++) {
		u64 offset = liar.told[i].address - address;

		if (offset < found && liar.told[i].missing)
			found = offset;
		else if (offset < found)
			memcpy((u8 *)buffer + offset, &liar.told[i].value,
			       min_u64(found - offset, sizeof(u64)));
	}
	return found;
}

static void open_vmcore(void)
{
	struct dump *dump = must(dump_open("vmcore", open("vmcore", O_RDONLY)));

	if (!kernel_open(&liar.kernel, recording_create("vmcore"), dump,
			 &(struct kernel_files){}) ||
	    !liar.kernel.types)
		abort();
	liar.memory.read = read_falsely;
}

static void read_instances(struct kernel *kernel)
{
	linux_read_instances(kernel, kernel_symbol(kernel, "global_trace"));
}

static void read_processes(struct kernel *kernel)
{
	struct addresses tasks = linux_find_tasks(kernel);

	for (size_t i = tasks.all.count; i-- && i + 4 > tasks.all.count;)
		linux_read_mappings(kernel, tasks.all.items[i],
				    recording_space(kernel->recording, 1));
	free(tasks.all.items);
}

static void (*const walks[])(struct kernel *kernel) = {
	linux_read_log, linux_read_machine, linux_read_clock,	       linux_read_formats,
	read_instances, linux_read_strings, linux_read_saved_names,    linux_read_task_names,
	read_processes, perfaux_read,	    linux_read_module_symbols,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbols *real, *symbols;
	struct kernel kernel;
	u8 choice;

	if (!liar.memory.read)
		open_vmcore();
	liar.script = (struct bytes){ data, size };
	liar.nr_told = 0;
	bytes_read(&liar.script, &choice, sizeof(choice));
	take_lie();

	kernel = liar.kernel;
	kernel.memory = &liar.memory;
	kernel.recording = recording_create("vmcore");
	kernel.recording->memory = &liar.memory;
	real = &liar.kernel.recording->kernel_symbols;
	symbols = &kernel.recording->kernel_symbols;
	/* The kernel's own are borrowed, and any that the walk adds are dropped. */
	*symbols = *real;
	walks[choice % ARRAY_SIZE(walks)](&kernel);
	while (symbols->table.count > real->table.count)
		free(symbols->table.items[--symbols->table.count].name);
	while (symbols->modules.count > real->modules.count)
		free(symbols->modules.items[--symbols->modules.count]);
	*real = *symbols;
	*symbols = (struct symbols){};

	recording_finish(kernel.recording);
	tracedat_write(kernel.recording, "trace.dat", 0600, 100, 7);
	kernel.recording->memory = NULL;
	recording_destroy(kernel.recording);
	return 0;
}
