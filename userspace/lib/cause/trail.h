/* SPDX-License-Identifier: GPL-2.0 */
/* The way from a crash back to its cause.  This header is for the trail*.c files alone. */
#ifndef PTSNAP_CAUSE_TRAIL_H
#define PTSNAP_CAUSE_TRAIL_H

#include "cause/inquiry.h"

#define MAX_ERRNO 4095

/* A number below this in size is taken to be a sound offset or index. */
#define SMALL 4096

/* A place on the trail that is to blame if nothing behind it is. */
struct fallback {
	u32 position; /* or NO_POSITION */
	size_t clues;
	enum confidence confidence;
	struct value value;
};

struct trail {
	struct inquiry *inquiry;
	struct lead lead;
	struct value value; /* of the lead; or if that is unknown, of the last that was known */
	u32 store; /* the last store that was passed, if only copies have been since; or 0 */
	u32 load; /* what read that */
	struct fallback
		returned; /* the last return passed, if no memory but the stack has been since */
	struct fallback tested; /* a return of a value that its function had tested */
	struct set computed; /* the sites of the arithmetic that was passed */
};

static inline bool is_error(struct value value, unsigned int bits)
{
	int64_t number = sign_extend(value.number, bits);

	return bits >= 32 && number < 0 && number >= -MAX_ERRNO;
}

/* trail.c */
/* Such as "NULL", "-22" or "0x4141".  The caller frees it. */
char *trail_word_lead(const struct trail *trail);

/* Conclude that the step at @position did "@verb VALUE@rest". */
void trail_blame(struct trail *trail, u32 position, const char *kind, const char *verb,
		 const char *rest);

/* Returns " in NAME" for the memory that the first of the two accesses to have a name touches. */
char *trail_word_place(struct inquiry *inquiry, const char *preposition, u32 access, u32 other);

/* Note the trail as it now is, and go back to that. */
struct fallback trail_mark(const struct trail *trail, u32 position);

void trail_fall_back(struct trail *trail, const struct fallback *fallback);

/* Conclude that the last store that was passed is the cause. */
void trail_blame_store(struct trail *trail);

/* The step at @position put a constant in a register, or the last store did in memory. */
void trail_reach_constant(struct trail *trail, u32 position);

/* trail_returns.c */
void trail_blame_return(struct trail *trail, struct fallback fallback);

/*
 * Follow the lead's term out of each function that returned it, between its making and its use.
 * Returns whether that ended the trail.
 */
bool trail_pass_returns(struct trail *trail);

/* Did the function that returned the lead's term branch on it? */
bool trail_was_tested(const struct trail *trail);

/* The last return that was passed is only a hop on the way. */
void trail_note_return(struct trail *trail);

/* trail_memory.c */
/* Returns whether the trail goes on. */
bool trail_pass_load(struct trail *trail, u32 load);

/* trail_arithmetic.c */
/* Returns whether the trail goes on. */
bool trail_pass_arithmetic(struct trail *trail, const struct term *term);

#endif
