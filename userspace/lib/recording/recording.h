/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model between readers and writers.  A reader of any kind of file creates a recording,
 * fills it with streams, address spaces and the rest, and finishes it.  Decoders and
 * writers see only that.  What a reader could not get is kept as a list of losses, to be
 * shown to the user.
 */
#ifndef PTSNAP_RECORDING_RECORDING_H
#define PTSNAP_RECORDING_RECORDING_H

#include <linux/ptsnap.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/arch.h"
#include "binary/binary.h"
#include "binary/symbols.h"
#include "recording/address_space.h"
#include "recording/frame_chain.h"
#include "recording/ftrace.h"
#include "recording/log.h"
#include "recording/orc.h"
#include "recording/patches.h"

/* The pid of the space, if there is one, that maps the kernel's addresses to files. */
#define KERNEL_PID (-1)

/* An x86-64 kernel's stack has this size, or with KASAN twice this, and is aligned to it. */
#define KERNEL_STACK_SIZE (4 * PAGE_BYTES)

/* A context switch on a CPU.  @from and @to are tids, or -1 if unknown. */
struct task_switch {
	u64 time;
	int from;
	int to;
};

/*
 * A place where trace is missing between two pieces of a stream.  An OVF packet stands at
 * @offset, so that other decoders see the gap too, and a PSB follows unless the trace ends
 * there.
 */
struct cut {
	u64 offset;
	const char *problem; /* says why; it lasts as long as the recording */
	bool is_loss; /* false if the gap is by design, as between two snapshots */
};

/* A perf sample that holds a piece of the trace, as with --aux-sample. */
struct sample {
	u64 offset; /* where that piece ends in the trace */
	u64 time; /* 0 if unknown */
	u64 address; /* the sampled instruction; 0 if unknown */
	int tid;
	const char *event; /* the event's name, which lasts as long as the recording */
};

/* The most moments that a stream may have.  The module keeps fewer. */
#define MAX_KEPT 16

/* A moment at which the module copied the trace, so that its ring could not overwrite it. */
struct kept {
	struct ptsnap_kept info;
	u64 begin; /* the offsets of the unbroken trace that leads to it; equal if it has none */
	u64 end;
};

/* The PT of one thread or one CPU, with what is needed to decode it. */
struct stream {
	u64 id;
	bool described; /* its STREAM note was read, so @info is more than a guess */
	struct ptsnap_stream info;
	char name[32]; /* "tid12" or "cpu0"; unique in the recording */
	char comm[COMM_SIZE];
	struct bytes trace; /* from its first PSB to its head; empty if it has none */
	bool trace_wrapped; /* older trace was overwritten or left out; only for readers */
	u64 stale_tail_bytes; /* this much of its end, from a PSB on, may run into older trace */
	u8 *storage; /* what to free for @trace, if it is not in the input's map */
	struct space *space; /* a thread's address space; NULL for a CPU */
	ARRAY(struct ptsnap_filter) filters;
	ARRAY(struct task_switch) switches; /* a CPU's, oldest first */
	bool switches_wrapped; /* older switches were overwritten */
	ARRAY(struct cut) cuts; /* by offset, as are the samples */
	ARRAY(struct sample) samples;
	ARRAY(struct kept) kept; /* oldest first */
	u64 latest_start; /* the trace before this offset is kept trace, which a cut ends */
	/*
	 * The trace's time cannot be compared with that of mappings and switches.  Each
	 * part then takes the time and task of the next sample, or else those at the end.
	 */
	bool timeless;
	bool code_in_doubt; /* some code is from another boot or a file, and may not be what ran */
	struct ptsnap_stop stop; /* how a CPU's trace was stopped; zero if no crash hook ran */
	struct ptsnap_registers at_stop; /* zero unless that hook had the kernel's registers */
};

/* The registers of a thread or CPU, as the kernel saved them; see read/notes/prstatus.h. */
struct thread_state {
	int tid;
	int cpu; /* -1 in a process's core */
	bool is_32bit;
	u64 ip;
	u64 registers[16]; /* in the order of their encoding: rax, rcx, rdx, rbx, rsp, ... */
	u16 unknown; /* a bit for each of those that it lacks */
	bool has_siginfo;
	int signal_code;
	u64 signal_address;
	u64 fs_base; /* the thread pointer; 0 if unknown */
	bool is_asleep; /* it is made from a struct sleeper, and @ip is a return address */
};

/* A task of a kernel that was on no CPU, and the registers with which it would go on. */
struct sleeper {
	int tid;
	u64 ip, sp, bp;
};

/* A task that waits for a mutex. */
struct waiter {
	int tid;
	int owner; /* the tid that holds the mutex, or -1 if that is not known */
	bool owner_is_gone; /* it has exited */
	u64 mutex;
	const char *name; /* of the mutex, if that is a variable of its own; not demangled */
	u64 owner_start; /* for a kernel's mutex, when the owner was made, on the monotonic clock */
};

/* See abort_message.h.  The texts are untrusted, and NULL if unknown. */
struct abort_message {
	bool is_sought;
	const char *exception; /* the type of the C++ exception that ended the process */
	const char *text;
};

#define REGION_WRITABLE (1U << 0)
#define REGION_OMITTED (1U << 1) /* the core does not have all of it */
#define REGION_BINARY (1U << 2) /* it is a segment of a program or a library */
#define REGION_SHARED (1U << 3) /* it is of another file, which others may write */
#define REGION_ASYNC_IO (1U << 4) /* by means of it, the kernel may write anywhere at any time */

/* A part of a process's address space, as it was at the dump. */
struct region {
	u64 start;
	u64 end;
	u32 flags;
};

/* A message about something that the output lacks.  Any loss makes the output partial. */
struct loss {
	char *text;
	u64 count;
};

/* All that a reader found.  A member for which the file has no note is zero. */
struct recording {
	char *name; /* of the input, for messages */
	bool is_public; /* anybody may read the input, and so the output */
	struct bytes map; /* the input, if a reader mapped it */
	struct memory *memory; /* what the dump holds, or NULL */
	u64 budget; /* bytes left for recording_afford() */
	struct ptsnap_machine machine;
	struct ptsnap_clock clock;
	struct ptsnap_cause cause;
	ARRAY(struct stream *) streams; /* the crashing one first */
	ARRAY(struct space *) spaces;
	u64 complete_from; /* records of any process may have been lost before this time */
	struct binaries binaries;
	struct symbols kernel_symbols;
	struct patches patches;
	struct ftrace ftrace;
	struct recording
		*previous_boot; /* ftrace's events from another boot, on our memory; or NULL */
	struct log log;
	ARRAY(struct thread_state) threads;
	ARRAY(struct region) regions; /* of a core, by address */
	ARRAY(struct sleeper) sleepers;
	struct orc orc;
	struct frame_chain frame_chain;
	/* What was worked out from the dump's memory.  An extract has these in place of that. */
	bool is_extract;
	bool has_values; /* with @is_extract: it has the memory that they are recovered from */
	ARRAY(struct saved_stack *) saved_stacks;
	u64 saved_frames; /* in all of those */
	ARRAY(struct waiter *) waiters;
	struct abort_message abort;
	ARRAY(struct task_name) tasks; /* of two names for a tid, the later counts */
	ARRAY(char *) texts; /* from recording_keep() */
	ARRAY(struct loss) losses;
	ARRAY(char *) remarks; /* worth knowing, though nothing is missing */
	struct table streams_by_id;
	struct table spaces_by_pid;
	struct table saved_stacks_by_sp;
	struct table waiters_by_tid;
	struct table owners_by_tid; /* see recording_place_thread() */
};

struct recording *recording_create(const char *name);
void recording_destroy(struct recording *recording);

/* Map the file that is open as @fd into recording->map.  Complains and returns false on failure. */
bool recording_map(struct recording *recording, int fd);

/*
 * A small file can name the same page a million times, or hold it compressed.  So all that
 * is copied out of the input is charged to a budget, which is a multiple of the input's
 * size.
 */
void recording_set_budget(struct recording *recording, u64 input_size);

/* Charge @size bytes to the budget.  If too few are left, add a loss about @what and fail. */
bool recording_afford(struct recording *recording, u64 size, const char *what);

/* Return the stream with @id, or the space of @pid.  An empty one is created if there is none. */
struct stream *recording_stream(struct recording *recording, u64 id);
struct space *recording_space(struct recording *recording, int pid);

/*
 * Note that thread @tid was in process @pid at @time.  A CPU's stream knows only tids, and
 * needs the process to decode user code.  A tid may be reused in another process.
 */
void recording_place_thread(struct recording *recording, int tid, int pid, u64 time);

/* Returns the address space of the process that had thread @tid at @time, or NULL. */
struct space *recording_thread_space(const struct recording *recording, int tid, u64 time);

/*
 * Enumerate the processes that have had a thread @tid.  Returns the one at @index, and sets
 * @time to when that thread was first seen; or returns NULL after the last.
 */
struct space *recording_tid_owner(const struct recording *recording, int tid, size_t index,
				  u64 *time);

/* Give the streams unique names, and sort all that is searched.  Call it once all is read. */
void recording_finish(struct recording *recording);

/* Returns whether @stream's thread or CPU is the one that crashed, or took the snapshot. */
bool recording_is_cause(const struct recording *recording, const struct stream *stream);

/* Returns the registers that the dump saved for @stream's thread or CPU, or NULL. */
const struct thread_state *recording_thread(const struct recording *recording,
					    const struct stream *stream);

/* Returns the registers at the signal for which @stream has @kept. */
struct thread_state recording_kept_thread(const struct stream *stream, const struct kept *kept);

/* Returns the task @tid if it was asleep in a kernel's dump, or else NULL. */
const struct sleeper *recording_sleeper(const struct recording *recording, int tid);

/* Add a copy of @waiter, unless its task is known to wait already. */
void recording_add_waiter(struct recording *recording, const struct waiter *waiter);

static inline const struct waiter *recording_waiter(const struct recording *recording, int tid)
{
	return table_get(&recording->waiters_by_tid, tid);
}

/*
 * The dump's memory, or NULL, for reads that are to stay out of an extract, which stores their
 * results.
 */
static inline struct memory *recording_raw_memory(const struct recording *recording)
{
	return recording->memory && !recording->is_extract ?
		       recording->memory->source ?: recording->memory :
		       NULL;
}

/* Returns the registers and the siginfo with which a kept signal came. */
struct thread_state kept_state(const struct kept *kept);

/* The same for the code that a crash hook found on @stream's CPU.  Its ip is 0 if there is none. */
struct thread_state stream_state_at_stop(const struct stream *stream);

/* Returns the region that holds @address, or NULL. */
const struct region *recording_region(const struct recording *recording, u64 address);

static inline const struct arch *recording_arch(const struct recording *recording)
{
	return arch_by_machine(recording->machine.architecture) ?: &arch_x86;
}

bool recording_has_trace(const struct recording *recording);

/* Returns the kernel's build-id, whose size is 0 if it is unknown. */
struct build_id recording_kernel_id(const struct recording *recording);

/* Name thread @tid.  @name has at most @size bytes, and need not end in a NUL. */
void recording_name_task(struct recording *recording, int tid, const char *name, size_t size);

/* Returns a copy of @text as a string, which the recording frees. */
const char *recording_keep(struct recording *recording, struct bytes text);

/* Add a loss.  Its message says what is missing, why, and what would bring it back. */
void recording_miss(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* Move the losses of @from to @recording. */
void recording_take_losses(struct recording *recording, struct recording *from);

/* Add a message that is worth knowing, though nothing is missing. */
void recording_remark(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* Print the remarks and then the losses to stderr. */
void recording_print_losses(const struct recording *recording);

static inline bool stream_is_cpu(const struct stream *stream)
{
	return stream->info.cpu >= 0;
}

static inline bool streams_share_memory(const struct stream *one, const struct stream *other)
{
	return stream_is_cpu(one) ? stream_is_cpu(other) :
				    !stream_is_cpu(other) && one->info.pid == other->info.pid;
}

/* Is @stream one mode's part of a recording of the whole machine? */
static inline bool stream_is_filtered(const struct stream *stream)
{
	const u32 both = PTSNAP_STREAM_USER | PTSNAP_STREAM_KERNEL;

	return (stream->info.flags & PTSNAP_STREAM_MACHINE) && (stream->info.flags & both) != both;
}

static inline bool stream_has_exited(const struct stream *stream)
{
	return stream->info.flags & PTSNAP_STREAM_EXITED;
}

static inline bool kept_is_crash(const struct kept *kept)
{
	return kept->info.reason == PTSNAP_KEPT_OOPS || kept->info.reason == PTSNAP_KEPT_WARN;
}

#endif
