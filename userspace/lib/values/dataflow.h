/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The data flow of a history.  Each value that a step computes is a *term*, of which some
 * bits may be known.  Each read or write of memory is an *access*.  Both are known by their
 * index, in the order of time, and index 0 stands for none.
 */
#ifndef PTSNAP_VALUES_DATAFLOW_H
#define PTSNAP_VALUES_DATAFLOW_H

#include "values/history.h"

/* For keeping such an index in a table. */
#define AS_POINTER(number) ((void *)(uintptr_t)(number)) /* NOLINT(performance-no-int-to-ptr) */

/* An operator reads the low @bits of its inputs a and b.  The rest of its result is zero. */
enum term_op {
	/* These have no rule. */
	TERM_CONSTANT,
	TERM_INPUT, /* it was there before the history, or the kernel made it */
	TERM_LOAD, /* b is its access */
	TERM_OPAQUE, /* made from a and b, if they are given, in a way that is not modelled */

	TERM_EXTRACT, /* a >> @detail; with 64 bits and no shift, a copy */
	TERM_INSERT, /* all of a, but with the low @bits of b at bit @detail */
	TERM_EXTEND, /* the low @detail bits of a, with their sign */
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_MULTIPLY_HIGH, /* signed if @detail is 1, as is the next */
	TERM_DIVIDE,
	TERM_AND,
	TERM_OR,
	TERM_XOR,
	TERM_SHIFT_LEFT, /* b is the count, of which x86 uses the low 5 or 6 bits */
	TERM_SHIFT_RIGHT,
	TERM_SHIFT_SIGNED,
	TERM_ROTATE_LEFT,
	TERM_SWAP_BYTES,
	TERM_TRAILING_ZEROS,
	TERM_LEADING_ZEROS,
	TERM_COUNT_ONES,
	TERM_EQUAL, /* this and the next two give 0 or 1 */
	TERM_BELOW,
	TERM_LESS,
	TERM_PAIR, /* only holds the two choices of the TERM_SELECT that follows it */
	TERM_SELECT, /* b is that pair: its a if this a is 1, and else its b */
	TERM_BYTES_EQUAL, /* 0xff in each byte that a and b have the same */
	TERM_BYTES_MINIMUM,
	TERM_BYTE_SIGNS, /* the top bit of each byte */
	TERM_RANGE, /* a is an address and b a length; it becomes known when both are */
	TERM_LINK, /* no value: b has some bytes that a has; see rules_apply_link() */
};

struct term {
	u64 value; /* 0 in the bits that are not known */
	u64 known;
	u32 inputs[2];
	u32 next_use[2]; /* continues each input's list of uses */
	u32 uses; /* the first use of this term */
	u32 position;
	u32 guess; /* the latest on which its value rests, or 0; see solver.h */
	u8 op; /* an enum term_op */
	u8 bits;
	u8 detail;
	bool is_queued;
};

/* A use is the index of a term or an access, shifted up, and one of these. */
enum use_kind {
	USE_FIRST_INPUT,
	USE_SECOND_INPUT,
	USE_ADDRESS,
};

#define USE_SHIFT 2

enum access_kind {
	ACCESS_LOAD,
	ACCESS_DUMP, /* a load by which the solver reads a word of the dump, after all else */
	ACCESS_STORE,
	ACCESS_RANGE, /* a store of any length, whose address is a TERM_RANGE */
	/* These have no address. */
	ACCESS_KERNEL, /* the kernel ran, and is not expected to have changed memory */
	ACCESS_UNMAP, /* it may have unmapped some */
	ACCESS_PROTECT, /* it may have done that, or changed what can be written */
	ACCESS_ANYWHERE, /* any memory may have been written */
};

/* How an address was formed, which says what it is likely to be kept apart from. */
enum access_form {
	FORM_POINTER,
	FORM_STACK, /* from the stack pointer, with no index */
	FORM_STATIC, /* a constant, or an offset in the thread's or the CPU's own data */
};

struct access {
	u32 position;
	u32 address; /* a term, to which @displacement is added */
	int32_t displacement;
	u32 value; /* a term.  A range has one only if it repeats that word. */
	u32 next_use;
	u32 field; /* a number for its displacement and size, if it is of FORM_POINTER */
	u32 twin; /* for a load, an earlier access that the code shows to have its address */
	u32 limit; /* for a system call's range, the term of the most that it may have; or 0 */
	u8 size; /* at most 8 bytes: a vector takes several accesses */
	u8 kind : 4; /* an enum access_kind */
	u8 form : 4; /* an enum access_form */
	bool is_bulk : 1; /* it is of a byte, a vector or a range, as strings and buffers are */
	bool saves : 1; /* it is by a push, a pop, a call or a return */
	bool is_attempted : 1; /* its instruction faulted, and it stands for any of that one's */
	bool twin_is_saved : 1; /* it and its twin save and restore a register, or an address */

	/* The solver's part */
	bool is_placed : 1; /* its address is known, and is in its words' lists */
	u32 piece; /* the first of those entries */
	u32 waiters;
	u32 source; /* the earliest access from which a load has taken bytes */
	u32 guess; /* that made that link */
	u32 floor; /* it is known to take none from before this access */
};

/* Something that the trace or the dump says of a term. */
struct fact {
	u32 term;
	u64 value;
};

/* A conditional branch, and the term that decided it. */
struct branch_taken {
	u32 position;
	u32 condition;
};

/* The terms that a thread's register has held, in order. */
struct register_log {
	ARRAY(u32) terms;
};

struct dataflow {
	const struct history *history;
	ARRAY(struct term) terms;
	ARRAY(struct access) accesses;
	ARRAY(struct fact) facts;
	ARRAY(struct branch_taken) branches;
	struct register_log (*registers)[NR_GENERAL]; /* for each thread */
	u32 field_count;
	u32 last_unmapping; /* the last access that may have unmapped memory */
	u32 last_protection; /* the last that may have made some read-only */
	u64 unmodelled; /* instructions whose results are opaque */
};

/* Describe each step of @history.  Nothing is known yet, but for the constants. */
void dataflow_make(struct dataflow *flow, const struct history *history);
void dataflow_release(struct dataflow *flow);

/* Returns the term that @reg holds just before or after the step at @position, in its thread. */
u32 dataflow_register(const struct dataflow *flow, u32 position, unsigned int reg, bool is_after);

/* Returns the index in @log of the term that its register holds just before @position. */
size_t dataflow_log_index(const struct dataflow *flow, const struct register_log *log,
			  u32 position);

/* Returns the first access at @position or later.  It may be past the last. */
u32 dataflow_first_access(const struct dataflow *flow, u32 position);

/* Returns the term that decided the conditional branch at @position, or 0. */
u32 dataflow_branch(const struct dataflow *flow, u32 position);

/* Add a term, and enter it in its inputs' lists of uses. */
u32 dataflow_add_term(struct dataflow *flow, struct term term);

/* Returns the bits of @term that can be other than zero. */
static inline u64 term_mask(const struct term *term)
{
	if (term->op >= TERM_EQUAL && term->op <= TERM_LESS)
		return 1;
	return term->op == TERM_INSERT	   ? UINT64_MAX :
	       term->op == TERM_BYTE_SIGNS ? 0xff :
					     mask_of_bits(term->bits);
}

static inline bool term_has(const struct term *term, u64 mask)
{
	return (term->known & mask) == mask;
}

static inline bool term_is_copy(const struct term *term)
{
	return term->op == TERM_EXTRACT && term->bits == 64 && !term->detail;
}

static inline bool access_is_load(const struct access *access)
{
	return access->kind <= ACCESS_DUMP;
}

#endif
