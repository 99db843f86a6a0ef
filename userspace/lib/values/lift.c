// SPDX-License-Identifier: GPL-2.0
/* The parts from which each instruction is lifted, and the loop over a history's steps. */
#include "values/lift.h"

/* Past this size, an opaque store is one range and not an access for each word. */
#define MAX_SPLIT_STORE 64

/* XSAVE writes this much at least, and how much more depends on the processor. */
#define XSAVE_SIZE 576

static struct term *term_at(const struct lifter *lifter, u32 id)
{
	return &lifter->flow->terms.items[id];
}

static struct offset_form form_of(const struct lifter *lifter, u32 id)
{
	const struct term *term = term_at(lifter, id), *b = term_at(lifter, term->inputs[1]);
	struct offset_form form = lifter->forms.items[term->inputs[0]];
	int64_t offset;

	if (term_is_copy(term))
		return (struct offset_form){ form.base, false, form.offset };
	if ((term->op == TERM_ADD || term->op == TERM_SUBTRACT) && term->bits == 64 &&
	    b->op == TERM_CONSTANT) {
		offset = (int64_t)(form.offset + (term->op == TERM_ADD ? b->value : -b->value));
		if (offset == (int32_t)offset)
			return (struct offset_form){ form.base, false, (int32_t)offset };
	}
	return (struct offset_form){ id };
}

u32 lift_detailed(struct lifter *lifter, enum term_op op, unsigned int bits, u32 a, u32 b,
		  unsigned int detail)
{
	u32 id = dataflow_add_term(lifter->flow, (struct term){ .inputs = { a, b },
								.position = lifter->position,
								.op = op,
								.bits = bits,
								.detail = detail });
	struct offset_form form = op > TERM_OPAQUE ? form_of(lifter, id) :
						     (struct offset_form){ id };

	*array_extend(&lifter->forms) = form;
	return id;
}

u32 lift_term(struct lifter *lifter, enum term_op op, unsigned int bits, u32 a, u32 b)
{
	return lift_detailed(lifter, op, bits, a, b, 0);
}

u32 lift_constant(struct lifter *lifter, u64 value)
{
	u32 id = (uintptr_t)table_get(&lifter->constants, value);

	if (!id) {
		id = lift_term(lifter, TERM_CONSTANT, 64, 0, 0);
		term_at(lifter, id)->value = value;
		term_at(lifter, id)->known = UINT64_MAX;
		table_put(&lifter->constants, value, AS_POINTER(id));
	}
	return id;
}

u32 lift_select(struct lifter *lifter, unsigned int bits, u32 condition, u32 chosen, u32 other)
{
	u32 pair = lift_term(lifter, TERM_PAIR, bits, chosen, other);

	return lift_term(lifter, TERM_SELECT, bits, condition, pair);
}

u32 lift_plus(struct lifter *lifter, u32 term, int64_t number)
{
	return number ? lift_term(lifter, TERM_ADD, 64, term, lift_constant(lifter, number)) : term;
}

void lift_fact(struct lifter *lifter, u32 term, u64 value)
{
	*array_extend(&lifter->flow->facts) = (struct fact){ term, value };
}

bool lift_is_constant(const struct lifter *lifter, u32 id, u64 *value)
{
	const struct term *term = term_at(lifter, id);
	u64 mask = UINT64_MAX;

	for (int depth = 0; depth < 8 && term->op == TERM_EXTRACT && !term->detail; depth++) {
		mask &= term_mask(term);
		term = term_at(lifter, term->inputs[0]);
	}
	*value = term->value & mask;
	return term->op == TERM_CONSTANT;
}

/* A register gets a term of this step, so that the term's position says when it was set. */
static bool is_new(const struct lifter *lifter, u32 id)
{
	return id >= lifter->first_term && term_at(lifter, id)->op != TERM_CONSTANT;
}

void lift_set(struct lifter *lifter, unsigned int reg, u32 term)
{
	if (!is_new(lifter, term))
		term = lift_extract(lifter, 64, term, 0);
	lifter->machine->general[reg] = term;
	*array_extend(&lifter->flow->registers[lifter->thread][reg].terms) = term;
	if (reg == RSP)
		lifter->forms.items[lifter->forms.items[term].base].is_stack = true;
}

static u32 add_terms(struct lifter *lifter, u32 a, u32 b)
{
	return a && b ? lift_term(lifter, TERM_ADD, 64, a, b) : a | b;
}

/* Returns the sum of @operand's registers, or 0 if it has none. */
static u32 sum_registers(struct lifter *lifter, const struct operand *operand)
{
	const u32 *general = lifter->machine->general;
	u32 index = operand->index == NO_REGISTER ? 0 : general[operand->index];

	if (index && operand->scale > 1)
		index = lift_term(lifter, TERM_SHIFT_LEFT, 64, index,
				  lift_constant(lifter, __builtin_ctz(operand->scale)));
	return add_terms(lifter, operand->reg == NO_REGISTER ? 0 : general[operand->reg], index);
}

u32 lift_address(struct lifter *lifter, const struct operand *operand)
{
	u32 sum = sum_registers(lifter, operand);

	sum = sum ? lift_plus(lifter, sum, (int64_t)operand->number) :
		    lift_constant(lifter, operand->number);
	return operand->is_address32 ? lift_extract(lifter, 32, sum, 0) : sum;
}

static u32 segment_base(struct lifter *lifter, enum segment segment)
{
	u32 *base = &lifter->machine->segment_bases[segment];

	if (segment != SEGMENT_FLAT && !*base)
		*base = lift_unknown(lifter);
	return *base;
}

static u32 field_number(struct lifter *lifter, int32_t displacement, unsigned int size)
{
	u64 key = (u64)(u32)displacement << 8 | size;
	u32 number = (uintptr_t)table_get(&lifter->fields, key);

	if (!number) {
		number = ++lifter->flow->field_count;
		table_put(&lifter->fields, key, AS_POINTER(number));
	}
	return number;
}

struct access lift_access_at(struct lifter *lifter, u32 address, int offset, unsigned int size)
{
	struct access access = { lifter->position, address, offset, .size = size };

	if (lifter->forms.items[lifter->forms.items[address].base].is_stack)
		access.form = FORM_STACK;
	else if (term_at(lifter, address)->op == TERM_CONSTANT)
		access.form = FORM_STATIC;
	access.is_bulk = size == 1;
	return access;
}

/* Is @operand below a frame pointer that was set before the history, as a variable is? */
static bool is_in_old_frame(const struct lifter *lifter, const struct operand *operand)
{
	const struct register_log *log = &lifter->flow->registers[lifter->thread][RBP];

	return operand->reg == RBP && operand->index == NO_REGISTER &&
	       (int64_t)operand->number < 0 &&
	       lifter->forms.items[lifter->machine->general[RBP]].base == log->terms.items[0];
}

struct access lift_access_of(struct lifter *lifter, const struct operand *operand,
			     unsigned int offset, unsigned int size)
{
	bool has_registers = operand->reg != NO_REGISTER || operand->index != NO_REGISTER;
	bool is_apart = (has_registers || operand->segment) && !operand->is_address32 &&
			operand->number + MAX_SPLIT_STORE ==
				(u64)(int32_t)(operand->number + MAX_SPLIT_STORE) &&
			operand->number == (u64)(int32_t)operand->number;
	struct access access;

	if (lifter->addressed != operand) {
		u32 sum = is_apart ? sum_registers(lifter, operand) : lift_address(lifter, operand);

		lifter->address = add_terms(lifter, segment_base(lifter, operand->segment), sum);
		lifter->addressed = operand;
	}
	access = lift_access_at(lifter, lifter->address,
				(int)(offset + (is_apart ? operand->number : 0)), size);
	if (!has_registers)
		access.form = FORM_STATIC;
	else if (is_in_old_frame(lifter, operand))
		access.form = FORM_STACK;
	access.is_bulk |= operand->bits > 64;
	return access;
}

static u32 add_access(struct lifter *lifter, struct access access)
{
	struct dataflow *flow = lifter->flow;
	struct term *address = term_at(lifter, access.address);
	u32 id = flow->accesses.count;

	if (address->op != TERM_CONSTANT) {
		access.next_use = address->uses;
		address->uses = id << USE_SHIFT | USE_ADDRESS;
	}
	if (access.form == FORM_POINTER && access.size)
		access.field = field_number(lifter, access.displacement, access.size);
	*array_extend(&flow->accesses) = access;
	twins_match(lifter, id);
	return id;
}

u32 lift_load(struct lifter *lifter, struct access access)
{
	access.kind = ACCESS_LOAD;
	access.value = lift_term(lifter, TERM_LOAD, 8 * access.size, 0,
				 lifter->flow->accesses.count);
	add_access(lifter, access);
	return access.value;
}

void lift_store(struct lifter *lifter, struct access access, u32 value)
{
	access.kind = ACCESS_STORE;
	access.value = value;
	add_access(lifter, access);
	if (lifter->history->is_kernel && value == lifter->machine->general[RSP])
		lift_interrupt_stack(lifter, &access);
}

void lift_range(struct lifter *lifter, u32 address, u32 length, u32 fill)
{
	struct access access = lift_access_at(lifter, address, 0, 0);

	access.address = lift_term(lifter, TERM_RANGE, 1, address, length);
	access.kind = ACCESS_RANGE;
	access.value = fill;
	access.is_bulk = true;
	add_access(lifter, access);
}

void lift_barrier(struct lifter *lifter, enum access_kind kind)
{
	u32 id = add_access(lifter, (struct access){ lifter->position, .kind = kind });

	if (kind >= ACCESS_UNMAP)
		lifter->flow->last_unmapping = id;
	if (kind >= ACCESS_PROTECT)
		lifter->flow->last_protection = id;
}

static u32 *mask_register(struct lifter *lifter, unsigned int number)
{
	u32 *mask = &lifter->machine->masks[number % NR_MASKS];

	if (!*mask)
		*mask = lift_unknown(lifter);
	return mask;
}

u32 lift_read(struct lifter *lifter, const struct operand *operand)
{
	switch (operand->type) {
	case OPERAND_GENERAL:
		return operand->shift ?
			       lift_extract(lifter, 8, lifter->machine->general[operand->reg], 8) :
			       lifter->machine->general[operand->reg];
	case OPERAND_MASK:
		return *mask_register(lifter, operand->reg);
	case OPERAND_MEMORY:
		return lift_load(lifter, lift_access_of(lifter, operand, 0, operand->bits / 8));
	case OPERAND_IMMEDIATE:
		return lift_constant(lifter, operand->number);
	default:
		return lift_unknown(lifter);
	}
}

void lift_write(struct lifter *lifter, const struct operand *operand, u32 term)
{
	if (operand->type == OPERAND_MEMORY) {
		lift_store(lifter, lift_access_of(lifter, operand, 0, operand->bits / 8), term);
	} else if (operand->type == OPERAND_MASK) {
		lifter->machine->masks[operand->reg % NR_MASKS] = term;
	} else if (operand->type == OPERAND_GENERAL) {
		if (operand->bits < 32)
			term = lift_detailed(lifter, TERM_INSERT, operand->bits,
					     lifter->machine->general[operand->reg], term,
					     operand->shift);
		else if (operand->bits == 32 &&
			 (!is_new(lifter, term) || term_mask(term_at(lifter, term)) > UINT32_MAX))
			term = lift_extract(lifter, 32, term, 0);
		lift_set(lifter, operand->reg, term);
	}
}

/* The loader makes room for XSAVE by subtracting its true size from the stack pointer. */
static void store_area(struct lifter *lifter, struct access access, unsigned int size)
{
	const struct term *base = term_at(lifter, access.address);
	bool has_room = size == XSAVE_SIZE && base->op == TERM_SUBTRACT &&
			access.form == FORM_STACK;
	u32 length = has_room ? lift_plus(lifter, base->inputs[1], -access.displacement) :
				lift_constant(lifter, size);

	lift_range(lifter, lift_plus(lifter, access.address, access.displacement), length, 0);
	if (size == XSAVE_SIZE)
		lift_barrier(lifter, ACCESS_KERNEL);
}

static void store_opaque(struct lifter *lifter, const struct operand *operand, const u32 *inputs)
{
	const struct operation *operation = lifter->operation;
	unsigned int size = operand->bits / 8;

	if (operand->is_scattered || !size || operation->repeats) {
		lift_barrier(lifter, ACCESS_ANYWHERE);
	} else if (size > MAX_SPLIT_STORE) {
		store_area(lifter, lift_access_of(lifter, operand, 0, 0), size);
	} else {
		for (unsigned int at = 0; at < size; at += 8)
			lift_store(lifter,
				   lift_access_of(lifter, operand, at, min_u64(size - at, 8)),
				   lift_term(lifter, TERM_OPAQUE, 64, inputs[0], inputs[1]));
	}
}

static bool is_plain_load(const struct operation *operation, const struct operand *operand)
{
	return operand->type == OPERAND_MEMORY && !operand->is_scattered && !operation->mask &&
	       !operation->repeats && operand->bits >= 8 && operand->bits <= 64;
}

void lift_opaque(struct lifter *lifter)
{
	const struct operation *operation = lifter->operation;
	const struct operand *end = operation->operands + operation->count, *operand;
	struct machine *machine = lifter->machine;
	u32 inputs[2] = {};
	size_t count = 0;

	for (operand = operation->operands; operand < end && count < 2; operand++)
		if (operand->reads &&
		    (operand->type == OPERAND_GENERAL || is_plain_load(operation, operand)))
			inputs[count++] = lift_read(lifter, operand);
	/* An address is formed from the registers as they were before. */
	for (operand = operation->operands; operand < end; operand++)
		if (operand->writes && operand->type == OPERAND_MEMORY)
			store_opaque(lifter, operand, inputs);
	for (operand = operation->operands; operand < end; operand++) {
		u32 result;

		if (operand->writes && operand->type == OPERAND_VECTOR)
			memset(machine->lanes[operand->reg % NR_VECTORS], 0,
			       sizeof(machine->lanes[0]));
		if (!operand->writes ||
		    (operand->type != OPERAND_GENERAL && operand->type != OPERAND_MASK))
			continue;
		result = lift_term(lifter, TERM_OPAQUE, 64, inputs[0], inputs[1]);
		if (operand->type == OPERAND_GENERAL &&
		    (operand->is_conditional || operand->is_hidden))
			lift_set(lifter, operand->reg, result);
		else
			lift_write(lifter, operand, result);
	}
	if (operation->changes_flags)
		machine->flags.source = FLAGS_UNKNOWN;
	lifter->flow->unmodelled++;
}

bool lift_next_address(const struct lifter *lifter, u64 *address)
{
	u32 next = history_next(lifter->history, lifter->position);

	if (next == NO_POSITION || history_kind(lifter->history, next) > STEP_STOP)
		return false;
	*address = history_site(lifter->history, next)->address;
	return true;
}

static void lift_step(struct lifter *lifter, u32 position)
{
	enum step_kind kind = history_kind(lifter->history, position);

	lifter->position = position;
	lifter->first_term = lifter->flow->terms.count;
	lifter->site = history_site(lifter->history, position);
	lifter->operation = &lifter->site->operation;
	lifter->addressed = NULL;
	if (kind != STEP_INSTRUCTION)
		lift_event(lifter, kind);
	else if (!lift_integer(lifter) && !lift_control(lifter) && !lift_vector(lifter) &&
		 !lift_string(lifter) && !lift_system(lifter))
		lift_opaque(lifter);
}

static void lift_anchor(struct lifter *lifter, const struct anchor *anchor)
{
	const struct thread_state *state = &anchor->state;

	for (int reg = 0; reg < NR_GENERAL; reg++)
		if (!(state->unknown >> reg & 1))
			lift_fact(lifter, lifter->machine->general[reg], state->registers[reg]);
	if (state->fs_base && state->cpu < 0)
		lift_fact(lifter, segment_base(lifter, SEGMENT_FS), state->fs_base);
}

static void lift_chunks(struct lifter *lifter)
{
	const struct history *history = lifter->history;
	const struct anchor *anchor = history->anchors.items;
	size_t anchors_left = history->anchors.count;

	array_for_each(chunk, &history->chunks) {
		lifter->thread = chunk->thread;
		lifter->machine = &lifter->machines[chunk->thread];
		lifter->is_contended = chunk->is_contended || chunk_is_unseen(history, chunk);
		if (chunk->previous == NO_POSITION) {
			lifter->position = chunk->first;
			lifter->first_term = lifter->flow->terms.count;
			lift_forget_registers(lifter);
		}
		for (u32 at = chunk->first, end = chunk_end(history, chunk); at < end; at++) {
			lift_step(lifter, at);
			for (; anchors_left && anchor->position == at; anchors_left--)
				lift_anchor(lifter, anchor++);
		}
	}
}

void dataflow_make(struct dataflow *flow, const struct history *history)
{
	struct lifter lifter = { flow, history,
				 xzalloc(history->threads.count * sizeof(struct machine)),
				 .twins = twins_create(history->steps.count) };

	*flow = (struct dataflow){ history };
	flow->registers = xzalloc(history->threads.count * sizeof(*flow->registers));
	/* Term 0, which stands for a missing input, is a constant so that it gets no uses. */
	array_push(&flow->terms)->known = UINT64_MAX;
	array_push(&lifter.forms);
	array_push(&flow->accesses)->kind = ACCESS_KERNEL;
	lift_chunks(&lifter);
	twins_destroy(lifter.twins);
	table_release(&lifter.constants, NULL);
	table_release(&lifter.fields, NULL);
	table_release(&lifter.left_tasks, NULL);
	free(lifter.forms.items);
	free(lifter.machines);
}
