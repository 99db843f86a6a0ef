// SPDX-License-Identifier: GPL-2.0
/*
 * From the decoder's blocks to a strand's steps.  The trace does not say why tracing paused,
 * so that is told here from where it stopped and where it went on.
 */
#include "base/set.h"
#include "pt/config.h"
#include "values/strand.h"

/* A chunk lasts at least this many TSC ticks, which is also the slack on its bounds. */
#define SLACK 4096

#define SYSCALL_SIZE 2
#define MAX_SILENT_LOOP 1024

static const char *const UNTRACED = "it ran code that was not traced";
static const char *const SILENT_LOOP = "it ran a loop whose rounds the trace does not count";
static const char *const NOT_64_BIT = "it ran code that is not 64-bit";

enum pause {
	RUNNING,
	INTERRUPTED,
	IN_SYSTEM_CALL,
	IN_USER_MODE,
	LOST,
};

/* A site, among the others that its address has had. */
struct known_site {
	struct site site;
	u32 number;
	struct known_site *older;
};

struct expander {
	struct strand *strand;
	struct table *sites;
	ARRAY(u32) starts; /* by a block's serial: where @numbers has its sites, plus 1 */
	ARRAY(u32) numbers;
	u64 from_tsc;
	u64 period; /* between MTC packets, in ticks; 0 if there are none */
	u64 tsc;
	int tid;
	enum pause pause;
	u64 paused_tsc;
	u64 branch_tsc; /* of the last packet that showed where it was */
	const char *problem; /* with LOST, as is the next */
	bool is_loss;
	const struct site *last; /* of the last step */
	const struct block *reached; /* where execution is, if the last step was FLOW_REACHED */
	u64 next; /* where it goes on, unless the last instruction branched; else 0 */
};

static u32 find_site(struct expander *expander, const struct block *block, u64 address, u8 length)
{
	struct known_site *first = table_get(expander->sites, address), *known;
	struct history *history = expander->strand->history;
	struct bytes code = { length ? block->code + (address - block->address) : NULL, length };

	for (known = first; known; known = known->older)
		if (known->site.length == length &&
		    (!length || (!memcmp(known->site.code, code.data, length) &&
				 known->site.function.binary == block->function->binary)))
			return known->number;
	known = xzalloc(sizeof(*known));
	known->older = first;
	known->number = history->sites.count;
	known->site.address = address;
	known->site.length = length;
	if (block && block->function)
		known->site.function = *block->function;
	if (length) {
		memcpy(known->site.code, code.data, length);
		known->site.branch = instruction_decode(code, address, 64).branch;
		operation_decode(&known->site.operation, code, address);
	}
	table_put(expander->sites, address, known);
	*array_push(&history->sites) = &known->site;
	return known->number;
}

static u32 first_site(struct expander *expander, const struct block *block)
{
	return find_site(expander, block, block->address,
			 block->count && block->bits == 64 ? block->sizes[0] : 0);
}

static const u32 *sites_of(struct expander *expander, const struct block *block)
{
	u64 address = block->address;

	while (expander->starts.count <= block->serial)
		array_push(&expander->starts);
	if (!expander->starts.items[block->serial]) {
		expander->starts.items[block->serial] = expander->numbers.count + 1;
		for (int i = 0; i < block->count; address += block->sizes[i++]) {
			u32 number = find_site(expander, block, address, block->sizes[i]);

			*array_push(&expander->numbers) = number;
		}
	}
	return expander->numbers.items + expander->starts.items[block->serial] - 1;
}

/* Make sure that the last chunk is one for the present time. */
static void keep_time(struct expander *expander, bool was_paused)
{
	struct strand *strand = expander->strand;
	struct chunk *last = strand->chunks.count ?
				     &strand->chunks.items[strand->chunks.count - 1] :
				     NULL;
	u64 tsc = expander->tsc, earliest = tsc;

	/* Without MTC packets, a step is known only to come before the next timestamp. */
	if (last && !expander->period)
		last->latest = tsc + SLACK;
	if (last && last->tid == expander->tid &&
	    (tsc - last->tsc < SLACK || last->first == strand->steps.count)) {
		last->latest = tsc + expander->period + SLACK;
		return;
	}
	/* A block takes the time of the branch that ends it, and may have begun earlier. */
	if (last && !was_paused)
		earliest = last->tsc;
	*array_push(&strand->chunks) = (struct chunk){
		.first = strand->steps.count,
		.tsc = tsc,
		.earliest = earliest - min_u64(earliest, SLACK),
		.latest = tsc + expander->period + SLACK,
		.tid = expander->tid,
	};
}

static void add_step(struct expander *expander, enum step_kind kind, u32 site)
{
	struct strand *strand = expander->strand;

	if (kind == STEP_GAP)
		*array_push(&strand->gaps) = (struct gap_reason){ strand->steps.count,
								  expander->problem,
								  expander->is_loss };
	*array_push(&strand->steps) = (struct step){ site, kind };
	expander->last = strand->history->sites.items[site];
}

static void lose(struct expander *expander, const char *problem)
{
	if (expander->pause == LOST)
		return;
	if (expander->pause == RUNNING)
		expander->paused_tsc = expander->tsc;
	expander->pause = LOST;
	expander->problem = problem;
	expander->is_loss = false;
}

static bool is_function_entry(const struct site *site)
{
	return site->function.start == site->address && !is_kernel_address(site->address);
}

/* Add the steps that explain how a thread that was paused came to @site. */
static void go_on(struct expander *expander, u32 number)
{
	struct strand *strand = expander->strand;
	const struct site *site = strand->history->sites.items[number];
	struct tsc_span paused = { expander->paused_tsc, expander->tsc };
	bool in_call = expander->pause == IN_SYSTEM_CALL;
	bool is_back = site->address == expander->next ||
		       (in_call && site->address == expander->next - SYSCALL_SIZE);

	if (in_call) {
		*array_push(&strand->in_kernel) = paused;
		add_step(expander, STEP_RESUME, number);
	}
	if (expander->pause == IN_USER_MODE) {
		add_step(expander, STEP_ENTRY, number);
	} else if (expander->pause != LOST && (is_back || (in_call && !is_function_entry(site)))) {
		/* A system call may return elsewhere, as rt_sigreturn does. */
		if (!in_call)
			add_step(expander, STEP_RESUME, number);
	} else if (expander->pause != LOST && is_function_entry(site)) {
		add_step(expander, STEP_SIGNAL, number);
	} else if (strand->steps.count) {
		lose(expander, UNTRACED);
		*array_push(&strand->unseen) = paused;
		add_step(expander, STEP_GAP, number);
	}
	expander->pause = RUNNING;
	expander->branch_tsc = expander->tsc;
}

/* Execution has come to the site @number. */
static void arrive(struct expander *expander, u32 number)
{
	u64 address = expander->strand->history->sites.items[number]->address;

	/* A transaction's abort, for one, takes it where no instruction leads. */
	if (expander->pause == RUNNING && expander->next && expander->next != address)
		lose(expander, UNTRACED);
	keep_time(expander, expander->pause != RUNNING);
	if (expander->pause != RUNNING)
		go_on(expander, number);
	expander->next = address;
}

static void take_block(struct expander *expander, const struct block *block, u64 count)
{
	const u32 *sites;

	if (block->bits != 64) {
		lose(expander, NOT_64_BIT);
		return;
	}
	expander->strand->history->has_presumed |= block->is_presumed ||
						   expander->strand->stream->code_in_doubt;
	sites = sites_of(expander, block);
	arrive(expander, sites[0]);
	for (u64 i = 0; i < count; i++)
		add_step(expander, STEP_INSTRUCTION, sites[i]);
	if (block_needs_packet(block) && count == block->count)
		expander->branch_tsc = expander->tsc;
	expander->next = expander->last->branch ? 0 :
						  expander->last->address + expander->last->length;
}

/* If the code at @start comes back there with no packet, add each address on the way to @loop. */
static bool find_silent_loop(const struct expander *expander, u64 start, struct set *loop)
{
	u64 address = start;

	for (int i = 0; i < MAX_SILENT_LOOP && set_add(loop, address); i++) {
		const struct known_site *known = table_get(expander->sites, address);
		u8 code[MAX_INSTRUCTION_SIZE];
		struct bytes bytes = { code };
		struct instruction instruction;

		if (known && known->site.length)
			bytes = (struct bytes){ known->site.code, known->site.length };
		else
			bytes.size = image_read(expander->strand->image, address, code,
						sizeof(code));
		instruction = instruction_decode(bytes, address, 64);
		if (!instruction.length || instruction.branch == BRANCH_CONDITIONAL ||
		    (instruction.branch && !instruction.is_direct))
			return false;
		address = instruction.next;
	}
	return address == start;
}

/* The trace does not count the rounds of such a loop, so a gap stands for all but the last. */
static void mark_silent_loop(struct expander *expander, u64 address)
{
	struct strand *strand = expander->strand;
	u32 at = strand->steps.count, site;
	struct set loop = {};

	if (find_silent_loop(expander, address, &loop)) {
		while (at && strand->steps.items[at - 1].kind == STEP_INSTRUCTION &&
		       set_has(&loop,
			       strand->history->sites.items[strand->steps.items[at - 1].site]
				       ->address))
			at--;
		site = at < strand->steps.count ? strand->steps.items[at].site :
						  find_site(expander, NULL, address, 0);
		*array_push(&strand->gaps) = (struct gap_reason){ at, SILENT_LOOP };
		array_push(&strand->steps);
		memmove(&strand->steps.items[at + 1], &strand->steps.items[at],
			(strand->steps.count - 1 - at) * sizeof(struct step));
		strand->steps.items[at] = (struct step){ site, STEP_GAP };
		*array_push(&strand->unseen) = (struct tsc_span){ expander->branch_tsc,
								  expander->tsc };
	}
	set_release(&loop);
}

static void add_stop(struct expander *expander, const struct block *block)
{
	u32 site = first_site(expander, block);

	arrive(expander, site);
	mark_silent_loop(expander, block->address);
	add_step(expander, STEP_STOP, site);
}

static void take_pause(struct expander *expander, const struct flow_step *step)
{
	const struct site *last = expander->last;
	bool is_user = last && !is_kernel_address(last->address);

	if (step->asynchronous && expander->reached) {
		add_stop(expander, expander->reached);
		expander->pause = INTERRUPTED;
	} else if (expander->pause != RUNNING || !last) {
		return;
	} else if (is_user && last->operation.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
		expander->pause = IN_SYSTEM_CALL;
		expander->next = last->address + last->length;
	} else if (!is_user && last->branch == BRANCH_FAR_RETURN) {
		expander->pause = IN_USER_MODE;
	} else {
		lose(expander, UNTRACED);
	}
	expander->paused_tsc = expander->tsc;
}

static void take_step(void *context, const struct flow_step *step)
{
	struct expander *expander = context;
	const struct stream *stream = expander->strand->stream;

	if (step->kind == FLOW_SAMPLE || step->tsc < expander->from_tsc)
		return;
	expander->tsc = max_u64(expander->tsc, step->tsc);
	/* A CPU whose kernel is not traced goes from task to task unseen. */
	if (step->tid != expander->tid && stream_is_cpu(stream) &&
	    !(stream->info.flags & PTSNAP_STREAM_KERNEL))
		lose(expander, UNTRACED);
	expander->tid = step->tid;

	if (step->kind == FLOW_BLOCK && step->count) {
		take_block(expander, step->block, step->count);
	} else if (step->kind == FLOW_PAUSED) {
		take_pause(expander, step);
	} else if (step->kind == FLOW_GAP) {
		lose(expander, step->problem);
		expander->is_loss |= step->is_loss;
	} else if (step->kind == FLOW_INTERRUPT && expander->reached) {
		add_stop(expander, expander->reached);
		add_step(expander, STEP_INTERRUPT, first_site(expander, step->block));
		expander->next = step->address;
	}
	expander->reached = step->kind == FLOW_REACHED ? step->block : NULL;
}

/* Anchor @state to the last step, if the thread is where @state says. */
static void add_anchor(struct expander *expander, const struct thread_state *state)
{
	struct strand *strand = expander->strand;
	bool in_call = expander->pause == IN_SYSTEM_CALL;

	if (state->is_32bit || !strand->steps.count ||
	    (!in_call && expander->pause != INTERRUPTED) ||
	    (state->ip != expander->next &&
	     !(in_call && state->ip == expander->next - SYSCALL_SIZE)))
		return;
	if (in_call) {
		u32 site = find_site(expander, NULL, state->ip, 0);

		strand->history->sites.items[site]->function = expander->last->function;
		add_step(expander, STEP_RESUME, site);
		add_step(expander, STEP_STOP, site);
		*array_push(&strand->in_kernel) = (struct tsc_span){ expander->paused_tsc,
								     UINT64_MAX };
		expander->pause = INTERRUPTED;
	}
	*array_push(&strand->anchors) = (struct anchor){ strand->steps.count - 1, *state };
}

/* A kept signal's trace ends at its fault, where the module saved the registers. */
static void anchor_kept(struct expander *expander, size_t begin, size_t end)
{
	const struct stream *stream = expander->strand->stream;

	array_for_each(kept, &stream->kept) {
		struct thread_state state = kept_state(kept);

		if (kept->info.reason == PTSNAP_KEPT_SIGNAL && kept->end > begin &&
		    kept->end <= end && kept->end < stream->latest_start)
			add_anchor(expander, &state);
	}
}

static void take_part(struct expander *expander, const struct strand_part *part, size_t begin)
{
	struct flow_batch most = part->batch, last = part->batch;
	bool ends_in_gap = most.steps.count &&
			   most.steps.items[most.steps.count - 1].kind == FLOW_GAP;

	most.steps.count -= ends_in_gap;
	flow_batch_expand(&most, take_step, expander);
	if (!ends_in_gap)
		return;
	anchor_kept(expander, begin, part->end);
	last.steps.items += most.steps.count;
	last.steps.count = 1;
	flow_batch_expand(&last, take_step, expander);
}

static u64 mtc_ticks(const struct recording *recording, const struct stream *stream)
{
	const struct ptsnap_machine *machine = &recording->machine;
	u64 crystal = UINT64_C(1) << ((stream->info.config & PT_CONFIG_MTC_PERIOD_BITS) >>
				      PT_CONFIG_MTC_PERIOD_SHIFT);

	if (!(stream->info.config & PT_CONFIG_MTC) || !machine->cpuid_15_eax)
		return 0;
	return crystal * machine->cpuid_15_ebx / machine->cpuid_15_eax;
}

void strand_expand(struct strand *strand, struct table *sites, u64 from_tsc,
		   const struct thread_state *last)
{
	struct expander expander = {
		strand,
		sites,
		.from_tsc = from_tsc,
		.period = mtc_ticks(strand->history->recording, strand->stream),
		.pause = LOST,
	};
	size_t begin = strand->start;

	for (size_t i = strand->parts.count; i--; begin = strand->parts.items[i].end)
		take_part(&expander, &strand->parts.items[i], begin);
	if (expander.reached) {
		add_stop(&expander, expander.reached);
		expander.pause = INTERRUPTED;
	}
	if (last)
		add_anchor(&expander, last);
	if (expander.pause == LOST && expander.problem)
		*array_push(&strand->unseen) = (struct tsc_span){ expander.paused_tsc, UINT64_MAX };
	if (strand->chunks.count && !expander.period)
		strand->chunks.items[strand->chunks.count - 1].latest = UINT64_MAX;
	free(expander.starts.items);
	free(expander.numbers.items);
}
