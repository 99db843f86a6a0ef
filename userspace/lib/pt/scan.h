/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scanner, which turns a PSB period's packets into what a walk through the code needs:
 * the TNT bits in one queue, the events between them, and the times.  A *position* is a
 * number of bits from the start of that queue.
 *
 * A long period is scanned a piece at a time, so the scanner's size is fixed.
 */
#ifndef PTSNAP_PT_SCAN_H
#define PTSNAP_PT_SCAN_H

#include <endian.h>

#include "pt/packets.h"
#include "pt/timing.h"

/* A piece ends at the first TNT after this many bytes, or after half of MAX_SCAN_EVENTS. */
#define SCAN_PIECE_SIZE 4096
#define MAX_SCAN_EVENTS 2048

enum event_kind {
	EVENT_TIP, /* a branch went to @address */
	EVENT_ENABLE, /* tracing starts at @address */
	EVENT_RESUME, /* a PSB+, or the FUP after an OVF, says that execution is at @address */
	EVENT_DISABLE, /* tracing stops, on the way to @address if it has one */
	EVENT_INTERRUPT, /* before the instruction at @address; the next event says where to */
	EVENT_ABORT, /* the same for a transaction */
	EVENT_PLACE, /* execution reaches @address, and goes on */
	EVENT_PTWRITE, /* the same, and the instruction there has run */
	EVENT_TIME, /* a PSB+ while tracing is off */
	EVENT_OVERFLOW,
	EVENT_GUEST, /* a guest runs; its addresses are left out, and its bits mean nothing */
	EVENT_DAMAGE,
	EVENT_MORE, /* the end of the piece, but not of the period */
	EVENT_END,
};

struct event {
	u64 address;
	u64 tsc; /* 0 if it is unknown */
	size_t offset; /* of its packet */
	u32 position;
	u8 kind;
	u8 bits; /* the execution mode at @address */
	union {
		bool has_address; /* with EVENT_DISABLE */
		bool follows_tnt; /* with EVENT_TIP: only other TIPs stand between it and a TNT */
	};
	/*
	 * A processor may defer an indirect branch's TIP until the TNT in progress is sent.
	 * So up to this many of the bits before a TIP may be from after its branch.
	 */
	u8 slack;
};

/* The time is @tsc once the bits before @position are used. */
struct time_mark {
	u64 tsc;
	u32 position;
};

struct scan {
	/* The state between packets */
	struct packet_reader reader;
	struct timing timing;
	u64 tsc;
	u64 last_address;
	u8 mode_bits;
	u8 slack; /* for the next TIP, as is the next member */
	bool follows_tnt;
	u8 next_fup; /* the kind of event that a FUP would now be */
	bool in_header;
	bool after_overflow; /* no address has come since an OVF */
	bool in_guest;
	bool guest_is_noted;
	struct psb_state header;

	/* The piece.  The last event is an EVENT_MORE or EVENT_END; the last mark is never due. */
	u32 bit_count;
	u32 event_count;
	u32 mark_count;
	u8 queue[(SCAN_PIECE_SIZE * MAX_SHORT_TNT) / 8 + 32];
	struct event events[MAX_SCAN_EVENTS + 4];
	struct time_mark marks[SCAN_PIECE_SIZE / 2 + 4];
};

/* Forget all earlier periods.  @processor must outlast @scan. */
void scan_init(struct scan *scan, const struct processor *processor);

/* Scan the first piece of the period from @offset to the end of @trace, whose PSB+ is @header. */
void scan_period(struct scan *scan, struct bytes trace, size_t offset,
		 const struct psb_state *header);

/* Scan the next piece, after an EVENT_MORE.  Positions start again from 0. */
void scan_more(struct scan *scan);

/* Returns at least the 57 bits from @position on, with the first of them highest. */
static inline u64 scan_bits_at(const struct scan *scan, u32 position)
{
	u64 word;

	memcpy(&word, scan->queue + position / 8, sizeof(word));
	return be64toh(word) << position % 8;
}

/* Is @event the TIP of an indirect branch that comes after @used bits?  It may have been deferred. */
static inline bool scan_is_at_tip(const struct event *event, u32 used)
{
	return event->kind == EVENT_TIP && event->position - used <= event->slack;
}

/*
 * Might some of the bits before @tip be from after its branch?  A walk that comes from the
 * branch knows, but one that starts at @tip does not.
 */
bool scan_tip_may_be_deferred(const struct scan *scan, const struct event *tip);

#endif
