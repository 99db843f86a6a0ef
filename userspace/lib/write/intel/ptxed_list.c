// SPDX-License-Identifier: GPL-2.0
/* Each instruction gets a line, and events and errors get lines in brackets. */
#include "decode/disasm.h"
#include "decode/instruction.h"
#include "pt/packet_walk.h"
#include "pt/packets.h"
#include "write/intel/ptdump_text.h"
#include "write/intel/ptxed_events.h"
#include "write/intel/ptxed_list.h"
#include "write/intel/ptxed_stepper.h"

#define CODE_MISMATCH "the trace does not fit the code; check that this is the code that ran"

/* Lines are cached: disassembly costs far more than decoding, and a trace is mostly loops. */
#define CACHED_LINES 16384

/*
 * Execution comes back to an address only by using up trace, of which one packet has at most 47
 * bits.  Many more visits at one offset mean that the decoder is caught in a loop such as "1:
 * jmp 1b", in code that is not what ran.
 */
#define MAX_VISITS 128

struct line {
	u64 address;
	int section;
	int bits;
	u8 bytes[pt_max_insn_size];
	struct instruction instruction; /* its length is 0 if the bytes are no instruction */
	char text[DISASM_TEXT_SIZE];
};

/* Brent's cycle detection: count the visits to one address, and pick another ever less often. */
struct loop_detector {
	u64 offset;
	u64 steps;
	u64 address;
	u64 visits;
};

struct listing {
	const struct ptxed_style *style;
	struct ptxed_image *code;
	struct recording *recording;
	FILE *file;
	struct stepper stepper;
	struct line *lines;
	struct loop_detector loop;
	struct pt_block block; /* the latest block */
	u64 offset; /* in the trace, at which that block began */
	u64 tsc; /* of the latest event */
	u64 instructions;
	u64 blocks;
};

static bool is_stuck(struct listing *listing, u64 address)
{
	struct loop_detector *loop = &listing->loop;

	if (loop->offset != listing->offset)
		*loop = (struct loop_detector){ listing->offset };
	if (address == loop->address)
		return ++loop->visits > MAX_VISITS;
	loop->steps++;
	if (!(loop->steps & (loop->steps - 1))) {
		loop->address = address;
		loop->visits = 0;
	}
	return false;
}

static void mark_error(struct listing *listing, u64 address, const char *what, const char *why,
		       const char *advice)
{
	fprintf(listing->file, "[%" PRIx64 ", %" PRIx64 ": %s: %s]\n",
		stepper_offset(&listing->stepper), address, what, why);
	recording_miss(listing->recording, "%s", advice);
}

/* Returns the line for the instruction at @address, which is in the latest block. */
static const struct line *find_line(struct listing *listing, u64 address)
{
	struct line *line = &listing->lines[address % CACHED_LINES];
	const struct pt_block *block = &listing->block;
	int bits = mode_bits(block->mode);
	bool is_known = line->instruction.length && line->address == address &&
			line->section == block->isid && line->bits == bits;
	u8 buffer[pt_max_insn_size] = {};
	struct bytes bytes = { buffer };

	if (is_known && block->isid > 0)
		return line;
	if (block->truncated && address == block->end_ip)
		bytes = (struct bytes){ block->raw, min_u64(block->size, sizeof(block->raw)) };
	else
		bytes.size = ptxed_image_read(listing->code, block->isid, address, buffer,
					      sizeof(buffer));
	/*
	 * A dump's code changes over time, so its cached line holds only if the bytes still
	 * match.
	 */
	if (is_known && bytes.size >= line->instruction.length &&
	    !memcmp(line->bytes, bytes.data, line->instruction.length))
		return line;

	*line = (struct line){ address, block->isid, bits };
	memcpy(line->bytes, bytes.data, bytes.size);
	line->instruction = instruction_decode(bytes, address, bits);
	(listing->style->att ? disassemble_att : disassemble)(bytes, address, bits, line->text,
							      sizeof(line->text));
	return line;
}

/* Format @value by hand, since printf() would take most of the time.  Returns the end. */
static char *put_hex(char *to, u64 value, int digits)
{
	while (digits--)
		*to++ = "0123456789abcdef"[value >> 4 * digits & 0xf];
	return to;
}

static void print_line(const struct listing *listing, const struct line *line)
{
	const struct ptxed_style *style = listing->style;
	char buffer[128 + DISASM_TEXT_SIZE], *end = buffer;

	if (style->offset)
		end = stpcpy(put_hex(end, listing->offset, 16), "  ");
	if (style->time)
		end = stpcpy(put_hex(end, listing->tsc, 16), "  ");
	if (listing->block.speculative)
		end = stpcpy(end, "? ");
	end = put_hex(end, line->address, 16);

	for (size_t i = 0; style->raw_insn && !style->no_inst && i < pt_max_insn_size; i++)
		end = i < line->instruction.length ? put_hex(stpcpy(end, " "), line->bytes[i], 2) :
						     stpcpy(end, "   ");
	if (!style->no_inst)
		end = stpcpy(stpcpy(end, "  "), line->text);
	*end++ = '\n';
	fwrite_unlocked(buffer, 1, end - buffer, listing->file);
}

static enum pt_insn_class class_of(const struct instruction *instruction)
{
	static const enum pt_insn_class classes[] = {
		[BRANCH_NONE] = ptic_other,
		[BRANCH_CONDITIONAL] = ptic_cond_jump,
		[BRANCH_JUMP] = ptic_jump,
		[BRANCH_CALL] = ptic_call,
		[BRANCH_RETURN] = ptic_return,
		[BRANCH_FAR_CALL] = ptic_far_call,
		[BRANCH_FAR_RETURN] = ptic_far_return,
	};

	if (instruction->branch == BRANCH_JUMP && instruction->is_far)
		return ptic_far_jump;
	return classes[instruction->branch];
}

/* For --check: libipt and our decoder each classify a block's last instruction. */
static void check_last(struct listing *listing, const struct line *line)
{
	enum pt_insn_class class = listing->block.iclass;

	if (class != ptic_error &&
	    (class == ptic_ptwrite ? ptic_other : class) != class_of(&line->instruction))
		mark_error(
			listing, line->address, "iclass error", line->text,
			"libipt and ptconvert differ on the kind of an instruction; try a newer libipt");
}

/* List a block.  libipt gives only its two ends, so the instructions between are found again. */
static int walk_block(struct listing *listing)
{
	const struct pt_block *block = &listing->block;
	const struct line *line = NULL;

	for (size_t i = 0; i < block->ninsn; i++) {
		line = find_line(listing, line ? line->instruction.next : block->ip);
		if (is_stuck(listing, line->address))
			return -pte_bad_query;
		if (!listing->style->quiet)
			print_line(listing, line);
		if (!line->instruction.length)
			break;
	}
	if (line && line->address != block->end_ip)
		mark_error(
			listing, line->address, "reconstruct error", pt_errstr(pte_nosync),
			"a block could not be followed to its end; give --insn-decoder to see it all");
	else if (line && listing->style->check)
		check_last(listing, line);
	return 0;
}

static bool wants_statistics(const struct ptxed_style *style)
{
	return style->stat || style->stat_insn || style->stat_blocks;
}

static int next_block(struct listing *listing)
{
	const struct ptxed_style *style = listing->style;
	int status;
	u64 tsc;

	listing->offset = stepper_offset(&listing->stepper);
	status = stepper_next(&listing->stepper, &listing->block);
	if (status < 0 && !listing->block.ninsn)
		return status;

	listing->instructions += listing->block.ninsn;
	listing->blocks += !style->insn_decoder;
	if (style->show_blocks && !style->insn_decoder && !style->quiet)
		fprintf(listing->file,
			wants_statistics(style) ? "[block %" PRIx64 "]\n" : "[block]\n",
			listing->blocks);
	if (style->quiet && !style->check ? is_stuck(listing, listing->block.ip) :
					    walk_block(listing) < 0)
		return -pte_bad_query;

	/* With an event pending, the decoder's time is that event's, and so too late for now. */
	if (listing->code->dump.position.image && status >= 0 && !(status & pts_event_pending) &&
	    stepper_tsc(&listing->stepper, &tsc))
		position_advance(&listing->code->dump.position, tsc);
	return status;
}

static int next_event(struct listing *listing)
{
	const struct ptxed_style *style = listing->style;
	u64 offset = stepper_offset(&listing->stepper);
	FILE *file = listing->file;
	struct pt_event event;
	int status = stepper_event(&listing->stepper, &event);

	if (status < 0)
		return status;
	listing->tsc = event.tsc;
	if (listing->code->dump.position.image)
		dump_code_update(&listing->code->dump, &event, stepper_offset(&listing->stepper));
	if (style->quiet || event.status_update)
		return status;

	fputc('[', file);
	if (style->offset)
		fprintf(file, "%016" PRIx64 "  ", offset);
	if (style->event_time && event.has_tsc)
		fprintf(file, "%016" PRIx64 "  ", event.tsc);
	ptxed_event_describe(&event, file);
	if (style->event_ip)
		ptxed_event_print_addresses(&event, file);
	fputs("]\n", file);
	return status;
}

static bool is_over(int status)
{
	return (status & pts_eos) && !(status & pts_event_pending);
}

/* List until libipt fails, and return its error; -pte_eos at the end of the trace. */
static int run(struct listing *listing, int status)
{
	while (status >= 0 && !is_over(status) && !ferror_unlocked(listing->file))
		status = status & pts_event_pending ? next_event(listing) : next_block(listing);
	if (status < 0)
		return status;
	if (!(status & pts_ip_suppressed) && !listing->style->quiet)
		fputs("[end of trace]\n", listing->file);
	return -pte_eos;
}

static void mark_failure(struct listing *listing, const char *what, enum pt_error_code error)
{
	const char *advice = error == pte_nomap ? ptxed_image_problem(listing->code) :
						  CODE_MISMATCH;
	const struct pt_block *block = &listing->block;
	u64 address = block->ninsn ? block->end_ip : block->ip;

	/* These two errors are about the instruction after the block. */
	if (block->ninsn && !listing->style->insn_decoder &&
	    (error == pte_nomap || error == pte_bad_insn))
		address = find_line(listing, address)->instruction.next;
	if (error == pte_bad_opc || error == pte_bad_packet || error == pte_bad_context)
		advice = DAMAGED_TRACE;
	mark_error(listing, address, what, pt_errstr(error), advice);
}

static void print_statistics(const struct listing *listing)
{
	const struct ptxed_style *style = listing->style;
	bool all = style->stat && !style->stat_insn && !style->stat_blocks;

	if (style->stat_insn || all)
		fprintf(listing->file, "insn: %" PRIu64 ".\n", listing->instructions);
	if (style->stat_blocks || (all && !style->insn_decoder))
		fprintf(listing->file, "blocks:\t%" PRIu64 ".\n", listing->blocks);
}

static void open_stepper(struct listing *listing, struct pt_config config)
{
	const struct ptxed_style *style = listing->style;

	if (style->insn_decoder) {
		config.flags.variant.insn.enable_tick_events = style->event_tick;
	} else {
		config.flags.variant.block.enable_tick_events = style->event_tick;
		config.flags.variant.block.end_on_call = style->end_on_call;
		config.flags.variant.block.end_on_jump = style->end_on_jump;
	}
	stepper_open(&listing->stepper, &config, listing->code->image, !style->insn_decoder);
}

void ptxed_list(const struct pt_config *config, struct ptxed_image *code,
		const struct ptxed_style *style, struct recording *recording, FILE *file)
{
	struct listing listing = { style, code, recording, file };
	/* Each round should pass a PSB, so more rounds would mean that the decoder is stuck. */
	size_t rounds = trace_of(config).size / PSB_SIZE + 1;
	int status = 0;

	listing.lines = xzalloc(CACHED_LINES * sizeof(*listing.lines));
	open_stepper(&listing, *config);
	while (rounds-- && status != -pte_eos) {
		const char *what = "sync error";

		listing.block = (struct pt_block){};
		listing.loop = (struct loop_detector){};
		status = stepper_sync(&listing.stepper);
		if (status >= 0) {
			what = "error";
			status = run(&listing, status);
		}
		if (status != -pte_eos)
			mark_failure(&listing, what, pt_errcode(status));
	}
	print_statistics(&listing);
	stepper_close(&listing.stepper);
	free(listing.lines);
}
