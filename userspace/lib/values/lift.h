/* SPDX-License-Identifier: GPL-2.0 */
/* Lifting: describing each step as terms and accesses.  This is for the lift*.c files alone. */
#ifndef PTSNAP_VALUES_LIFT_H
#define PTSNAP_VALUES_LIFT_H

#include "values/dataflow.h"

#define NR_VECTORS 32
#define NR_LANES 8 /* of 64 bits each */
#define NR_MASKS 8

/* The flags are not terms.  They are kept as what set them, until a condition is tested. */
enum flags_source {
	FLAGS_UNKNOWN,
	FLAGS_COMPARE, /* a - b; @result is that, or 0 if nothing has needed it */
	FLAGS_ADD, /* @result = a + b */
	FLAGS_RESULT, /* only zero and sign, from @result */
	FLAGS_ZERO, /* only zero, from @result */
	FLAGS_CARRY, /* only carry, which is a */
};

struct flags {
	enum flags_source source;
	u8 bits;
	u32 a;
	u32 b;
	u32 result;
};

enum direction {
	DIRECTION_UNKNOWN,
	DIRECTION_UP,
};

/* The terms in a thread's registers.  A lane, a mask or a base is 0 until it is first used. */
struct machine {
	u32 general[NR_GENERAL];
	u32 lanes[NR_VECTORS][NR_LANES];
	u32 masks[NR_MASKS];
	u32 segment_bases[3];
	struct flags flags;
	enum direction direction;
	bool in_system_call;
	u32 returned_at; /* the position of its last return from a signal handler */
	u32 call_number; /* the term that RAX held at the call */
};

/* A term as another plus a constant, as far as the code alone shows. */
struct offset_form {
	u32 base : 31;
	u32 is_stack : 1; /* the stack pointer has had this very term as its base */
	int32_t offset;
};

struct twins;

struct lifter {
	struct dataflow *flow;
	const struct history *history;
	struct machine *machines;
	struct table constants; /* terms, by value */
	struct table fields; /* their numbers, by displacement and size */
	ARRAY(struct offset_form) forms; /* for each term */
	struct twins *twins;
	struct table left_tasks; /* see switches.c */

	/* The present step */
	u32 position;
	u32 thread;
	bool is_contended; /* other threads may be writing meanwhile */
	u32 first_term;
	struct machine *machine;
	const struct site *site;
	const struct operation *operation;
	const struct operand *addressed; /* the operand whose address is in @address */
	u32 address;
};

/* lift.c: terms, registers and memory */
u32 lift_constant(struct lifter *lifter, u64 value);
u32 lift_term(struct lifter *lifter, enum term_op op, unsigned int bits, u32 a, u32 b);
u32 lift_detailed(struct lifter *lifter, enum term_op op, unsigned int bits, u32 a, u32 b,
		  unsigned int detail);
u32 lift_select(struct lifter *lifter, unsigned int bits, u32 condition, u32 chosen, u32 other);
u32 lift_plus(struct lifter *lifter, u32 term, int64_t number);
void lift_fact(struct lifter *lifter, u32 term, u64 value);
void lift_set(struct lifter *lifter, unsigned int reg, u32 term);

/* Returns whether the code alone shows the value of @term, and if so sets *@value. */
bool lift_is_constant(const struct lifter *lifter, u32 term, u64 *value);

/* Returns the whole address of @operand, as LEA gives it. */
u32 lift_address(struct lifter *lifter, const struct operand *operand);

/* The start of an access to @size bytes, @offset bytes into @operand or past the term @address. */
struct access lift_access_of(struct lifter *lifter, const struct operand *operand,
			     unsigned int offset, unsigned int size);
struct access lift_access_at(struct lifter *lifter, u32 address, int offset, unsigned int size);
u32 lift_load(struct lifter *lifter, struct access access);
void lift_store(struct lifter *lifter, struct access access, u32 value);

/* Store @length bytes at @address.  If @fill is not 0, each word of them is that term. */
void lift_range(struct lifter *lifter, u32 address, u32 length, u32 fill);
void lift_barrier(struct lifter *lifter, enum access_kind kind);

/* Operands of at most 64 bits.  What is read may have other bits above the operand's. */
u32 lift_read(struct lifter *lifter, const struct operand *operand);
void lift_write(struct lifter *lifter, const struct operand *operand, u32 term);

/* Make each result of the instruction opaque. */
void lift_opaque(struct lifter *lifter);

/* Returns whether the trace shows where the thread went next, and if so sets *@address. */
bool lift_next_address(const struct lifter *lifter, u64 *address);

static inline u32 lift_unknown(struct lifter *lifter)
{
	return lift_term(lifter, TERM_INPUT, 64, 0, 0);
}

/* An access to a word of the stack that saves a register, or a return address. */
static inline struct access lift_saved_word(struct lifter *lifter, u32 top, int offset)
{
	struct access access = lift_access_at(lifter, top, offset, 8);

	access.saves = true;
	return access;
}

static inline u32 lift_extract(struct lifter *lifter, unsigned int bits, u32 term,
			       unsigned int shift)
{
	return lift_detailed(lifter, TERM_EXTRACT, bits, term, 0, shift);
}

/* Each of these returns false, having added nothing, if the instruction is not its kind. */
bool lift_integer(struct lifter *lifter);
bool lift_control(struct lifter *lifter);
bool lift_string(struct lifter *lifter);
bool lift_vector(struct lifter *lifter);
bool lift_system(struct lifter *lifter);

/* lift_control.c.  Returns the term, 0 or 1, for an x86 condition code with its low bit clear. */
u32 lift_condition(struct lifter *lifter, unsigned int code);
#define CONDITION_BELOW 2

/* lift_string.c.  The thread stopped at the instruction, which may have partly run. */
void lift_unfinished_string(struct lifter *lifter);

/* lift_interrupt.c */
void lift_interrupt(struct lifter *lifter);
void lift_interrupt_return(struct lifter *lifter);

/* A kernel's @store saves the stack pointer.  If that is to move to the interrupt stack, say where. */
void lift_interrupt_stack(struct lifter *lifter, const struct access *store);

/* lift_system.c.  Lift a step that is no instruction. */
void lift_event(struct lifter *lifter, enum step_kind kind);

/* lift_syscall.c.  The effects of the system call that the thread is coming back from. */
void lift_system_call(struct lifter *lifter);
void lift_signal_return(struct lifter *lifter);
void lift_forget_registers(struct lifter *lifter);

/* switches.c.  If the access @id restores a task's stack pointer, returns the one that saved it. */
u32 switches_match(struct lifter *lifter, u32 id);

/* twins.c */
struct twins *twins_create(size_t steps);
void twins_destroy(struct twins *twins);

/* Note the access @id, which was just added, and set its twin if it is a load that has one. */
void twins_match(struct lifter *lifter, u32 id);

#endif
