/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recovering the past values of registers and memory, from a history and the dump that ends
 * it.  Documentation/values.md has the method and its limits.
 */
#ifndef PTSNAP_VALUES_VALUES_H
#define PTSNAP_VALUES_VALUES_H

#include "values/solver.h"

/* In order, so that the weaker of two is the greater. */
enum confidence {
	CONFIDENCE_CERTAIN,
	CONFIDENCE_LIKELY,
	CONFIDENCE_GUESS, /* good enough to follow, but never to show */
	CONFIDENCE_UNKNOWN,
};

struct value {
	u64 number;
	enum confidence confidence;
};

struct values {
	struct history history;
	struct solver solver;
	bool is_solved;
	u64 **stack_tops; /* see memory.c; or NULL */
};

/* Recover the values of about the last @limit steps.  Returns NULL if there are no steps. */
struct values *values_recover(struct recording *recording, const struct history_end *end,
			      u32 limit);

/* The two halves of that, for a caller that may need only the history.  Solving twice is harmless. */
struct values *values_load(struct recording *recording, const struct history_end *end, u32 limit);
void values_solve(struct values *values);

/*
 * values_recover() to the end of @stream, but with at least @limit steps of that one if it can be;
 * or with as many as can be, if @limit is 0.  Leaves a remark if that is not all of it.
 */
struct values *values_recover_own(struct recording *recording, const struct stream *stream,
				  u64 limit);
void values_destroy(struct values *values);

/* Returns why @recording has no values, or NULL if it may have. */
const char *values_problem(const struct recording *recording);

/* The low @bits of a term, from bit @shift. */
struct value values_term(const struct values *values, u32 term, unsigned int bits,
			 unsigned int shift);

/* A general register or a part of one, just before the step at @position, in that step's thread. */
struct value values_operand(const struct values *values, u32 position, const struct operand *reg);
struct value values_register(const struct values *values, u32 position, unsigned int reg);

/* The same, just after that step. */
struct value values_result(const struct values *values, u32 position, const struct operand *reg);

/* The address of an access, and what it loaded or stored. */
struct value values_address(const struct values *values, u32 access);
struct value values_accessed(const struct values *values, u32 access);

/* How sure a value is that rests on the solver's @guess. */
enum confidence values_confidence(const struct values *values, u32 guess);

/* memory.c.  The @size bytes at @address, at most 8, just before the step at @position. */
struct value values_memory(struct values *values, u32 position, u64 address, unsigned int size);

/* Returns the last store that is known to have written any of them by then, or 0. */
u32 values_last_store(struct values *values, u32 before_access, u64 address, unsigned int size);

/* Returns how many of the stores between two accesses have no known address. */
u32 values_unplaced_stores(const struct values *values, u32 from, u32 to);

const char *confidence_name(enum confidence confidence);

/* Print a certain value as a number, a likely one with "~" before it, and any other as "?". */
void value_print(struct value value, FILE *file);

static inline const char *value_mark(struct value value)
{
	return value.confidence == CONFIDENCE_LIKELY ? "~" : "";
}

static inline bool value_is_shown(struct value value)
{
	return value.confidence <= CONFIDENCE_LIKELY;
}

static inline enum confidence confidence_weaker(enum confidence a, enum confidence b)
{
	return a > b ? a : b;
}

#endif
