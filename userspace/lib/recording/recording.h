/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_RECORDING_H
#define PTSNAP_RECORDING_RECORDING_H

#include <linux/ptsnap.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/table.h"
#include "binary/binary.h"
#include "binary/symbols.h"
#include "recording/address_space.h"
#include "recording/ftrace.h"
#include "recording/log.h"
#include "recording/patches.h"

/* The pid of the space that holds the kernel's mappings of files, if any. */
#define KERNEL_PID (-1)

struct task_switch {
	u64 time;
	int from;
	int to;
};

/*
 * Where two pieces of a stream do not meet.  An OVF packet stands at @offset,
 * for other decoders, and a PSB follows unless the trace ends there.
 */
struct cut {
	u64 offset;
	const char *problem; /* a constant */
	bool is_loss; /* else nobody asked for what lay between */
};

/* An event that took a piece of the trace with it, as with perf's --aux-sample. */
struct sample {
	u64 offset; /* where that piece ends in the trace */
	u64 time; /* or 0 */
	u64 address; /* or 0 */
	int tid;
	const char *event; /* its name, which lasts as long as the recording */
};

/* One thread's or one CPU's PT. */
struct stream {
	u64 id;
	bool described; /* its own note was read, so @info is more than a guess */
	struct ptsnap_stream info;
	char name[32]; /* "tid12" or "cpu0"; unique in the recording */
	char comm[COMM_SIZE];
	struct bytes trace; /* from its first PSB to its head; empty if it has none */
	u64 stale_tail_bytes; /* this much of its end, from a PSB on, may run into older trace */
	u8 *storage; /* what to free for @trace, if it is not in the input's map */
	struct space *space; /* a thread's address space; NULL for a CPU */
	ARRAY(struct ptsnap_filter) filters;
	ARRAY(struct task_switch) switches; /* a CPU's, oldest first */
	bool switches_wrapped; /* older ones were overwritten */
	ARRAY(struct cut) cuts; /* in order, as are the samples */
	ARRAY(struct sample) samples;
	/*
	 * PT's time cannot be set against that of mappings and switches.  Trace
	 * then belongs to the next sample's time and task, or else to the end.
	 */
	bool timeless;
	bool code_in_doubt; /* some came from another boot or a file, and may not be what ran */
	struct ptsnap_stop stop; /* a CPU's; zero if no hook ran */
};

/* A thread or CPU as the kernel saved it; see read/notes/prstatus.h. */
struct thread_state {
	int tid;
	int cpu; /* -1 in a process's core */
	bool is_32bit;
	u64 ip;
	u64 registers[16]; /* in the order of their encoding: rax, rcx, rdx, rbx, rsp, ... */
	bool has_siginfo;
	int signal_code;
	u64 signal_address;
};

/* Something that the output lacks.  Each one makes it partial. */
struct loss {
	char *text;
	u64 count;
};

/*
 * All that a reader found.  Writers see only this, never the kind of file that
 * it came from.  The notes of a kind that the file lacks are zero.
 */
struct recording {
	char *name; /* of the input, for messages */
	bool is_public; /* anybody may read the input, and so the output */
	struct bytes map; /* the input, if a reader mapped it */
	struct memory *memory; /* or NULL */
	u64 room; /* for recording_afford() */
	struct ptsnap_machine machine;
	struct ptsnap_clock clock;
	struct ptsnap_cause cause;
	ARRAY(struct stream *) streams; /* the crashing one first */
	ARRAY(struct space *) spaces;
	u64 complete_from; /* as in each space, and for all of them */
	struct binaries binaries;
	struct symbols kernel_symbols;
	struct patches patches;
	struct ftrace ftrace;
	struct log log;
	ARRAY(struct thread_state) threads;
	ARRAY(struct task_name) tasks; /* of two names for a tid, the later counts */
	ARRAY(char *) texts; /* from recording_keep() */
	ARRAY(struct loss) losses;
	ARRAY(char *) remarks; /* worth knowing, though nothing is missing */
	struct table streams_by_id;
	struct table spaces_by_pid;
	struct table owners_by_tid; /* see recording_place_thread() */
};

struct recording *recording_create(const char *name);
void recording_destroy(struct recording *recording);

/* Make the file that is open as @fd its map.  Complains on failure. */
bool recording_map(struct recording *recording, int fd);

/*
 * A small file can name the same page a million times, or hold it compressed.  So all
 * that is copied out of the input is set against a multiple of its size.  The second
 * takes @size bytes of that, or else says that @what is missing and returns false.
 */
void recording_set_room(struct recording *recording, u64 input_size);
bool recording_afford(struct recording *recording, u64 size, const char *what);

/* Both make it if there is none yet. */
struct stream *recording_stream(struct recording *recording, u64 id);
struct space *recording_space(struct recording *recording, int pid);

/*
 * Which process a thread belongs to at @time, for decoding its user code in a CPU's
 * stream.  The second returns NULL if that is not known.
 */
void recording_place_thread(struct recording *recording, int tid, int pid, u64 time);
struct space *recording_thread_space(const struct recording *recording, int tid, u64 time);

/* Each such process in turn, and the @time that it was given.  NULL after the last. */
struct space *recording_thread_use(const struct recording *recording, int tid, size_t index,
				   u64 *time);

/* Name the streams and put them in order, once all are read. */
void recording_finish(struct recording *recording);

/* Whether @stream is that of the thread or CPU that crashed, or asked for the recording. */
bool recording_is_cause(const struct recording *recording, const struct stream *stream);

bool recording_has_trace(const struct recording *recording);
struct build_id recording_kernel_id(const struct recording *recording);
void recording_name_task(struct recording *recording, int tid, const char *name, size_t size);

/* A copy of @text that lasts as long as the recording. */
const char *recording_keep(struct recording *recording, struct bytes text);

/* Say what is missing, why, and what would bring it back. */
void recording_miss(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);
void recording_remark(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* The remarks too. */
void recording_print_losses(const struct recording *recording);

static inline bool stream_is_cpu(const struct stream *stream)
{
	return stream->info.cpu >= 0;
}

#endif
