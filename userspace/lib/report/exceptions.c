// SPDX-License-Identifier: GPL-2.0
/*
 * The finding of an uncaught C++ exception.  Where it was first thrown is long gone from the stack
 * if it was caught and thrown again, or passed to another thread.  The calls of the C++ ABI show
 * its way, though: each thread has exceptions that are in flight, and others that are caught.
 *
 * A trace does not show which std::exception_ptr is rethrown.  So that is followed only if all the
 * exceptions that were stored, and not yet rethrown, came from one place.
 */
#include "report/abort_path.h"
#include "report/backtrace.h"
#include "report/findings.h"
#include "report/own_code.h"
#include "report/replay.h"

/* How many frames are kept of a throw, and how many different throws. */
#define MAX_FRAMES 24
#define MAX_THROWS 4096

/* How far out from the runtime's own catch, on its way to std::terminate(), the throw is. */
#define MAX_THROW_DEPTH 8

enum {
	THROW = 1,
	RETHROW,
	RETHROW_STORED,
	STORE,
	STORE_NEW,
	BEGIN_CATCH,
	END_CATCH,
	TERMINATE,
};

static const struct watched watched[] = {
	{ "__cxa_throw", THROW },
	{ "__cxa_rethrow", RETHROW },
	{ "_ZSt17rethrow_exception*", RETHROW_STORED },
	{ "_ZSt17current_exceptionv", STORE },
	{ "__cxa_init_primary_exception", STORE_NEW },
	{ "__cxa_begin_catch", BEGIN_CATCH },
	{ "__cxa_end_catch", END_CATCH },
	{ "_ZSt9terminatev", TERMINATE },
	{},
};

/* The first is that of a new exception.  These are on the stack only while one is in flight. */
static const char *const throwers[] = {
	"__cxa_throw", "__cxa_rethrow",	       "_ZSt17rethrow_exception*",
	"_Unwind_R*",  "__gxx_personality_v0", "__clang_call_terminate"
};

static const char *const terminators[] = { "_ZSt9terminatev", "_ZN10__cxxabiv111__terminate*",
					   "__gxx_personality_v0" };

/* A place at which a thread has thrown. */
struct origin {
	int tid;
	struct backtrace frames;
	u64 own; /* the address in the innermost of the program's own functions */
};

/* An exception: one that @origin made, or that which @rethrow threw again.  Zero if unknown. */
struct exception {
	const struct origin *origin;
	const struct transfer *rethrow;
};

/* The storing of an exception in a std::exception_ptr, or the rethrowing of one. */
struct transfer {
	u64 tsc;
	size_t order; /* among those with one @tsc */
	bool is_rethrow;
	struct exception exception; /* of a rethrow, it is worked out last */
};

struct tracker {
	struct recording *recording;
	struct table throws; /* by a hash of their frames */
	ARRAY(struct transfer *) transfers;
	/* The rest is of the thread that is being replayed. */
	ARRAY(struct exception) in_flight, caught;
	bool is_fatal; /* an exception has reached std::terminate() */
	struct exception fatal;
};

#define last_of(array) ((array)->count ? (array)->items[(array)->count - 1] : (struct exception){})

static void destroy_origin(void *data)
{
	struct origin *origin = data;

	free(origin->frames.frames.items);
	free(origin);
}

static struct exception new_exception(struct tracker *tracker, const struct final_stack *final)
{
	struct origin *known, *origin = xzalloc(sizeof(*origin));
	u64 key = final->stack->tid;
	size_t own;

	origin->tid = final->stack->tid;
	backtrace_make(&origin->frames, final, final_stack_depth(final) - 1, MAX_FRAMES);
	array_for_each(frame, &origin->frames.frames)
		key = (key ^ frame->address) * UINT64_C(0x100000001b3);
	known = table_get(&tracker->throws, key);
	own = known ? 0 : own_frame_from(tracker->recording, &origin->frames, 0);
	if (known || own == origin->frames.frames.count || tracker->throws.count == MAX_THROWS) {
		destroy_origin(origin);
		return (struct exception){ known };
	}
	origin->own = origin->frames.frames.items[own].place.address;
	table_put(&tracker->throws, key, origin);
	return (struct exception){ origin };
}

static const struct transfer *add_transfer(struct tracker *tracker, const struct call *call,
					   bool is_rethrow, struct exception exception)
{
	const struct transfer transfer = { call->tsc, tracker->transfers.count, is_rethrow,
					   exception };

	return *array_push(&tracker->transfers) = xmemdup(&transfer, sizeof(transfer));
}

/* Is one of the first @count throwers just outside the innermost function? */
static bool is_in_throw(const struct final_stack *final, size_t count)
{
	size_t depth = final_stack_depth(final);

	for (size_t out = 1; out <= min_u64(depth, MAX_THROW_DEPTH); out++)
		if (name_matches_any(final_stack_name(final, depth - out), throwers, count))
			return true;
	return false;
}

static void make_fatal(struct tracker *tracker)
{
	if (!tracker->is_fatal)
		tracker->fatal = last_of(&tracker->in_flight);
	tracker->is_fatal = true;
}

static void take_call(void *context, const struct call *call, int role,
		      const struct final_stack *final)
{
	struct tracker *tracker = context;
	struct exception exception = {};

	if (call->kind == CALL_GAP)
		tracker->in_flight.count = tracker->caught.count = 0;
	if (call->kind != CALL_ENTER || call->resumed)
		return;
	switch (role) {
	case THROW:
		*array_push(&tracker->in_flight) = new_exception(tracker, final);
		break;
	case RETHROW:
		*array_push(&tracker->in_flight) = last_of(&tracker->caught);
		break;
	case RETHROW_STORED:
		exception.rethrow = add_transfer(tracker, call, true, exception);
		*array_push(&tracker->in_flight) = exception;
		break;
	case STORE:
		add_transfer(tracker, call, false, last_of(&tracker->caught));
		break;
	case STORE_NEW:
		if (!is_in_throw(final, 1))
			add_transfer(tracker, call, false, new_exception(tracker, final));
		break;
	case BEGIN_CATCH:
		if (is_in_throw(final, ARRAY_SIZE(throwers)))
			make_fatal(tracker);
		*array_push(&tracker->caught) = last_of(&tracker->in_flight);
		tracker->in_flight.count -= !!tracker->in_flight.count;
		break;
	case END_CATCH:
		tracker->caught.count -= !!tracker->caught.count;
		break;
	case TERMINATE:
		if (tracker->in_flight.count)
			make_fatal(tracker);
		break;
	}
}

static const struct origin *origin_of(struct exception exception)
{
	return exception.rethrow ? exception.rethrow->exception.origin : exception.origin;
}

static int compare_transfers(const void *a, const void *b)
{
	const struct transfer *first = *(struct transfer *const *)a,
			      *second = *(struct transfer *const *)b;

	return compare_u64(first->tsc, second->tsc) ?: compare_u64(first->order, second->order);
}

/* Work out what each rethrow threw, from the stores of all the threads. */
static void match_transfers(struct tracker *tracker)
{
	const struct origin *stored = NULL;
	size_t pending = 0;

	array_sort(&tracker->transfers, compare_transfers);
	array_for_each(entry, &tracker->transfers) {
		struct transfer *transfer = *entry;
		const struct origin *origin = origin_of(transfer->exception);

		if (transfer->is_rethrow) {
			transfer->exception.origin = pending ? stored : NULL;
			pending -= !!pending;
		} else if (!pending++ || (stored && origin && stored->own == origin->own)) {
			stored = origin;
		} else {
			stored = NULL;
		}
	}
}

/* Returns false if the trace of @stream does not show that an exception ended it. */
static bool follow_fatal(struct tracker *tracker, const struct stream *stream,
			 const struct origin **origin)
{
	struct exception fatal;

	replay(tracker->recording, stream, watched, take_call, tracker);
	if (!tracker->is_fatal)
		return false;
	fatal = tracker->fatal;
	array_for_each(other, &tracker->recording->streams) {
		tracker->in_flight.count = tracker->caught.count = 0;
		if (fatal.rethrow && *other != stream)
			replay(tracker->recording, *other, watched, take_call, tracker);
	}
	match_transfers(tracker);
	*origin = origin_of(fatal);
	return true;
}

static void copy_from_own(struct recording *recording, struct finding *finding,
			  const struct backtrace *from)
{
	size_t own = own_frame_from(recording, from, 0);

	finding->place = from->frames.items[own].place;
	for (size_t i = own; i < from->frames.count; i++)
		*array_push(&finding->thrown.frames) = from->frames.items[i];
}

void exceptions_find(struct report *report)
{
	const struct stream_report *summary = report->streams.items;
	struct finding finding = { FINDING_UNCAUGHT_EXCEPTION, .tid = summary->tid };
	struct tracker tracker = { report->recording };
	const struct origin *origin = NULL;

	if (!report->aborted ||
	    !abort_path_has(&summary->backtrace, terminators, ARRAY_SIZE(terminators)))
		return;
	if (abort_path_has(&summary->backtrace, throwers, 1)) {
		finding.place = report->abort_place;
		*array_push(&report->findings) = finding;
		return;
	}
	if (follow_fatal(&tracker, summary->stream, &origin) ||
	    abort_path_has(&summary->backtrace, throwers, ARRAY_SIZE(throwers))) {
		if (origin) {
			finding.tid = origin->tid;
			copy_from_own(report->recording, &finding, &origin->frames);
		}
		*array_push(&report->findings) = finding;
	}
	array_for_each(transfer, &tracker.transfers)
		free(*transfer);
	free(tracker.transfers.items);
	free(tracker.in_flight.items);
	free(tracker.caught.items);
	table_release(&tracker.throws, destroy_origin);
}
