/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * ptsnap: the ELF notes that hold a recording, and the ioctls of perffs.
 *
 * Documentation/format.md says how the notes fit together.  All fields are
 * little-endian.  A note is only 4-byte aligned in its file, so copy a
 * structure out before reading it.  Reserved fields are written as zero.
 */
#ifndef _UAPI_LINUX_PTSNAP_H
#define _UAPI_LINUX_PTSNAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PTSNAP_NOTE_OWNER	"PTSNAP"
#define PTSNAP_NOTE_VERSION	1 /* of every note but NT_PTSNAP_TRAILER */
#define PTSNAP_NEWEST_VERSION	2

/* gdb and crash go by a note's type alone, so these stay far from all others. */
#define NT_PTSNAP_LOCATOR	0x50540001
#define NT_PTSNAP_MACHINE	0x50540002
#define NT_PTSNAP_CLOCK		0x50540003
#define NT_PTSNAP_CAUSE		0x50540004
#define NT_PTSNAP_STREAM	0x50540005
#define NT_PTSNAP_DATA		0x50540006
#define NT_PTSNAP_RING		0x50540007
#define NT_PTSNAP_MAPPING	0x50540008
#define NT_PTSNAP_FILTER	0x50540009
#define NT_PTSNAP_STOP		0x5054000a
#define NT_PTSNAP_FTRACE	0x5054000b
#define NT_PTSNAP_FILE		0x5054000c
#define NT_PTSNAP_CODE		0x5054000d
#define NT_PTSNAP_CONTENTS	0x5054000e
#define NT_PTSNAP_SYMBOLS	0x5054000f
#define NT_PTSNAP_TABLE		0x50540010
#define NT_PTSNAP_TRAILER	0x50540011
#define NT_PTSNAP_KEPT		0x50540012
#define NT_PTSNAP_KEPT_DATA	0x50540013
#define NT_PTSNAP_KEPT_RING	0x50540014
#define NT_PTSNAP_PROCESS	0x50540015
#define NT_PTSNAP_HISTORY	0x50540016
#define NT_PTSNAP_REGISTERS	0x50540017

/**
 * struct ptsnap_note - the start of every note's descriptor
 * @crc: CRC-32, as zlib computes it, of all the descriptor after this field
 * @version: raised only by a change that older readers must not ignore
 * @size: bytes in the note's structure, this header included.  Structures grow at
 *	their end; the payload runs from @size to the end of the descriptor.
 * @stream: the stream that the note describes, or 0 for the whole recording
 */
struct ptsnap_note {
	__u32 crc;
	__u16 version;
	__u16 size;
	__u64 stream;
};

/**
 * struct ptsnap_locator - the note in a vmcore's headers that leads to the others
 * @note: the common header
 * @root: physical address of the &struct ptsnap_root
 */
struct ptsnap_locator {
	struct ptsnap_note note;
	__u64 root;
};

/**
 * struct ptsnap_trailer - the note in a core's headers that leads to the others
 * @note: the common header, of version 2
 * @offset: where in the file they start, after all its segments
 * @size: their size in bytes
 */
struct ptsnap_trailer {
	struct ptsnap_note note;
	__u64 offset;
	__u64 size;
};

/* The root's address is also on the vmcoreinfo line with this key, in hexadecimal. */
#define PTSNAP_VMCOREINFO_KEY	"PTSNAP"
#define PTSNAP_ROOT_MAGIC	"PTSNAP notes v1\n"

/**
 * struct ptsnap_link - a node in the circular list of notes in a kernel's memory
 * @next: physical address of the next link
 * @prev: physical address of the previous link
 *
 * Every link but the root's is followed by one whole ELF note, physically
 * contiguous with it.
 */
struct ptsnap_link {
	__u64 next;
	__u64 prev;
};

/**
 * struct ptsnap_root - the head of the list of notes; page-aligned
 * @link: the first and the last note
 * @magic: PTSNAP_ROOT_MAGIC, with no NUL
 * @self: its own physical address, which tells it from a copy
 */
struct ptsnap_root {
	struct ptsnap_link link;
	__u8 magic[16];
	__u64 self;
};

#define PTSNAP_MACHINE_HAS_PT	(1U << 0)

/**
 * struct ptsnap_machine - the processor and kernel that made the recording
 * @note: the common header
 * @flags: PTSNAP_MACHINE_*
 * @family: the processor's family, with the extended family added
 * @model: its model, with the extended model added
 * @stepping: its stepping
 * @nominal_ratio: MSR_PLATFORM_INFO[15:8]
 * @cpuid_15_eax: denominator of the ratio of TSC to crystal clock, or 0
 * @cpuid_15_ebx: its numerator, or 0
 * @cpuid_14: EAX to EDX of subleaves 0 and 1: what the PT unit can do
 * @nr_cpus: one more than the highest possible CPU number
 * @kernel_base: run-time address of the kernel's _text, or 0 if not given
 * @kernel_build_id: padded with zeros; all zero if not given
 * @architecture: the ELF machine, in an extract of another architecture's vmcore; 0 for x86-64
 * @release: as uname -r, padded with NULs
 */
struct ptsnap_machine {
	struct ptsnap_note note;
	__u32 flags;
	__u16 family;
	__u8 model;
	__u8 stepping;
	__u32 nominal_ratio;
	__u32 cpuid_15_eax;
	__u32 cpuid_15_ebx;
	__u32 cpuid_14[2][4];
	__u32 nr_cpus;
	__u64 kernel_base;
	__u8 kernel_build_id[20];
	__u32 architecture;
	char release[64];
};

/**
 * struct ptsnap_clock - one instant on every clock, and the rate of the TSC
 * @note: the common header
 * @tsc: the time-stamp counter
 * @perf_ns: local_clock(): perf, printk, and ftrace's "perf" and "global"
 * @sched_ns: sched_clock(): ftrace's "local", a constant away from @perf_ns
 * @monotonic_ns: CLOCK_MONOTONIC
 * @raw_ns: CLOCK_MONOTONIC_RAW
 * @boot_ns: CLOCK_BOOTTIME
 * @tai_ns: CLOCK_TAI
 * @mult: a span of n ticks is (n * @mult) >> @shift nanoseconds
 * @shift: the shift that goes with @mult
 *
 * Every field named "time" in this file is on the clock of @perf_ns.
 */
struct ptsnap_clock {
	struct ptsnap_note note;
	__u64 tsc;
	__u64 perf_ns;
	__u64 sched_ns;
	__u64 monotonic_ns;
	__u64 raw_ns;
	__u64 boot_ns;
	__u64 tai_ns;
	__u32 mult;
	__u32 shift;
};

enum ptsnap_reason {
	PTSNAP_REASON_NONE = 0, /* no hook has run */
	PTSNAP_REASON_SIGNAL = 1, /* a process dumped core */
	PTSNAP_REASON_SNAPSHOT = 2, /* saved on request; nothing crashed */
	PTSNAP_REASON_PANIC = 3,
	PTSNAP_REASON_OOPS = 4,
	PTSNAP_REASON_WARN = 5,
};

/**
 * struct ptsnap_cause - why the recording was saved
 * @note: the common header
 * @reason: &enum ptsnap_reason
 * @signal: with PTSNAP_REASON_SIGNAL, its number
 * @cpu: the CPU that crashed, or -1
 * @tid: the task that crashed, or -1
 * @time: when it happened
 * @nr_streams: how many streams there were, whether or not all could be
 *	saved; 0 if not counted
 * @reserved: zero
 */
struct ptsnap_cause {
	struct ptsnap_note note;
	__u32 reason;
	__u32 signal;
	__s32 cpu;
	__s32 tid;
	__u64 time;
	__u32 nr_streams;
	__u32 reserved;
};

/* Why a stream has no trace. */
enum ptsnap_skip {
	PTSNAP_SKIP_NONE = 0,
	PTSNAP_SKIP_BUDGET = 1, /* the machine's budget was spent */
	PTSNAP_SKIP_USER_BUDGET = 2, /* the budget of the user who asked was spent */
	PTSNAP_SKIP_MEMLOCK = 3, /* perf's limit on locked memory was reached */
	PTSNAP_SKIP_NO_MEMORY = 4, /* no memory, or no room under RLIMIT_AS */
	PTSNAP_SKIP_BUSY = 5, /* another event has the PT unit */
	PTSNAP_SKIP_ERROR = 6, /* any other error */
	PTSNAP_SKIP_KERNEL = 7, /* a trace of the kernel is withheld from a core */
	PTSNAP_SKIP_CGROUP = 8, /* the share of its memory cgroup's limit was spent */
	PTSNAP_SKIP_OVERWRITTEN = 9, /* the CPUs' traces hold nothing of the thread's */
};

#define PTSNAP_NR_SKIPS		16 /* room for reasons to come */

#define PTSNAP_STREAM_USER	(1U << 0) /* traces user mode */
#define PTSNAP_STREAM_KERNEL	(1U << 1) /* traces the kernel */
#define PTSNAP_STREAM_EXITED	(1U << 2) /* the thread had exited */
#define PTSNAP_STREAM_MACHINE	(1U << 3) /* the whole machine was recorded */
#define PTSNAP_STREAM_OVERWRITTEN (1U << 4) /* other tasks overwrote the thread's older trace */

/*
 * In the trace of a thread with PTSNAP_STREAM_MACHINE, these packets stand for what was
 * overwritten: a TraceStop and an OVF.  A PSB follows, unless the trace ends there.
 */
#define PTSNAP_HOLE		"\x02\x83\x02\xf3"

/**
 * struct ptsnap_stream - one thread's or one CPU's trace
 * @note: the common header, whose stream field numbers this stream
 * @flags: PTSNAP_STREAM_*
 * @skip: &enum ptsnap_skip
 * @cpu: the CPU, or -1 for a thread
 * @pid: the thread's process, or -1 for a CPU
 * @tid: the thread, or -1 for a CPU
 * @error: with @skip, the errno behind it, or 0
 * @config: perf_event_attr.config, whose bits are those of IA32_RTIT_CTL
 * @sample_type: the PERF_SAMPLE_* fields that end each sideband record
 * @start_time: when recording began
 * @ring_size: the size of the PT buffer, in bytes
 * @comm: the thread's name when the note was written, padded with NULs
 * @process: the number that its process's PROCESS and HISTORY notes have, or 0
 */
struct ptsnap_stream {
	struct ptsnap_note note;
	__u32 flags;
	__u32 skip;
	__s32 cpu;
	__s32 pid;
	__s32 tid;
	__u32 error;
	__u64 config;
	__u64 sample_type;
	__u64 start_time;
	__u64 ring_size;
	char comm[16];
	__u64 process;
};

/* A stream's buffers.  The three after the first hold perf records, newest first. */
enum ptsnap_buffer {
	PTSNAP_BUFFER_PT = 0,
	PTSNAP_BUFFER_TASKS = 1, /* MMAP2, COMM, FORK, EXIT */
	PTSNAP_BUFFER_SWITCHES = 2, /* SWITCH_CPU_WIDE */
	PTSNAP_BUFFER_PATCHES = 3, /* TEXT_POKE, KSYMBOL */
	PTSNAP_BUFFER_LOG = 4, /* the end of the kernel's log; only in a kept trace */
};

#define PTSNAP_DATA_WRAPPED	(1U << 0) /* older bytes were overwritten */
#define PTSNAP_DATA_TRIMMED	(1U << 1) /* older bytes were left out */
#define PTSNAP_DATA_DOUBTFUL	(1U << 2) /* still being written; the head is uncertain */

/**
 * struct ptsnap_data - a buffer's contents, which are the payload
 * @note: the common header
 * @buffer: &enum ptsnap_buffer
 * @flags: PTSNAP_DATA_*
 *
 * The ring is already unrolled: PT runs from its oldest byte to its head, and
 * perf records from the newest to the oldest.
 */
struct ptsnap_data {
	struct ptsnap_note note;
	__u32 buffer;
	__u32 flags;
};

/**
 * struct ptsnap_ring - where a live buffer is in physical memory
 * @note: the common header
 * @buffer: &enum ptsnap_buffer
 * @reserved: zero
 * @control: physical address of its struct perf_event_mmap_page
 * @size: the size of the whole ring, in bytes; a power of two
 * @offset: where in the ring this note's first extent belongs
 *
 * The payload is an array of &struct ptsnap_extent, in ring order.  A long
 * list takes several notes.
 */
struct ptsnap_ring {
	struct ptsnap_note note;
	__u32 buffer;
	__u32 reserved;
	__u64 control;
	__u64 size;
	__u64 offset;
};

/* A physically contiguous part of a ring: its physical address, and its size in bytes. */
struct ptsnap_extent {
	__u64 address;
	__u64 size;
};

/* Why a trace was copied out of its ring. */
enum ptsnap_kept_reason {
	PTSNAP_KEPT_NONE = 0, /* it holds nothing at present */
	PTSNAP_KEPT_SIGNAL = 1, /* a fault or SIGABRT went to a handler */
	PTSNAP_KEPT_EXIT = 2, /* the thread exited */
	PTSNAP_KEPT_SHRUNK = 3, /* the thread's ring was replaced by a smaller one */
	PTSNAP_KEPT_OOPS = 4, /* the kernel survived an oops */
	PTSNAP_KEPT_WARN = 5,
	PTSNAP_KEPT_STALL = 6, /* the CPU stayed in the kernel, in one task */
};

#define PTSNAP_KEPT_RETURNED	(1U << 0) /* the handler returned, and the signal came again */
#define PTSNAP_KEPT_32BIT	(1U << 1) /* the thread ran 32-bit code */
#define PTSNAP_KEPT_WRAPPED	(1U << 2) /* its older switches were overwritten */
#define PTSNAP_KEPT_GOES_ON	(1U << 3) /* the next ring began with the next instruction */

#define PTSNAP_KEPT_BUFFERS	6 /* the kinds of buffer, and room for one more */

/**
 * struct ptsnap_kept - an earlier part of the stream's trace, and why it was kept
 * @note: the common header
 * @id: numbers this copy.  Its KEPT_DATA or KEPT_RING notes come later, are
 *	laid out as DATA and RING notes, and have @id in place of a stream.
 * @reason: &enum ptsnap_kept_reason
 * @flags: PTSNAP_KEPT_*
 * @time: where the trace ends
 * @since: for a stall, when the CPU was last seen to make progress
 * @until: when the stall was last seen, or the oops had been printed
 * @cpu: the CPU that crashed or stalled, or -1
 * @tid: the task that did, or -1
 * @comm: that task's name, padded with NULs
 * @sizes: with KEPT_RING notes, how many bytes of each ring, from its first,
 *	hold data; indexed by &enum ptsnap_buffer
 * @signal: the number of the signal, if any.  The fields below describe it.
 * @code: its si_code
 * @address: its si_addr, if @code is positive
 * @frame: the stack pointer on entry to its handler
 * @ip: the instruction pointer when it came
 * @registers: rax to r15 at that moment, in the order of their encoding
 */
struct ptsnap_kept {
	struct ptsnap_note note;
	__u64 id;
	__u32 reason;
	__u32 flags;
	__u64 time;
	__u64 since;
	__u64 until;
	__s32 cpu;
	__s32 tid;
	char comm[16];
	__u32 sizes[PTSNAP_KEPT_BUFFERS];
	__u32 signal;
	__s32 code;
	__u64 address;
	__u64 frame;
	__u64 ip;
	__u64 registers[16];
};

/**
 * struct ptsnap_process - what has been forgotten about a process
 * @note: the common header, whose stream field numbers the process
 * @complete_from: any mapping may have changed, with no record, up to this time
 * @dropped_threads: how many threads exited, and are no longer kept
 *
 * The payload is an array of &struct ptsnap_forgotten.  The process's HISTORY
 * notes have the common header alone, with the same number, and a payload of
 * MMAP2 and COMM records that its threads' buffers may no longer hold.
 */
struct ptsnap_process {
	struct ptsnap_note note;
	__u64 complete_from;
	__u64 dropped_threads;
};

/* Code was mapped between @start and @end at the times @first and @last, and perhaps between. */
struct ptsnap_forgotten {
	__u64 start;
	__u64 end;
	__u64 first;
	__u64 last;
};

#define PTSNAP_MAPPING_FINAL	(1U << 0) /* seen when saved; else at start_time */
#define PTSNAP_MAPPING_KERNEL	(1U << 1) /* a kernel module */

/**
 * struct ptsnap_mapping - executable memory of the stream's process
 * @note: the common header
 * @start: first address
 * @end: one past the last
 * @offset: where @start is in the file, in bytes
 * @flags: PTSNAP_MAPPING_*
 * @build_id_size: 0 if the file's build-id is unknown
 * @build_id: the file's GNU build-id
 * @reserved: zero
 *
 * The payload is the file's path, "[vdso]" or "//anon", with no NUL.
 */
struct ptsnap_mapping {
	struct ptsnap_note note;
	__u64 start;
	__u64 end;
	__u64 offset;
	__u32 flags;
	__u32 build_id_size;
	__u8 build_id[20];
	__u32 reserved;
};

enum ptsnap_filter_action {
	PTSNAP_FILTER_TRACE = 1, /* as ADDRn_CFG in IA32_RTIT_CTL */
	PTSNAP_FILTER_STOP = 2,
};

/**
 * struct ptsnap_filter - one of the stream's address filters
 * @note: the common header
 * @start: first address, as last given to the hardware
 * @size: in bytes; 0 while the file that it names is not mapped
 * @action: &enum ptsnap_filter_action
 * @reserved: zero
 */
struct ptsnap_filter {
	struct ptsnap_note note;
	__u64 start;
	__u64 size;
	__u32 action;
	__u32 reserved;
};

enum ptsnap_hook {
	PTSNAP_HOOK_NONE = 0, /* no hook ran on this CPU */
	PTSNAP_HOOK_PROBE = 1, /* on entry to the crash, before any printing */
	PTSNAP_HOOK_NOTIFIER = 2, /* after the crash was printed */
	PTSNAP_HOOK_NMI = 3, /* in the NMI from the CPU that crashed */
	PTSNAP_HOOK_HALT = 4, /* as the kernel halted this CPU */
	PTSNAP_HOOK_KDUMP = 5, /* no hook ran, but the kernel's own kdump code did */
};

/* The CPU has since switched tasks, so @output no longer holds for a task. */
#define PTSNAP_STOP_SWITCHED	(1U << 0)

/**
 * struct ptsnap_stop - one CPU's PT unit at a kernel crash
 * @note: the common header
 * @cpu: the CPU's number
 * @hook: &enum ptsnap_hook
 * @tid: the task that was running
 * @flags: PTSNAP_STOP_*
 * @tsc: the time-stamp counter, just after tracing was stopped
 * @address: the probed function, or the instruction that the NMI
 *	interrupted; else 0
 * @output: physical address at which the next byte of trace would have gone,
 *	or 0 if the unit was not tracing, or the driver has since stored the head
 * @rtit_ctl: IA32_RTIT_CTL, before the stop
 * @rtit_status: IA32_RTIT_STATUS, after the stop
 * @rtit_output_base: IA32_RTIT_OUTPUT_BASE, after the stop
 * @rtit_output_mask: IA32_RTIT_OUTPUT_MASK_PTRS, after the stop
 */
struct ptsnap_stop {
	struct ptsnap_note note;
	__u32 cpu;
	__u32 hook;
	__s32 tid;
	__u32 flags;
	__u64 tsc;
	__u64 address;
	__u64 output;
	__u64 rtit_ctl;
	__u64 rtit_status;
	__u64 rtit_output_base;
	__u64 rtit_output_mask;
};

/**
 * struct ptsnap_registers - the kernel code that a CPU ran when a hook stopped its trace
 * @note: the common header
 * @cpu: the CPU's number
 * @reserved: zero
 * @tsc: that of the STOP note to which these belong
 * @ip: the instruction that was to run next; 0 if the hook had no registers, or
 *	only those of user mode
 * @registers: rax to r15, in the order of their encoding
 */
struct ptsnap_registers {
	struct ptsnap_note note;
	__u32 cpu;
	__u32 reserved;
	__u64 tsc;
	__u64 ip;
	__u64 registers[16];
};

#define PTSNAP_FTRACE_STOPPED	(1U << 0) /* a hook turned the top instance off */
#define PTSNAP_FTRACE_WAS_ON	(1U << 1) /* it was on until the hook ran */

/**
 * struct ptsnap_ftrace - the state of ftrace
 * @note: the common header
 * @trace_array: virtual address of the top instance, or 0 if unknown
 * @stop_time: with PTSNAP_FTRACE_STOPPED, when
 * @flags: PTSNAP_FTRACE_*
 * @reserved: zero
 */
struct ptsnap_ftrace {
	struct ptsnap_note note;
	__u64 trace_array;
	__u64 stop_time;
	__u32 flags;
	__u32 reserved;
};

/**
 * struct ptsnap_file - a piece of a named file, which is the payload
 * @note: the common header
 * @offset: where this piece starts in the file
 * @size: the size of the whole file
 * @name: padded with NULs; Documentation/format.md lists the names
 */
struct ptsnap_file {
	struct ptsnap_note note;
	__u64 offset;
	__u64 size;
	char name[32];
};

/* The ftrace instance that "ptsnap record --events" uses, and that a last-crash has events from. */
#define PTSNAP_INSTANCE		"ptsnap"

/* The names of the files that a panic saves for those events, and the prefix of the next boot's. */
#define PTSNAP_FILE_FORMATS	"ftrace/formats"
#define PTSNAP_FILE_TASKS	"ftrace/saved_cmdlines"
#define PTSNAP_FILE_NEXT_BOOT	"next-boot/"

/* The kernel found a page before this event damaged, and dropped it. */
#define PTSNAP_FTRACE_EVENT_LOST	(1U << 0)

/**
 * struct ptsnap_ftrace_event - what comes before each event in the file "next-boot/events"
 * @time: on the instance's clock
 * @cpu: the CPU that wrote it; the events are in order of CPU, and then of time
 * @flags: PTSNAP_FTRACE_EVENT_*
 * @size: the bytes of the event, from its common_type on
 */
struct ptsnap_ftrace_event {
	__u64 time;
	__u16 cpu;
	__u16 flags;
	__u32 size;
};

/**
 * struct ptsnap_code - instructions as they were in memory, the payload
 * @note: the common header; stream 0 means the memory that the dump had, which
 *	is the kernel's or else the one process's
 * @address: the virtual address of the first byte
 * @from_time: when these bytes became valid, or 0 if they were from the start
 * @until_time: when they ceased to be valid, or 0 if they were to the end
 */
struct ptsnap_code {
	struct ptsnap_note note;
	__u64 address;
	__u64 from_time;
	__u64 until_time;
};

enum ptsnap_source {
	PTSNAP_SOURCE_RESERVED = 1, /* a panic wrote it to reserved memory */
	PTSNAP_SOURCE_EXTRACT = 2, /* ptconvert made it from another file */
};

#define PTSNAP_CONTENTS_UNFINISHED	(1U << 0) /* the writer never got to the end */
#define PTSNAP_CONTENTS_FEWER_STREAMS	(1U << 1) /* some streams did not fit */
#define PTSNAP_CONTENTS_LESS_CODE	(1U << 2) /* some code did not fit */

/**
 * struct ptsnap_contents - the first note of a recording that has no dump
 * @note: the common header
 * @source: &enum ptsnap_source
 * @flags: PTSNAP_CONTENTS_*
 * @size: bytes in all the notes, this one included; 0 while unfinished
 */
struct ptsnap_contents {
	struct ptsnap_note note;
	__u32 source;
	__u32 flags;
	__u64 size;
};

/**
 * struct ptsnap_symbols - names for the kernel's code
 * @note: the common header
 * @module: their module's name, padded with NULs; empty for the kernel itself
 *
 * The payload is a run of &struct ptsnap_symbol, each followed at once by its
 * name, with no NUL and no padding.
 */
struct ptsnap_symbols {
	struct ptsnap_note note;
	char module[64];
};

/**
 * struct ptsnap_symbol - one symbol in a SYMBOLS note
 * @start: first address
 * @end: one past the last
 * @name_size: the length of the name that follows, in bytes
 * @type: a letter, as nm shows it
 * @reserved: zero
 */
struct ptsnap_symbol {
	__u64 start;
	__u64 end;
	__u32 name_size;
	__u8 type;
	__u8 reserved[3];
};

/* Documentation/format.md lists the columns of each kind of table. */
enum ptsnap_table_kind {
	PTSNAP_TABLE_STREAM = 1,
	PTSNAP_TABLE_SWITCHES = 2,
	PTSNAP_TABLE_CUTS = 3,
	PTSNAP_TABLE_SAMPLES = 4,
	PTSNAP_TABLE_BINARIES = 5,
	PTSNAP_TABLE_BINARY_BYTES = 6,
	PTSNAP_TABLE_BINARY_SYMBOLS = 7,
	PTSNAP_TABLE_LINES = 8,
	PTSNAP_TABLE_PROCESSES = 9,
	PTSNAP_TABLE_MAPPINGS = 10,
	PTSNAP_TABLE_EXECS = 11,
	PTSNAP_TABLE_TASKS = 12,
	PTSNAP_TABLE_REGISTERS = 13,
	PTSNAP_TABLE_PATCHES = 14,
	PTSNAP_TABLE_LOG = 15,
	PTSNAP_TABLE_MESSAGES = 16,
	PTSNAP_TABLE_KEPT = 17,
	PTSNAP_TABLE_FORGOTTEN = 18,
	PTSNAP_TABLE_STACKS = 19,
	PTSNAP_TABLE_SLEEPERS = 20,
	PTSNAP_TABLE_WAITERS = 21,
	PTSNAP_TABLE_ABORT = 22,
	PTSNAP_TABLE_JIT_SYMBOLS = 23,
	PTSNAP_TABLE_REGIONS = 24,
};

/**
 * struct ptsnap_table - what ptconvert learnt from a dump, for an extract
 * @note: the common header
 * @kind: &enum ptsnap_table_kind
 * @nr_numbers: how many numbers each row has; a later version may add some
 * @nr_texts: how many texts each row has; a later version may add some
 *
 * The payload is a run of rows, with no padding.  Each is @nr_numbers of __u64,
 * signed ones extended, and then @nr_texts of a __u32 size and that many bytes.
 * A long table takes several notes.
 */
struct ptsnap_table {
	struct ptsnap_note note;
	__u32 kind;
	__u16 nr_numbers;
	__u16 nr_texts;
};

/* The ioctls go to a descriptor for the root directory of perffs. */

#define PERFFS_MAGIC		0x50455246 /* "PERF", in statfs() */

/* The file of perffs that holds what the last panic left in reserved memory. */
#define PERFFS_LAST_CRASH	"last-crash"

#define PTSNAP_DETACH_NO_INHERIT (1U << 0)

/* The size of the largest PT buffer, in pages. */
#define PTSNAP_MAX_PAGES	(1U << 18)

/**
 * struct ptsnap_detach - hand an event to the module
 * @fd: an intel_pt event of its own group: disabled, not inherited, not
 *	mapped, and for either one task or one CPU.  The caller may close it
 *	afterwards.
 * @flags: PTSNAP_DETACH_*
 * @pages: size of each PT buffer, a power of two; 0 for the default
 * @reserved: must be zero
 * @id: returns the number in the name of the event's file
 *
 * Recording starts at once or, with enable_on_exec, at the task's next exec.
 * Errors: EBADF, @fd is not a perf event; EINVAL, it is not as described;
 * EOPNOTSUPP, it has address filters and would be inherited; ESRCH, its task
 * is gone; EDQUOT, the caller's budget is spent; ENOSPC, the machine's is;
 * EXFULL, the share of the task's memory cgroup is; ESHUTDOWN, a reboot has begun;
 * EPERM, perf's limit on locked memory; EACCES, the kernel is locked down;
 * EEXIST, the task is in another user's recording; EPROTO, the module does not
 * know this kernel's perf.
 */
struct ptsnap_detach {
	__s32 fd;
	__u32 flags;
	__u32 pages;
	__u32 reserved;
	__u64 id;
};

/**
 * struct ptsnap_status - what the module holds
 * @budget: the machine's limit on buffer memory, in bytes
 * @used: bytes that buffers and open perffs files take
 * @user_budget: the caller's own limit, or 0 if only @budget applies
 * @user_used: bytes that the caller's recordings and open files take
 * @waiting: live tasks of the caller's (root: anybody's) that have no buffer
 * @skipped: tasks that got no buffer since the module was loaded, by
 *	&enum ptsnap_skip
 */
struct ptsnap_status {
	__u64 budget;
	__u64 used;
	__u64 user_budget;
	__u64 user_used;
	__u64 waiting;
	__u64 skipped[PTSNAP_NR_SKIPS];
};

#define PTSNAP_TREE_ALL		(1U << 0)

/**
 * struct ptsnap_tree - stop recording a process and its descendants
 * @pid: the process, as the caller numbers it; 0 with PTSNAP_TREE_ALL
 * @flags: PTSNAP_TREE_ALL stops all that the caller may stop, CPUs included
 *
 * The ioctl returns the number of tasks and CPUs that it stopped.
 */
struct ptsnap_tree {
	__s32 pid;
	__u32 flags;
};

/**
 * struct ptsnap_whole - record the whole machine, until all is stopped
 * @fd: any perf event that counts the kernel on one CPU.  It only shows that
 *	perf lets the caller do that, and may be closed afterwards.
 * @pages: size of each CPU's PT buffer, a power of two; 0 for the default
 *
 * This needs CAP_SYS_ADMIN, in the first PID namespace.  Errors are as for
 * &struct ptsnap_detach, and: EEXIST, the machine is recorded already; EBUSY,
 * somebody else has the PT unit.
 */
struct ptsnap_whole {
	__s32 fd;
	__u32 pages;
};

#define PTSNAP_IOC_DETACH	_IOWR('$', 0xc0, struct ptsnap_detach)
#define PTSNAP_IOC_STATUS	_IOR('$', 0xc1, struct ptsnap_status)
#define PTSNAP_IOC_STOP		_IOW('$', 0xc2, struct ptsnap_tree)
#define PTSNAP_IOC_MACHINE	_IOW('$', 0xc3, struct ptsnap_whole)

/*
 * While the machine is recorded, return a descriptor from which a snapshot of
 * one process can be read, as from a file of perffs.  The argument is the
 * descriptor of any perf event on one of its threads, which shows that perf
 * lets the caller trace it.  Errors: ENODEV, the machine is not recorded;
 * ESRCH, the thread has gone, or has run a privileged program since; EDQUOT and
 * ENOSPC, as for opening a file.
 */
#define PTSNAP_IOC_SNAPSHOT	_IO('$', 0xc4)

/*
 * Stop recording CPUs, and discard their traces, until the descriptor that this
 * returns is closed.  It needs CAP_SYS_ADMIN.
 */
#define PTSNAP_IOC_LEND		_IO('$', 0xc5)

#define PTSNAP_STATE_MACHINE	(1U << 0) /* the whole machine is recorded */
#define PTSNAP_STATE_LENT	(1U << 1) /* the CPUs' PT is lent, or not yet given back */

/* Returns PTSNAP_STATE_* */
#define PTSNAP_IOC_STATE	_IO('$', 0xc6)

#endif /* _UAPI_LINUX_PTSNAP_H */
