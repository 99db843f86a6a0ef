// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the walks through a kernel's structures.  A vmcore is too large to be the input, so
 * the file "vmcore" is opened once.  The input says which walk to take, and which of its
 * reads to corrupt.
 */
#include <fcntl.h>

#include "fuzz.h"
#include "read/kernel/perf_aux.h"
#include "read/kernel/readers.h"

#define MAX_CORRUPTIONS 8

struct corruption {
	u16 read; /* how many reads to let pass after the last corruption */
	u8 kind;
	u8 offset; /* within the bytes that are read */
	u64 value;
} __attribute__((packed));

enum {
	CORRUPT_REPLACE,
	CORRUPT_ADD,
	CORRUPT_LOOP,
	CORRUPT_MISSING,
	NR_KINDS
};

static struct {
	struct memory memory;
	struct kernel kernel;
	struct bytes script;
	struct corruption next;
	bool has_next;
	u64 countdown;
	struct {
		u64 address;
		u64 value;
		bool missing;
	} made[MAX_CORRUPTIONS];
	size_t nr_made;
} injector;

static void read_next_corruption(void)
{
	injector.has_next = injector.nr_made < MAX_CORRUPTIONS &&
			    bytes_read(&injector.script, &injector.next, sizeof(injector.next));
	injector.countdown = injector.next.read;
}

static void make_corruption(u64 address, const u8 *original, size_t size)
{
	size_t offset = injector.next.offset % size;
	u64 value = 0;

	memcpy(&value, original + offset, min_u64(size - offset, sizeof(value)));
	if (injector.next.kind % NR_KINDS == CORRUPT_ADD)
		value += (int16_t)injector.next.value;
	else if (injector.next.kind % NR_KINDS == CORRUPT_LOOP)
		value = address + (int8_t)injector.next.value;
	else
		value = injector.next.value;
	injector.made[injector.nr_made].address = address + offset;
	injector.made[injector.nr_made].value = value;
	injector.made[injector.nr_made++].missing = injector.next.kind % NR_KINDS ==
						    CORRUPT_MISSING;
	read_next_corruption();
}

/* A corruption, once made, shows in every later read of its address, as in a real dump. */
static size_t read_corrupted(struct memory *memory UNUSED, u64 address, void *buffer, size_t size)
{
	size_t found = injector.kernel.memory->read(injector.kernel.memory, address, buffer, size);

	if (found && injector.has_next && !injector.countdown--)
		make_corruption(address, buffer, found);
	for (size_t i = 0; i < injector.nr_made; i++) {
		u64 offset = injector.made[i].address - address;

		if (offset < found && injector.made[i].missing)
			found = offset;
		else if (offset < found)
			memcpy((u8 *)buffer + offset, &injector.made[i].value,
			       min_u64(found - offset, sizeof(u64)));
	}
	return found;
}

static void open_vmcore(void)
{
	struct dump *dump = must(dump_open("vmcore", open("vmcore", O_RDONLY)));

	if (!kernel_open(&injector.kernel, recording_create("vmcore"), dump,
			 &(struct kernel_files){}) ||
	    !injector.kernel.types)
		abort();
	injector.memory.read = read_corrupted;
}

static void read_instances(struct kernel *kernel)
{
	kernel_read_instances(kernel, kernel_symbol(kernel, "global_trace"));
}

static void read_processes(struct kernel *kernel)
{
	struct addresses tasks = kernel_find_tasks(kernel);

	for (size_t i = tasks.all.count; i-- && i + 4 > tasks.all.count;)
		kernel_read_mappings(kernel, tasks.all.items[i],
				     recording_space(kernel->recording, 1));
	free(tasks.all.items);
}

static void (*const walks[])(struct kernel *kernel) = {
	kernel_read_log, kernel_read_machine, kernel_read_clock,	  kernel_read_formats,
	read_instances,	 kernel_read_strings, kernel_read_saved_names,	  kernel_read_tasks,
	read_processes,	 perf_aux_read,	      kernel_read_module_symbols,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct symbols *real, *symbols;
	struct kernel kernel;
	u8 choice;

	if (!injector.memory.read)
		open_vmcore();
	injector.script = (struct bytes){ data, size };
	injector.nr_made = 0;
	bytes_read(&injector.script, &choice, sizeof(choice));
	read_next_corruption();

	kernel = injector.kernel;
	kernel.memory = &injector.memory;
	kernel.recording = recording_create("vmcore");
	kernel.recording->memory = &injector.memory;
	real = &injector.kernel.recording->kernel_symbols;
	symbols = &kernel.recording->kernel_symbols;
	/* Borrow the real kernel's symbols, and afterwards drop any that the walk added. */
	*symbols = *real;
	walks[choice % ARRAY_SIZE(walks)](&kernel);
	while (symbols->table.count > real->table.count)
		free(symbols->table.items[--symbols->table.count].name);
	while (symbols->modules.count > real->modules.count)
		free(symbols->modules.items[--symbols->modules.count]);
	*real = *symbols;
	*symbols = (struct symbols){};

	recording_finish(kernel.recording);
	write_trace_dat(kernel.recording);
	kernel.recording->memory = NULL;
	recording_destroy(kernel.recording);
	return 0;
}
