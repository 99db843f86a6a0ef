// SPDX-License-Identifier: GPL-2.0
/*
 * Scanning a stopped ring's bytes.  This is no decoder: it finds PSBs, and knows only the
 * packets of a PSB+, which are in SDM volume 3, "Trace Packets and Data Types".  Any
 * context, unless a function says otherwise.
 */
#include <linux/sched.h>

#include "record/pt_scan.h"

#define PSB_HALF 0x8202820282028202
#define PSB_SIZE 16
#define MAX_PSB_PLUS_SIZE 256
#define MAX_CYC_SIZE 15
#define TSC_SIZE 8
#define VMCS_SIZE 7
#define PAD 0x00
#define TSC 0x19
#define MTC 0x59
#define MODE 0x99
#define CBR 0x0302
#define PIP 0x4302
#define TMA 0x7302
#define MNT 0xc302
#define VMCS 0xc802
#define IS_FUP(byte) (((byte)&0x1f) == 0x1d)
#define IS_CYC(byte) (((byte)&3) == 3)
/* Does @byte start a TIP or FUP with at least 32 bits of address, as a jump into a module has? */
#define HAS_FAR_IP(byte) (((byte)&0x0f) == 0x0d && (byte) >> 5 >= 2)

static u8 *byte_at(const struct pts_ring *ring, size_t position)
{
	return ring->pages[(position & (ring->size - 1)) / PAGE_SIZE] + offset_in_page(position);
}

/* Read @size bytes at @position as a little-endian number, wrapping round the ring's end. */
static u64 number_at(const struct pts_ring *ring, size_t position, int size)
{
	u64 number = 0;

	if (offset_in_page(position) <= PAGE_SIZE - sizeof(number)) {
		memcpy(&number, byte_at(ring, position), sizeof(number));
		return number & (U64_MAX >> (64 - 8 * size));
	}
	while (size--)
		number = number << 8 | *byte_at(ring, position + size);
	return number;
}

static bool is_psb(const struct pts_ring *ring, size_t position)
{
	return number_at(ring, position, 2) == (PSB_HALF & 0xffff) &&
	       number_at(ring, position, 8) == PSB_HALF &&
	       number_at(ring, position + 8, 8) == PSB_HALF;
}

/* Returns where the first whole PSB from @position to @end begins, or else @end. */
static size_t find_psb(const struct pts_ring *ring, size_t position, size_t end)
{
	size_t word, start;
	u64 value;

	/* Wherever it begins, a PSB covers an aligned word. */
	for (word = ALIGN(position, 8); word + 8 <= end; word += 8) {
		value = *(u64 *)byte_at(ring, word);
		if (value != PSB_HALF && value != swab64(PSB_HALF))
			continue;
		/* The packet before may end in a PSB's bytes, but no packet after begins so. */
		for (start = word + (value != PSB_HALF); start + 2 <= end; start += 2)
			if (number_at(ring, start, 2) != (PSB_HALF & 0xffff))
				break;
		if (start >= position + PSB_SIZE && is_psb(ring, start - PSB_SIZE))
			return start - PSB_SIZE;
		word = ALIGN_DOWN(start - 1, 8);
	}
	return end;
}

/* The size of the packet at @position, or 0 if it is a PSBEND or has no place in a PSB+. */
static size_t packet_size(const struct pts_ring *ring, size_t position)
{
	static const u8 fup_sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };
	u8 byte = number_at(ring, position, 1);
	size_t size = 1;

	if (IS_FUP(byte))
		return fup_sizes[byte >> 5];
	if (IS_CYC(byte) && (byte & 4))
		while (size < MAX_CYC_SIZE && (number_at(ring, position + size++, 1) & 1))
			;
	if (byte == PAD || IS_CYC(byte))
		return size;
	if (byte == MTC || byte == MODE)
		return 2;
	if (byte == TSC)
		return TSC_SIZE;
	switch (number_at(ring, position, 2)) {
	case CBR:
		return 4;
	case TMA:
		return 7;
	case VMCS:
		return VMCS_SIZE;
	case PIP:
		return 8;
	case MNT:
		return 11;
	default:
		return 0;
	}
}

/*
 * Returns where the PSB+ at @psb has the packet whose first @size bytes are @opcode, or 0.
 * Its packets come in no fixed order.
 */
static size_t find_in_psb_plus(const struct pts_ring *ring, size_t psb, u16 opcode, int size)
{
	size_t position, step = PSB_SIZE;

	for (position = psb + step; step && position < psb + MAX_PSB_PLUS_SIZE; position += step) {
		if (number_at(ring, position, size) == opcode)
			return position;
		step = packet_size(ring, position);
	}
	return 0;
}

/*
 * Guess the head of a ring that no hook stopped.  @head is set to the PSB that follows
 * the one with the latest timestamp, which is at most one PSB period past the true
 * head.  Returns false if the trace has no timestamps.
 */
bool pts_pt_scan_head(const struct pts_ring *ring, size_t *head)
{
	size_t psb, tsc, newest = 0, end = ring->size + PSB_SIZE - 1;
	u64 time, latest = 0;

	for (psb = 0; (psb = find_psb(ring, psb, end)) < end; psb += PSB_SIZE) {
		tsc = find_in_psb_plus(ring, psb, TSC, 1);
		time = tsc ? number_at(ring, tsc + 1, TSC_SIZE - 1) : 0;
		if (time > latest) {
			latest = time;
			newest = psb;
		}
	}
	if (!latest)
		return false;
	*head = find_psb(ring, newest + PSB_SIZE, newest + ring->size) & (ring->size - 1);
	return true;
}

/*
 * Returns the timestamp in the packets with which tracing began, at the start of @span, or 0.
 * Those are a PSB+, or else timing packets alone (SDM volume 3, "Enabling Packet Generation").
 */
u64 pts_pt_scan_first_time(const struct pts_span *span)
{
	size_t position = span->start, step = 1;
	size_t end = position + min_t(size_t, span->size, MAX_PSB_PLUS_SIZE);

	for (; step && position + TSC_SIZE <= end; position += step) {
		if (*byte_at(span->ring, position) == TSC)
			return number_at(span->ring, position + 1, TSC_SIZE - 1);
		step = packet_size(span->ring, position);
		if (!step && is_psb(span->ring, position))
			step = PSB_SIZE;
	}
	return 0;
}

/*
 * Take the VMCS packets out of a trace of user mode, in which only a PSB+ has them.  While
 * KVM is loaded they give a physical address, even in a thread that runs no guest.  Each
 * becomes padding in the ring itself.  A wrapped @span may begin inside a PSB+, so it loses
 * its first bytes, which no decoder could use.  May sleep.
 */
void pts_pt_scan_hide_vmcs(struct pts_span *span)
{
	size_t psb, vmcs, i, end = span->start + span->size;
	const struct pts_ring *ring = span->ring;

	psb = find_psb(ring, span->start, end);
	if (span->flags & PTSNAP_DATA_WRAPPED)
		pts_span_drop_oldest(span, min_t(size_t, psb - span->start, MAX_PSB_PLUS_SIZE));
	for (; psb < end; psb = find_psb(ring, psb + PSB_SIZE, end)) {
		vmcs = find_in_psb_plus(ring, psb, VMCS, 2);
		for (i = 0; vmcs && i < VMCS_SIZE; i++)
			*byte_at(ring, vmcs + i) = PAD;
		cond_resched();
	}
}

/*
 * Call @seen with each value in @span that may be a kernel address that was jumped to.
 * A wrong guess only makes a panic save less useful code.
 */
void pts_pt_scan_addresses(const struct pts_span *span,
			   void (*seen)(unsigned long address, void *context), void *context)
{
	size_t position;
	u8 byte;

	for (position = span->start; position + 4 < span->start + span->size; position++) {
		byte = number_at(span->ring, position, 1);
		if (HAS_FAR_IP(byte))
			seen((s32)number_at(span->ring, position + 1, 4), context);
	}
}
