// SPDX-License-Identifier: GPL-2.0
/*
 * This filter is all that keeps the kernel's flow, and a guest's, out of a user's core.  So it
 * writes a new trace from a list of what is allowed: timing, and the flow while the address is
 * one of the wanted mode.  Each *crossing* between the modes becomes a TIP.PGD or a TIP.PGE.
 * Whatever is in doubt becomes an OVF, which every decoder takes for a gap.
 *
 * A TNT's bits have no address.  They belong to the mode of the last address, unless the
 * processor deferred the TIP of a crossing until the TNT was full, which the SDM allows (volume 3,
 * "Deferred TIPs").  So the TNT before a crossing is in doubt, until the processor has shown
 * that it does not do that.
 *
 * The result depends on the arguments alone.  Any context.
 */
#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

#include "filter.h"

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define PSB_SIZE 16
#define PSBEND "\x02\x23"
#define OVF "\x02\xf3"

#define TIP_OPCODE 0x0d
#define ENABLE_OPCODE 0x11
#define DISABLE_OPCODE 0x01
#define FUP_OPCODE 0x1d
#define MODE_OPCODE 0x99

#define MODE_EXEC_BITS 0x03
#define MODE_TSX_LEAF 0x20
#define MODE_TSX_BITS 0x03
#define MODE_TSX_ABORT 0x02
#define NO_MODE 0xff
#define PIP_NON_ROOT 0x01
#define TMA_RESERVED 0xfe00ff0000ULL
#define MAX_CYC_SIZE 10

/* No packet makes more output than this, with a gap after it. */
#define MAX_STEP 32
/* Padding and timing may come before the PSB with which tracing starts. */
#define MAX_PREAMBLE 32

enum kind {
	UNKNOWN, /* also an OVF, and a packet that is cut short */
	IGNORED,
	START, /* PSB */
	START_END,
	TNT,
	TIP,
	ENABLE,
	DISABLE,
	FUP,
	MODE,
	PIP,
	VMCS,
	TSC,
	TIMING, /* TMA, MTC and CBR */
};

struct packet {
	enum kind kind;
	const __u8 *bytes;
	size_t size;
};

enum place {
	SEEKING, /* nothing is trusted before the next PSB */
	IN_HEADER, /* in a PSB+ */
	STOPPED, /* the processor traces nothing */
	OUTSIDE, /* in the other mode, or in a guest */
	INSIDE,
	ADRIFT, /* in the wanted mode, but at no known instruction */
};

struct state {
	const struct pts_filter_input *input;
	struct pts_filter_result result;
	size_t at; /* the offset of the next packet */
	enum place place;
	__u64 address; /* the last in the input */
	__u8 mode, transaction; /* the last MODE.Exec, and a MODE.TSX that awaits its FUP */
	bool in_guest;
	bool interrupted; /* a FUP has come, and the packet that says where to has not */
	__u64 stopped_at; /* the address at which the processor stopped tracing, or 0 */

	struct {
		enum place before;
		size_t offset;
		bool has_address, has_time;
	} header;

	/* The last TNT, if only TIPs have come since. */
	struct {
		bool is_recent, is_full;
		unsigned int tips;
		size_t written; /* the size of the output before it */
	} tnt;

	__u8 *out;
	size_t written; /* @result.size, and then timing that no flow has followed yet */
	bool in_gap;
	bool out_has_address;
	__u64 out_address;
	__u8 out_mode;
};

static __u64 number(const __u8 *bytes, size_t size)
{
	__u64 value = 0;

	while (size--)
		value = value << 8 | bytes[size];
	return value;
}

/* The packets are in SDM volume 3, "Packet Definitions".  @left is at least 2. */
static struct packet read_extended(const __u8 *bytes, size_t left)
{
	switch (bytes[1]) {
	case 0x82:
		if (left < PSB_SIZE || memcmp(bytes, PSB, PSB_SIZE) != 0)
			break;
		return (struct packet){ START, bytes, PSB_SIZE };
	case 0x23:
		return (struct packet){ START_END, bytes, 2 };
	case 0xa3:
		/* It must have a stop bit, and a branch after that. */
		if (left < 8 || number(bytes + 2, 6) < 2)
			break;
		return (struct packet){ TNT, bytes, 8 };
	case 0x43:
		return (struct packet){ PIP, bytes, 8 };
	case 0xc8:
		return (struct packet){ VMCS, bytes, 7 };
	case 0x03:
		return (struct packet){ TIMING, bytes, 4 };
	case 0x73:
		/* By erratum SKZ84, such a TMA is a byte longer. */
		if (left < 7 || (number(bytes + 2, 5) & TMA_RESERVED))
			break;
		return (struct packet){ TIMING, bytes, 7 };
	default:
		break;
	}
	return (struct packet){ UNKNOWN, bytes, 1 };
}

static struct packet read_any(const __u8 *bytes, size_t left)
{
	static const __u8 address_sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };
	size_t size = 1;

	if (bytes[0] == 0x02)
		return left < 2 ? (struct packet){ UNKNOWN } : read_extended(bytes, left);
	if (!(bytes[0] & 1))
		return (struct packet){ bytes[0] ? TNT : IGNORED, bytes, 1 };
	/* A CYC would time the other mode's branches. */
	if (bytes[0] & 2) {
		for (bool more = bytes[0] & 4; more; more = bytes[size++] & 1)
			if (size == left || size == MAX_CYC_SIZE)
				return (struct packet){ UNKNOWN };
		return (struct packet){ IGNORED, bytes, size };
	}
	size = address_sizes[bytes[0] >> 5];
	switch (bytes[0] & 0x1f) {
	case TIP_OPCODE:
		return (struct packet){ size > 1 ? TIP : UNKNOWN, bytes, size };
	case ENABLE_OPCODE:
		return (struct packet){ size > 1 ? ENABLE : UNKNOWN, bytes, size };
	case FUP_OPCODE:
		return (struct packet){ size > 1 ? FUP : UNKNOWN, bytes, size };
	case DISABLE_OPCODE:
		return (struct packet){ size ? DISABLE : UNKNOWN, bytes, size };
	default:
		break;
	}
	if (bytes[0] == 0x19)
		return (struct packet){ TSC, bytes, 8 };
	if (bytes[0] == 0x59)
		return (struct packet){ TIMING, bytes, 2 };
	return (struct packet){ bytes[0] == MODE_OPCODE ? MODE : UNKNOWN, bytes, 2 };
}

/* Returns the first packet from *@at on that is not ignored, and moves *@at past it. */
static struct packet read_packet(const struct pts_filter_input *input, size_t *at)
{
	struct packet packet;

	do {
		if (*at == input->size)
			return (struct packet){ IGNORED };
		packet = read_any(input->trace + *at, input->size - *at);
		if (packet.kind == UNKNOWN || packet.size > input->size - *at)
			return (struct packet){ UNKNOWN };
		*at += packet.size;
	} while (packet.kind == IGNORED);
	return packet;
}

static void read_address(struct state *state, const struct packet *packet)
{
	size_t size = packet->size - 1;
	__u64 low = number(packet->bytes + 1, size);

	if (packet->bytes[0] >> 5 == 3)
		state->address = low >> 47 ? low | ~0ULL << 48 : low;
	else
		state->address = size == 8 ? low : (state->address & ~0ULL << 8 * size) | low;
}

/* The kernel's trace keeps a jump to an address at which no program can have code. */
static bool is_wanted(const struct state *state)
{
	if (state->in_guest)
		return false;
	if (state->input->keep_kernel)
		return state->address < 0x1000 || state->address >> 56;
	return !(state->address >> 63);
}

static void put(struct state *state, const void *bytes, size_t size)
{
	memcpy(state->out + state->written, bytes, size);
	state->written += size;
}

static void put_flow(struct state *state, const void *bytes, size_t size)
{
	put(state, bytes, size);
	state->result.size = state->written;
	state->in_gap = false;
}

static void put_mode(struct state *state, __u8 payload)
{
	put(state, (__u8[]){ MODE_OPCODE, payload }, 2);
}

/* Write the last address of the input.  It is compressed against those of the output alone. */
static void put_address(struct state *state, __u8 opcode)
{
	__u64 address = state->address, top = address >> 47;
	__u64 changed = state->out_has_address ? address ^ state->out_address : ~0ULL;
	int compression = !(changed >> 16) ? 1 : !(changed >> 32) ? 2 : 3;
	size_t size = 2 * (size_t)compression;
	__u8 bytes[9];

	if (compression == 3 && top && top != ~0ULL >> 47) {
		compression = 6;
		size = 8;
	}
	if (state->mode != state->out_mode && (opcode != FUP_OPCODE || state->place == IN_HEADER)) {
		put_mode(state, state->mode);
		state->out_mode = state->mode;
	}
	bytes[0] = opcode | compression << 5;
	for (size_t i = 0; i < size; i++)
		bytes[1 + i] = address >> 8 * i;
	put_flow(state, bytes, 1 + size);
	state->out_address = address;
	state->out_has_address = true;
}

static void forget_output_state(struct state *state)
{
	state->out_has_address = false;
	state->out_mode = NO_MODE;
}

/* A gap needs a PSB+ before it.  If there is none yet, the result says what was lost. */
static void put_gap(struct state *state)
{
	if (!state->result.size)
		state->result.is_whole = false;
	else if (!state->in_gap)
		put_flow(state, OVF, 2);
	state->in_gap = true;
	forget_output_state(state);
}

/* Take back the last TNT and the TIPs after it, if a deferred crossing may be among its bits. */
static void withdraw_tnt(struct state *state)
{
	if (state->place != INSIDE || !state->tnt.is_recent ||
	    pts_crossings_are_prompt(&state->input->seen))
		return;
	state->written = state->tnt.written;
	state->result.size = state->written;
	put_gap(state);
}

/* Mark a gap, and trust nothing up to the next PSB. */
static void lose_track(struct state *state)
{
	withdraw_tnt(state);
	if (state->place == IN_HEADER)
		state->written = state->result.size;
	put_gap(state);
	state->place = SEEKING;
}

/* The packet before a PSB may end in a PSB's bytes, but none after it begins so. */
static void seek_psb(struct state *state)
{
	const __u8 *trace = state->input->trace;
	size_t at = state->at, size = state->input->size;

	while (size - at >= PSB_SIZE && (trace[at] != 0x02 || memcmp(trace + at, PSB, PSB_SIZE)))
		at++;
	while (size - at >= PSB_SIZE + 2 && !memcmp(trace + at + PSB_SIZE, PSB, 2))
		at += 2;
	state->at = size - at >= PSB_SIZE ? at : size;
}

static void begin_header(struct state *state)
{
	state->header.before = state->place;
	state->header.offset = state->result.size;
	state->header.has_address = false;
	state->header.has_time = !state->input->first_tsc && state->input->last_tsc == PTS_TSC_BITS;
	state->place = IN_HEADER;
	state->address = 0;
	state->transaction = NO_MODE;
	state->interrupted = false;
	state->written = state->result.size;
	forget_output_state(state);
	put(state, PSB, PSB_SIZE);
}

/* Put a gap in front of the PSB+ that is being written. */
static void put_gap_before_header(struct state *state)
{
	__u8 *header = state->out + state->header.offset;

	if (!state->result.size) {
		state->result.is_whole = false;
	} else if (!state->in_gap) {
		memmove(header + 2, header, state->written - state->header.offset);
		memcpy(header, OVF, sizeof(OVF) - 1);
		state->written += 2;
		state->result.size += 2;
		state->in_gap = true;
	}
}

static bool end_header(struct state *state)
{
	bool inside = state->header.has_address && is_wanted(state);
	enum place before = state->header.before;

	/* A guest's timestamp is not the host's.  Its thread's flow goes on after the next PSB. */
	if (!state->header.has_time || state->in_guest)
		return false;
	if (inside ? before == OUTSIDE : before == INSIDE)
		put_gap_before_header(state);
	if (before == STOPPED && state->header.has_address && !state->input->keep_kernel)
		put_gap_before_header(state);
	if (inside) {
		if (state->transaction != NO_MODE)
			put_mode(state, state->transaction);
		put_address(state, FUP_OPCODE);
		put_flow(state, PSBEND, 2);
	} else {
		put(state, PSBEND, 2);
	}
	if (state->header.has_address)
		state->stopped_at = 0;
	state->transaction = NO_MODE;
	state->place = inside ? INSIDE : state->header.has_address ? OUTSIDE : STOPPED;
	return true;
}

static bool take_tnt(struct state *state, const struct packet *packet)
{
	if (state->interrupted || state->place == STOPPED ||
	    (state->place == INSIDE && state->in_guest))
		return false;
	state->tnt.is_recent = true;
	state->tnt.is_full = packet->bytes[packet->size - 1] & 0x80;
	state->tnt.tips = 0;
	state->tnt.written = state->written;
	if (state->place == INSIDE)
		put_flow(state, packet->bytes, packet->size);
	return true;
}

/*
 * Did the branch of the TIP that was just read come after all bits of the last TNT?  A TNT that is
 * not full was sent out by the packet before the next TNT.
 */
static bool is_in_order(struct state *state, bool is_crossing)
{
	size_t next = state->at;
	bool tnt_follows;

	if (!state->tnt.is_recent)
		return true;
	tnt_follows = read_packet(state->input, &next).kind == TNT;
	if (is_crossing && tnt_follows && !state->tnt.tips) {
		state->result.seen.prompt += !state->tnt.is_full;
		state->result.seen.unclear += state->tnt.is_full;
	}
	return (tnt_follows && !state->tnt.is_full) ||
	       (is_crossing && pts_crossings_are_prompt(&state->input->seen));
}

static void enter(struct state *state)
{
	put_address(state, ENABLE_OPCODE);
	state->place = INSIDE;
}

static void leave(struct state *state, enum place place)
{
	if (state->place == INSIDE)
		put_flow(state, (__u8[]){ DISABLE_OPCODE }, 1);
	state->place = place;
}

static bool take_tip(struct state *state)
{
	bool wanted = is_wanted(state), is_crossing = wanted == (state->place == OUTSIDE);

	if (state->place == STOPPED)
		return false;
	if (wanted && state->place == INSIDE) {
		put_address(state, TIP_OPCODE);
	} else if (wanted && is_in_order(state, is_crossing)) {
		enter(state);
	} else if (wanted) {
		put_gap(state);
		state->place = ADRIFT;
	} else if (!is_crossing || is_in_order(state, true)) {
		leave(state, OUTSIDE);
	} else {
		withdraw_tnt(state);
		state->place = OUTSIDE;
	}
	state->tnt.tips++;
	state->interrupted = false;
	return true;
}

static bool take_fup(struct state *state)
{
	__u8 transaction = state->transaction;

	if (state->place == IN_HEADER) {
		state->header.has_address = true;
		return true;
	}
	if (state->interrupted || state->place == STOPPED ||
	    is_wanted(state) == (state->place == OUTSIDE))
		return false;
	if (state->place == INSIDE) {
		if (transaction != NO_MODE)
			put_mode(state, transaction);
		put_address(state, FUP_OPCODE);
	}
	state->interrupted = transaction == NO_MODE || (transaction & MODE_TSX_ABORT);
	state->transaction = NO_MODE;
	return true;
}

/* User code may have run while tracing was off, unless it goes on where it stopped, as after an SMI. */
static void take_enable(struct state *state)
{
	if (state->stopped_at && state->stopped_at != state->address && !state->input->keep_kernel)
		put_gap(state);
	state->stopped_at = 0;
	if (is_wanted(state))
		enter(state);
	else
		leave(state, OUTSIDE);
}

static bool take_mode(struct state *state, __u8 payload)
{
	if (payload >= 2 * MODE_TSX_LEAF)
		return false;
	if (payload & MODE_TSX_LEAF)
		state->transaction = payload & (MODE_TSX_LEAF | MODE_TSX_BITS);
	else
		state->mode = payload & MODE_EXEC_BITS;
	return true;
}

static bool take_time(struct state *state, const struct packet *packet)
{
	const struct pts_filter_input *input = state->input;

	if (state->in_guest && state->place != IN_HEADER)
		return true;
	if (packet->kind == TSC) {
		if (((number(packet->bytes + 1, 7) - input->first_tsc) & PTS_TSC_BITS) >
		    input->last_tsc - input->first_tsc)
			return false;
		state->header.has_time = true;
	}
	put(state, packet->bytes, packet->size);
	return true;
}

/* Returns false if @packet is unknown, or makes no sense where it stands. */
static bool take_packet(struct state *state, const struct packet *packet)
{
	bool in_header = state->place == IN_HEADER;

	if (packet->kind >= TIP && packet->kind <= FUP && packet->size > 1)
		read_address(state, packet);
	if (in_header && packet->kind >= TNT && packet->kind <= DISABLE)
		return false;

	switch (packet->kind) {
	case START:
		if (!in_header)
			begin_header(state);
		return !in_header;
	case START_END:
		return in_header && end_header(state);
	case TNT:
		return take_tnt(state, packet);
	case TIP:
		return take_tip(state);
	case ENABLE:
		take_enable(state);
		state->transaction = NO_MODE;
		return !state->interrupted;
	case DISABLE:
		if (!state->interrupted && state->tnt.is_recent)
			return false;
		leave(state, STOPPED);
		state->stopped_at = state->address ?: 1;
		state->interrupted = false;
		return true;
	case FUP:
		return take_fup(state);
	case MODE:
		return take_mode(state, packet->bytes[1]);
	case PIP:
		state->in_guest = packet->bytes[2] & PIP_NON_ROOT;
		return true;
	case TSC:
	case TIMING:
		return take_time(state, packet);
	default:
		return packet->kind != UNKNOWN;
	}
}

/*
 * Write the flow of one mode in @input to the @room bytes at @out, as a processor would have that
 * traced only that mode.  If the room runs out, the output ends in a gap.
 */
struct pts_filter_result pts_filter(const struct pts_filter_input *input, __u8 *out, size_t room)
{
	struct state state = { .input = input, .mode = 1 };
	struct packet packet;
	size_t start;

	state.out = out;
	seek_psb(&state);
	state.result.is_whole = state.at <= MAX_PREAMBLE && state.at < input->size;
	while (state.at < input->size) {
		if (room - state.written < MAX_STEP) {
			lose_track(&state);
			break;
		}
		start = state.at;
		packet = read_packet(input, &state.at);
		if (!take_packet(&state, &packet)) {
			lose_track(&state);
			state.at = packet.kind == START ? start : state.at;
			seek_psb(&state);
		}
		if (packet.kind != TNT && packet.kind != TIP && packet.kind != IGNORED)
			state.tnt.is_recent = false;
	}
	withdraw_tnt(&state);
	return state.result;
}
