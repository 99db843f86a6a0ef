// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's log, in the printk ring buffer of Linux 5.10 and later.  That has a ring of
 * descriptors, a parallel array of struct printk_info, and a ring of text.  vmcoreinfo
 * describes them all, so this needs neither symbols nor types.
 */
#include "read/kernel/readers.h"

#define MAX_COUNT_BITS 26
#define MAX_SIZE_BITS 31

/* Only this many of the newest records are read.  That is all of a log of 32 MiB. */
#define MAX_LINES (1 << 20)

/* What kernel_afford() is charged for each line of a record after its first. */
#define LINE_COST 64

/* A descriptor's state_var has its state in the top two bits, and its id in the rest. */
#define STATE_SHIFT 62
#define ID_MASK ((UINT64_C(1) << STATE_SHIFT) - 1)
#define STATE_COMMITTED 1
#define STATE_FINALIZED 2

/* This bit is set in the text position of a record that has no text. */
#define POSITION_NO_TEXT 1
/*
 * vmcoreinfo does not locate the level.  It is the top 3 bits of the byte that follows
 * text_len and the facility.
 */
#define LEVEL_AFTER_LENGTH 3
#define LEVEL_SHIFT 5
#define CALLER_IS_CPU (UINT32_C(1) << 31)

struct printk {
	struct kernel *kernel;
	u64 descriptors, infos, text;
	u64 count, size; /* the number of descriptors, and the size of the text ring */
	u64 room; /* how much more text may be read, since corrupt records can overlap */
	struct {
		u64 size, state, begin, next;
	} descriptor;
	struct {
		u64 size, time, length, caller;
	} info;
};

static u64 layout(struct kernel *kernel, const char *key)
{
	u64 value = 0;

	dump_info(kernel->dump, key, 10, &value);
	return value;
}

static u64 field(struct kernel *kernel, u64 address, const char *key, size_t size)
{
	return kernel_number(kernel, address + layout(kernel, key), size);
}

static void read_layout(struct printk *printk)
{
	struct kernel *kernel = printk->kernel;
	u64 block = layout(kernel, "OFFSET(prb_desc.text_blk_lpos)");

	printk->descriptor.size = layout(kernel, "SIZE(prb_desc)");
	printk->descriptor.state = layout(kernel, "OFFSET(prb_desc.state_var)");
	printk->descriptor.begin = block + layout(kernel, "OFFSET(prb_data_blk_lpos.begin)");
	printk->descriptor.next = block + layout(kernel, "OFFSET(prb_data_blk_lpos.next)");
	printk->info.size = layout(kernel, "SIZE(printk_info)");
	printk->info.time = layout(kernel, "OFFSET(printk_info.ts_nsec)");
	printk->info.length = layout(kernel, "OFFSET(printk_info.text_len)");
	printk->info.caller = layout(kernel, "OFFSET(printk_info.caller_id)");
}

/* A block of text starts with its record's id.  One that would wrap is at the ring's start. */
static char *read_text(struct printk *printk, u64 descriptor, u64 length)
{
	struct kernel *kernel = printk->kernel;
	u64 begin = kernel_number(kernel, descriptor + printk->descriptor.begin, sizeof(u64));
	u64 next = kernel_number(kernel, descriptor + printk->descriptor.next, sizeof(u64));
	u64 start = begin % printk->size + (next - begin) > printk->size ? 0 : begin % printk->size;

	if (begin & POSITION_NO_TEXT)
		return xstrdup("");
	length = min_u64(length, printk->room);
	printk->room -= length;
	return kernel_chars(kernel, printk->text + start + sizeof(u64), length);
}

static void read_record(struct printk *printk, u64 id)
{
	struct kernel *kernel = printk->kernel;
	u64 descriptor = printk->descriptors + id % printk->count * printk->descriptor.size;
	u64 info = printk->infos + id % printk->count * printk->info.size;
	u64 state = kernel_number(kernel, descriptor + printk->descriptor.state, sizeof(u64));
	struct log_line line;
	char *text, *rest;
	u32 caller;

	if (state != (id | (u64)STATE_COMMITTED << STATE_SHIFT) &&
	    state != (id | (u64)STATE_FINALIZED << STATE_SHIFT))
		return;
	caller = kernel_number(kernel, info + printk->info.caller, sizeof(caller));
	line = (struct log_line){
		.time = kernel_number(kernel, info + printk->info.time, sizeof(u64)),
		.level = kernel_number(kernel, info + printk->info.length + LEVEL_AFTER_LENGTH,
				       1) >>
			 LEVEL_SHIFT,
		.tid = caller & CALLER_IS_CPU ? 0 : (int)caller,
	};
	text = read_text(printk, descriptor,
			 kernel_number(kernel, info + printk->info.length, sizeof(u16)));
	for (rest = text;
	     rest && !kernel->fault[0] && (rest == text || kernel_afford(kernel, LINE_COST));) {
		line.text = xstrdup(strsep(&rest, "\n"));
		*array_push(&kernel->recording->log.lines) = line;
	}
	free(text);
}

void kernel_read_log(struct kernel *kernel)
{
	struct printk printk = { .kernel = kernel };
	u64 ring, records, text, head, tail, count;

	/* A kernel without CONFIG_PRINTK, or older than 5.10, has no such ring. */
	if (!dump_info(kernel->dump, "SYMBOL(prb)", 16, &ring))
		return;
	read_layout(&printk);
	ring = kernel_number(kernel, ring, sizeof(u64));
	records = ring + layout(kernel, "OFFSET(printk_ringbuffer.desc_ring)");
	text = ring + layout(kernel, "OFFSET(printk_ringbuffer.text_data_ring)");
	printk.descriptors = field(kernel, records, "OFFSET(prb_desc_ring.descs)", sizeof(u64));
	printk.infos = field(kernel, records, "OFFSET(prb_desc_ring.infos)", sizeof(u64));
	printk.text = field(kernel, text, "OFFSET(prb_data_ring.data)", sizeof(u64));
	printk.count = UINT64_C(1)
		       << min_u64(field(kernel, records, "OFFSET(prb_desc_ring.count_bits)",
					sizeof(u32)),
				  MAX_COUNT_BITS);
	printk.size = UINT64_C(1) << min_u64(field(kernel, text, "OFFSET(prb_data_ring.size_bits)",
						   sizeof(u32)),
					     MAX_SIZE_BITS);
	printk.room = printk.size;
	head = field(kernel, records, "OFFSET(prb_desc_ring.head_id)", sizeof(u64));
	tail = field(kernel, records, "OFFSET(prb_desc_ring.tail_id)", sizeof(u64));
	if (kernel_lost(kernel, "the kernel's log"))
		return;

	count = min_u64((head - tail) & ID_MASK, printk.count - 1) + 1;
	if (count > MAX_LINES)
		recording_miss(
			kernel->recording,
			"only the last %d lines of its log are read; 'makedumpfile --dump-dmesg' gives all",
			MAX_LINES);
	for (u64 age = min_u64(count, MAX_LINES); age--;) {
		read_record(&printk, (head - age) & ID_MASK);
		kernel_lost(kernel, "a line of the kernel's log");
	}
}
