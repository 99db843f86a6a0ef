// SPDX-License-Identifier: GPL-2.0
/*
 * lldb cannot be given a processor's own trace.  It loses track of compressed returns after a
 * retpoline or longjmp(), and often lists an instruction twice at a PSB.  So the flow is encoded
 * anew, in the plainest packets: one PSB, and an address for every return.
 */
#include "decode/flow.h"
#include "pt/packets.h"
#include "write/lldb/lldb_trace.h"

#define PSBEND_PACKET "\x02\x23"

/* A TNT has a stop bit, up to six branches, and a zero. */
#define EMPTY_TNT 1
#define FULL_TNT (1 << 6)

struct encoder {
	FILE *file;
	bool started; /* the PSB has been written */
	bool enabled;
	int bits; /* the mode that was last given */
	u8 branches; /* the TNT in progress, without its last bit */
	u64 tsc; /* of the step that is being encoded */
	u64 written_tsc;
	u64 address; /* where a decoder of our packets has got to, unless it waits at @branch */
	const struct block *branch; /* the block whose branch needs the next packet, or NULL */
};

static void flush_branches(struct encoder *encoder)
{
	if (encoder->branches != EMPTY_TNT)
		putc(encoder->branches << 1, encoder->file);
	encoder->branches = EMPTY_TNT;
}

/* Write all that must precede another packet: the pending branches, and the time. */
static void catch_up(struct encoder *encoder)
{
	flush_branches(encoder);
	if (encoder->tsc == encoder->written_tsc)
		return;
	encoder->written_tsc = encoder->tsc;
	putc(TSC_OPCODE, encoder->file);
	for (int shift = 0; shift < 56; shift += 8)
		putc((u8)(encoder->tsc >> shift), encoder->file);
}

static void put_address(struct encoder *encoder, u8 opcode, u64 address)
{
	catch_up(encoder);
	packet_write_address(opcode, address, encoder->file);
}

/* Write a TIP or TIP.PGE to code of @bits. */
static void put_target(struct encoder *encoder, u8 opcode, u64 address, int bits)
{
	catch_up(encoder);
	if (bits != encoder->bits) {
		putc(MODE_OPCODE, encoder->file);
		putc(bits == 64 ? 1 : bits == 32 ? 2 : 0, encoder->file);
	}
	encoder->bits = bits;
	encoder->address = address;
	packet_write_address(opcode, address, encoder->file);
}

static void put_branch(struct encoder *encoder, bool taken)
{
	if (encoder->branches >= FULL_TNT || encoder->tsc != encoder->written_tsc)
		catch_up(encoder);
	encoder->branches = encoder->branches << 1 | taken;
	encoder->address = taken ? encoder->branch->target : encoder->branch->end;
}

/* Lead the decoder to @address.  If no branch goes there, an interrupt does. */
static void go_to(struct encoder *encoder, u64 address, int bits)
{
	if (!encoder->enabled)
		put_target(encoder, ENABLE_OPCODE, address, bits);
	else if (encoder->branch && encoder->branch->branch == BRANCH_CONDITIONAL)
		put_branch(encoder, address == encoder->branch->target);
	else if (encoder->branch)
		put_target(encoder, TIP_OPCODE, address, bits);
	encoder->enabled = true;
	encoder->branch = NULL;
	if (encoder->address != address || encoder->bits != bits) {
		put_address(encoder, FUP_OPCODE, encoder->address);
		put_target(encoder, TIP_OPCODE, address, bits);
	}
}

static void run_block(struct encoder *encoder, const struct block *block, int count)
{
	go_to(encoder, block->address, block->bits);
	for (int i = 0; i < count; i++)
		encoder->address += block->sizes[i];
	if (count < block->count || !block->branch)
		return;
	if (block->is_direct && block->branch != BRANCH_CONDITIONAL)
		encoder->address = block->target;
	else
		encoder->branch = block;
}

/* With no address in a TIP.PGD, lldb would stop early, at a write to CR3.  A false one will do. */
static void stop(struct encoder *encoder)
{
	if (encoder->branch) {
		put_address(encoder, DISABLE_OPCODE, 0);
	} else if (encoder->enabled) {
		put_address(encoder, FUP_OPCODE, encoder->address);
		putc(DISABLE_OPCODE, encoder->file);
	}
	encoder->enabled = false;
	encoder->branch = NULL;
}

static void start(struct encoder *encoder)
{
	fputs(PSB_PACKET, encoder->file);
	catch_up(encoder);
	fputs(PSBEND_PACKET, encoder->file);
	encoder->started = true;
}

static void take_step(void *context, const struct flow_step *step)
{
	struct encoder *encoder = context;

	encoder->tsc = step->tsc;
	if (!encoder->started)
		start(encoder);
	if (step->kind == FLOW_BLOCK)
		run_block(encoder, step->block, step->count);
	else if (step->kind == FLOW_REACHED && encoder->enabled)
		go_to(encoder, step->address, encoder->bits);
	else if (step->kind == FLOW_PAUSED || step->kind == FLOW_GAP)
		stop(encoder);
	if (step->kind == FLOW_GAP)
		fputs(OVF_PACKET, encoder->file);
}

void lldb_write_trace(struct recording *recording, const struct stream *stream, size_t offset,
		      FILE *file)
{
	struct encoder encoder = { file, .branches = EMPTY_TNT };
	struct image *image = image_create(recording, stream);

	flow_decode(recording, stream, offset, image, take_step, &encoder);
	image_destroy(image);
	if (!encoder.started)
		start(&encoder);
	stop(&encoder);
}
