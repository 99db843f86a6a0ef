// SPDX-License-Identifier: GPL-2.0
/*
 * Two guesses from a trace's bytes, for a panic that must choose what to save.
 * Neither is a decoder, and a wrong guess only makes a worse choice.  The packets
 * are in SDM volume 3, "Trace Packets and Data Types".  Any context.
 */
#include "crash/pt_scan.h"

#define PSB_HALF 0x8202820282028202
#define PSB_SIZE 16
#define MAX_PSB_PLUS_SIZE 256
#define MAX_CYC_SIZE 15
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

/* Read @size bytes at @position as a little-endian number, wrapping round the ring's end. */
static u64 number_at(const struct pts_ring *ring, size_t position, int size)
{
	u64 number = 0;
	size_t at;

	while (size--) {
		at = (position + size) & (ring->size - 1);
		number = number << 8 | ((u8 *)ring->pages[at / PAGE_SIZE])[offset_in_page(at)];
	}
	return number;
}

static bool is_psb(const struct pts_ring *ring, size_t position)
{
	return number_at(ring, position, 2) == (PSB_HALF & 0xffff) &&
	       number_at(ring, position, 8) == PSB_HALF &&
	       number_at(ring, position + 8, 8) == PSB_HALF;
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
	switch (number_at(ring, position, 2)) {
	case CBR:
		return 4;
	case TMA:
	case VMCS:
		return 7;
	case PIP:
		return 8;
	case MNT:
		return 11;
	default:
		return 0;
	}
}

/*
 * Returns the timestamp in the PSB+ at @position, or 0.  Its packets come in no fixed
 * order, and processors send the TSC after the FUP.
 */
static u64 time_of_psb(const struct pts_ring *ring, size_t position)
{
	size_t size = PSB_SIZE, end = position + MAX_PSB_PLUS_SIZE;

	for (position += size; size && position < end; position += size) {
		if (number_at(ring, position, 1) == TSC)
			return number_at(ring, position + 1, 7);
		size = packet_size(ring, position);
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
	size_t position, newest = 0;
	u64 time, latest = 0;

	for (position = 0; position < ring->size; position++) {
		time = is_psb(ring, position) ? time_of_psb(ring, position) : 0;
		if (time > latest) {
			latest = time;
			newest = position;
		}
	}
	if (!latest)
		return false;
	for (position = PSB_SIZE; position < ring->size; position++)
		if (is_psb(ring, newest + position))
			break;
	*head = (newest + position) & (ring->size - 1);
	return true;
}

/* Call @seen with each value in @span that may be a kernel address that was jumped to. */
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
