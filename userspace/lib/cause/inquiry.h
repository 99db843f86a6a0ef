/* SPDX-License-Identifier: GPL-2.0 */
/* One search for a root cause, in one history.  This header is for the files of cause/. */
#ifndef PTSNAP_CAUSE_INQUIRY_H
#define PTSNAP_CAUSE_INQUIRY_H

#include "report/report.h"
#include "values/values.h"

/* What is wrong with a value, which decides what may have passed that on to it. */
enum nature {
	NATURE_POINTER,
	NATURE_INDEX, /* or a length */
	NATURE_DIVISOR,
	NATURE_CHECKED, /* it failed the program's own check */
	NATURE_CANARY,
};

/* The bad value, as some step used it. */
struct lead {
	u32 term;
	u32 position;
	u8 bits;
	enum nature nature;
};

/* A hop, before it is put in terms of the program's own source. */
struct clue {
	u32 position;
	char *action;
	struct value value;
	enum confidence confidence;
	bool is_load; /* it is told with the clue before, if that is on its line */
};

/* A call that gives memory or takes it back. */
struct heap_call {
	u32 entry; /* of the allocator's first step */
	u32 end; /* of its return, or NO_POSITION */
	bool frees;
	bool allocates;
	u8 argument; /* the register that has what it frees */
};

struct inquiry {
	const struct report *report;
	struct values *values;
	const struct history *history;
	u8 *site_kinds; /* see places.c */
	ARRAY(struct heap_call) heap_calls; /* in each thread, in order */
	bool has_heap_calls; /* they have been looked for */

	ARRAY(struct clue) clues; /* from the crash back */
	enum confidence confidence; /* of the way so far */
	const char *kind; /* once the last clue is the cause */
	bool is_result; /* that is what a call returned, or that it freed memory */
	char *ending; /* or else, why the way ends */
	bool needs_more; /* a longer history might give another answer */
};

/* cause.c */
void inquiry_add(struct inquiry *inquiry, u32 position, struct value value, const char *format, ...)
	PRINTF_LIKE(4);
void inquiry_conclude(struct inquiry *inquiry, const char *kind);
void inquiry_give_up(struct inquiry *inquiry, const char *format, ...) PRINTF_LIKE(2);

/* Drop the clues after the first @count. */
void inquiry_retreat(struct inquiry *inquiry, size_t count);

/* symptom.c.  Find what was wrong at the end of the history, and follow it. */
void symptom_follow(struct inquiry *inquiry);

/* trail.c */
void trail_follow(struct inquiry *inquiry, struct lead lead);

/* writers.c */
struct writer {
	u32 store; /* or 0 */
	enum confidence
		confidence; /* of that; or with no store, that there is none in the history */
};

/* Find the store whose bytes the access @load read. */
struct writer writer_of(struct inquiry *inquiry, u32 load);

/* The same for a canary that has changed, and so was not last written by the store that set it. */
struct writer writer_of_canary(struct inquiry *inquiry, u32 load);

/* Returns the term that @term is a copy of, through any number of registers. */
u32 term_origin(const struct inquiry *inquiry, u32 term);

/* places.c */
bool place_is_own(struct inquiry *inquiry, u32 position);

/* Is it in a library of the runtime's, or in one of the kernel's helpers, and not only inlined? */
bool place_is_library(struct inquiry *inquiry, u32 position);

/*
 * Returns the last step of the program's own in a frame that is still open at @position: that
 * step itself, a call, or a tail call.  Returns NO_POSITION if the history does not show one.
 */
u32 place_own_caller(struct inquiry *inquiry, u32 position);

/* Returns the step before @position in its frame, past any whole call; or NO_POSITION. */
u32 place_before(const struct inquiry *inquiry, u32 position);

/* Returns the step that entered the function which has @position, or NO_POSITION. */
u32 place_entry_call(const struct inquiry *inquiry, u32 position);

/* Returns the name of the function that the call or the jump at @position led to, or "?". */
const char *place_callee(const struct inquiry *inquiry, u32 position);

/* Fill in where @hop is, for the step at @position. */
void place_describe(struct inquiry *inquiry, u32 position, struct hop *hop);
struct source_line place_line(struct inquiry *inquiry, u32 position);

/* heap.c */
void heap_find_calls(struct inquiry *inquiry);

/* Returns the allocator's call that the step at @position is in, or NULL. */
const struct heap_call *heap_call_at(struct inquiry *inquiry, u32 position);

/* If the access @id is to memory that had been freed, conclude or give up, and return true. */
bool heap_blame_free(struct inquiry *inquiry, u32 id);

/* The allocator has failed in @call.  If a cause is found, conclude so and return true. */
bool heap_blame_failure(struct inquiry *inquiry, const struct heap_call *call);

/* Does the pointer through which the access @id is made come from before the history? */
bool heap_is_old_pointer(struct inquiry *inquiry, u32 id);

/* names.c.  Returns such as "c->next" for what the access @id touches, or NULL.  Free it. */
char *name_access(struct inquiry *inquiry, u32 id);

static inline const struct term *inquiry_term(const struct inquiry *inquiry, u32 id)
{
	return solver_term(&inquiry->values->solver, id);
}

/* How sure the next clue can be. */
static inline enum confidence inquiry_confidence(const struct inquiry *inquiry)
{
	return inquiry->clues.count && inquiry->values->solver.tier == TIER_ANY ?
		       CONFIDENCE_GUESS :
		       inquiry->confidence;
}

/* The solver may move its accesses, so this gives a copy. */
static inline struct access inquiry_access(const struct inquiry *inquiry, u32 id)
{
	return *solver_access(&inquiry->values->solver, id);
}

static inline u32 inquiry_register(const struct inquiry *inquiry, u32 position, unsigned int reg)
{
	return dataflow_register(&inquiry->values->solver.flow, position, reg, false);
}

static inline const struct site *inquiry_site(const struct inquiry *inquiry, u32 position)
{
	return history_site(inquiry->history, position);
}

static inline bool value_is_known(struct value value)
{
	return value.confidence != CONFIDENCE_UNKNOWN;
}

#endif
