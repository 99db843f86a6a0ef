// SPDX-License-Identifier: GPL-2.0
#include "base/message.h"
#include "base/progress.h"
#include "cause/cause.h"
#include "gdb/replay.h"

/* The values of so many steps are recovered in about the time that gdb takes to start. */
#define FIRST_LENGTH (UINT32_C(128) << 10)
#define GROWTH 4

/* Values are poor just after the history's start, so it is kept at least this far ahead. */
#define MARGIN 2048

static void number_threads(struct replay *replay)
{
	const struct history *history = replay_history(replay);
	struct table numbers = {};

	array_for_each(thread, &history->threads)
		table_put(&numbers, (uintptr_t)thread->stream, thread);
	array_for_each(thread, &replay->threads) {
		const struct history_thread *found = table_get(&numbers, (uintptr_t)thread->stream);

		thread->number = found ? found - history->threads.items : NO_POSITION;
	}
	table_release(&numbers, NULL);
}

static void list_threads(struct replay *replay)
{
	const struct recording *recording = replay->recording;
	const struct stream *first = replay->end.stream;
	struct set listed = {};

	*array_push(&replay->threads) =
		(struct replay_thread){ first, recording_thread(recording, first) };
	array_for_each(stream, &recording->streams)
		if (*stream != first && streams_share_memory(first, *stream))
			*array_push(&replay->threads) = (struct replay_thread){
				*stream, recording_thread(recording, *stream)
			};
	array_for_each(thread, &replay->threads)
		set_add(&listed, (uintptr_t)thread->saved);
	array_for_each(saved, &recording->threads)
		if (!set_has(&listed, (uintptr_t)saved) &&
		    (saved->cpu >= 0) == stream_is_cpu(first))
			*array_push(&replay->threads) = (struct replay_thread){ NULL, saved };
	set_release(&listed);
}

/* The past is entered at the first fault, if there was one, and not in what handled that. */
static void find_end(struct replay *replay)
{
	struct recording *recording = replay->recording;
	struct report report;

	report_make(&report, recording, &(struct report_options){ .only_first = true });
	if (!cause_find_end(&report, &replay->end, &replay->fault))
		replay->end = (struct history_end){
			report.streams.count && report.streams.items[0].stream->trace.size ?
				report.streams.items[0].stream :
				NULL
		};
	report_release(&report);
	array_for_each(stream, &recording->streams)
		if (!replay->end.stream && (*stream)->trace.size)
			replay->end.stream = *stream;
}

bool replay_open(struct replay *replay, struct recording *recording)
{
	*replay = (struct replay){ recording, .length = FIRST_LENGTH, .barrier = NO_POSITION };
	find_end(replay);
	if (replay->end.stream)
		replay->values = values_load(recording, &replay->end, replay->length);
	if (!replay->end.stream || !replay->values) {
		complain(
			"%s: it has no trace of 64-bit code to go back over; 'ptconvert report' says what it has",
			recording->name);
		return false;
	}
	list_threads(replay);
	number_threads(replay);
	replay->position = replay_history(replay)->steps.count;
	return true;
}

void replay_close(struct replay *replay)
{
	values_destroy(replay->values);
	free(replay->threads.items);
}

u32 replay_extend(struct replay *replay)
{
	u32 count = replay_history(replay)->steps.count, added = 0;

	while (!added && !replay_history(replay)->is_whole && replay->length < MAX_HISTORY) {
		replay->length = min_u64((u64)replay->length * GROWTH, MAX_HISTORY);
		progress_begin("decoding", 0);
		/* The longer history ends in the same steps, and two would not fit in memory. */
		values_destroy(replay->values);
		replay->values = must(values_load(replay->recording, &replay->end, replay->length));
		added = replay_history(replay)->steps.count -
			min_u64(count, replay_history(replay)->steps.count);
		number_threads(replay);
		progress_clear();
	}
	replay->position = min_u64(replay->position + added, replay_history(replay)->steps.count);
	return added;
}

struct values *replay_values(struct replay *replay)
{
	if (replay->position < MARGIN)
		replay_extend(replay);
	if (!replay->values->is_solved) {
		progress_begin("recovering values", 0);
		values_solve(replay->values);
		progress_clear();
	}
	return replay->values;
}

u32 replay_next_step(const struct replay *replay, const struct replay_thread *thread)
{
	const struct history *history = replay_history(replay);
	const struct history_thread *own =
		&history->threads.items[thread->number == NO_POSITION ? 0 : thread->number];
	const struct chunk *chunk;

	if (thread->number == NO_POSITION || replay->position > own->last)
		return NO_POSITION;
	for (chunk = history_chunk(history, max_u64(replay->position, own->first));
	     chunk->thread != thread->number; chunk++)
		;
	return max_u64(chunk->first, replay->position);
}

const char *replay_thread_state(const struct replay *replay, const struct replay_thread *thread)
{
	const struct history *history = replay_history(replay);
	u32 next = replay_next_step(replay, thread);

	if (!thread->stream || !thread->stream->trace.size)
		return "not recorded";
	if (next == NO_POSITION)
		return stream_has_exited(thread->stream) ? "exited" : NULL;
	if (next > replay->position && next == history->threads.items[thread->number].first &&
	    history->threads.items[thread->number].is_whole)
		return "its trace begins later";
	return history_kind(history, next) == STEP_GAP	 ? "in a gap" :
	       history_kind(history, next) == STEP_ENTRY ? "in user mode" :
							   NULL;
}

static struct value certain(u64 number)
{
	return (struct value){ number, CONFIDENCE_CERTAIN };
}

/* A thread that takes no more steps is as its last one left it, or as the dump has it. */
static struct value final_register(struct replay *replay, const struct replay_thread *thread,
				   unsigned int reg)
{
	const struct history *history = replay_history(replay);
	bool is_as_saved =
		thread->saved && thread != replay->threads.items &&
		(replay_is_at_end(replay) ||
		 (thread->stream && thread->stream->trace.size && !history->has_aftermath));
	u32 last = thread->number == NO_POSITION ? NO_POSITION :
						   history->threads.items[thread->number].last;

	if (is_as_saved)
		return certain(reg == NR_GENERAL ? thread->saved->ip :
						   thread->saved->registers[reg]);
	if (last == NO_POSITION)
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	if (reg == NR_GENERAL)
		return certain(history_site(history, last)->address);
	return history_kind(history, last) == STEP_INSTRUCTION ?
		       values_register(replay->values, last, reg) :
		       values_result(replay->values, last,
				     &(struct operand){ .reg = reg, .bits = 64 });
}

struct value replay_register(struct replay *replay, const struct replay_thread *thread,
			     unsigned int reg)
{
	const struct history *history = &replay_values(replay)->history;
	u32 next = replay_next_step(replay, thread);

	if (next == NO_POSITION || (next == history->threads.items[thread->number].last &&
				    history_kind(history, next) == STEP_STOP))
		return final_register(replay, thread, reg);
	if (reg == NR_GENERAL)
		return certain(history_site(history, next)->address);
	if (replay_thread_state(replay, thread))
		return (struct value){ 0, CONFIDENCE_UNKNOWN };
	/* These steps have the handler's address. */
	if (history_kind(history, next) == STEP_SIGNAL ||
	    history_kind(history, next) == STEP_INTERRUPT)
		return values_result(replay->values, next,
				     &(struct operand){ .reg = reg, .bits = 64 });
	return values_register(replay->values, next, reg);
}

struct value replay_byte(struct replay *replay, u64 address)
{
	struct values *values = replay_values(replay);
	struct memory *memory = replay->recording->memory;
	struct final_word word;
	u8 byte;

	/* A kernel's code is seldom patched, and gdb cannot take it from files that lack that. */
	if (memory && is_kernel_address(address) &&
	    layout_is_code(&values->solver.layout, address) &&
	    memory_read_code(memory, address, &byte, 1))
		return (struct value){ byte, CONFIDENCE_LIKELY };
	if (!replay_is_at_end(replay))
		return values_memory(values, replay->position, address, 1);
	if (memory && !values_problem(replay->recording) && memory_read(memory, address, &byte, 1))
		return certain(byte);
	word = layout_word(&values->solver.layout, address & ~7ULL);
	return word.has_value ? certain(word.value >> 8 * (address % 8) & 0xff) :
				values_memory(values, replay->position - 1, address, 1);
}
