// SPDX-License-Identifier: GPL-2.0
/* Such a thread is in futex(), whose first argument is the mutex.  glibc notes the owner there. */
#include "recording/saved_stack.h"
#include "recording/variables.h"
#include "recording/waiters.h"

/* pthread_mutex_lock() is at most this far out from the system call. */
#define MAX_DEPTH 3

/* What rax has in a system call that a signal interrupted, for a plain futex and a PI one. */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513

#define MUTEX_SHARED 128

/* The start of glibc's pthread_mutex_t, on x86-64. */
struct mutex {
	u32 futex;
	u32 count;
	int32_t owner;
	u32 users;
	u32 kind;
};

static bool is_locking(struct recording *recording, const struct stream *stream,
		       const struct thread_state *thread)
{
	static const char *const names[] = { "*pthread_mutex_lock", "*pthread_mutex_lock_full",
					     "*pthread_mutex_cond_lock" };
	const struct saved_stack *stack = saved_stack_of(recording, stream, thread);
	struct image *image = saved_stack_image(recording, stream);
	bool found = false;

	for (size_t i = 0; i < min_u64(stack->frames.count, MAX_DEPTH); i++)
		found |= name_matches_any(
			image_function(image, saved_frame_site(&stack->frames.items[i])).name,
			names, ARRAY_SIZE(names));
	image_destroy(image);
	return found;
}

static bool is_alive(const struct recording *recording, int tid)
{
	array_for_each(thread, &recording->threads)
		if (thread->tid == tid)
			return true;
	return false;
}

void waiters_check_thread(struct recording *recording, const struct stream *stream,
			  const struct thread_state *thread)
{
	struct memory *memory = recording_raw_memory(recording);
	u64 address = thread->registers[REGISTER_DI], error = -thread->registers[REGISTER_AX];
	struct mutex mutex;

	if (!memory || !stream->space || thread->is_32bit ||
	    (error != ERESTARTSYS && error != ERESTARTNOINTR) ||
	    recording_waiter(recording, thread->tid) || !is_locking(recording, stream, thread) ||
	    !memory_read(memory, address, &mutex, sizeof(mutex)) || !mutex.futex ||
	    mutex.owner <= 0)
		return;
	/* The owner may be in another process, and alive. */
	if ((mutex.kind & MUTEX_SHARED) && !is_alive(recording, mutex.owner))
		return;
	recording_add_waiter(recording,
			     &(struct waiter){ thread->tid, mutex.owner,
					       !is_alive(recording, mutex.owner), address,
					       variable_name(stream->space, address) });
}
