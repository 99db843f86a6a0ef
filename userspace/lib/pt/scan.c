// SPDX-License-Identifier: GPL-2.0
/*
 * From packets to bits, events and times.  take_packet() knows every packet, and
 * scan_branches() and scan_mtcs() are short cuts for those that make up most of a trace.
 */
#include "pt/scan.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* scan_branches() reads this many bytes from the start of a packet. */
#define READ_AHEAD (1 + sizeof(u64))

/* Appends to the queue of bits. */
struct bit_writer {
	u8 *queue;
	u32 count;
	u64 last; /* its highest bits are those of the byte that is not yet full */
};

static inline struct bit_writer open_queue(struct scan *scan)
{
	return (struct bit_writer){ scan->queue, scan->bit_count,
				    (u64)scan->queue[scan->bit_count / 8] << 56 };
}

/* Append the highest @count of @bits, at most 48.  The others must be zero. */
static inline void put_bits(struct bit_writer *writer, u64 bits, unsigned int count)
{
	unsigned int used = writer->count % 8;
	u64 word = writer->last | bits >> used, stored = htobe64(word);

	memcpy(writer->queue + writer->count / 8, &stored, sizeof(stored));
	writer->last = word << ((used + count) & ~7U);
	writer->count += count;
}

static struct event *add_event(struct scan *scan, enum event_kind kind, size_t offset)
{
	struct event *event = &scan->events[scan->event_count++];

	*event = (struct event){ .tsc = scan->tsc,
				 .offset = offset,
				 .position = scan->bit_count,
				 .kind = kind,
				 .bits = scan->mode_bits,
				 .slack = scan->slack };
	if (kind != EVENT_TIP)
		scan->slack = 0;
	return event;
}

static void add_address(struct scan *scan, enum event_kind kind, size_t offset, u64 address)
{
	struct event *event = add_event(scan, kind, offset);

	event->address = address;
	if (kind == EVENT_TIP)
		event->follows_tnt = scan->follows_tnt;
	else
		event->has_address = true;
}

/* A time holds for the code that follows the next branch. */
static void add_mark(struct scan *scan)
{
	u32 position = scan->bit_count + 1;

	if (scan->mark_count && scan->marks[scan->mark_count - 1].position == position)
		scan->mark_count--;
	scan->marks[scan->mark_count++] = (struct time_mark){ scan->tsc, position };
}

static void note_time(struct scan *scan)
{
	if (!scan->timing.has_tsc || scan->timing.now == scan->tsc)
		return;
	scan->tsc = scan->timing.now;
	add_mark(scan);
}

/* A guest's TSC is offset from the host's, but the crystal clock in an MTC is not. */
static void take_time(struct scan *scan, const struct packet *packet)
{
	if (scan->in_guest && (packet->type == PACKET_TSC || packet->type == PACKET_TMA))
		return;
	timing_take(&scan->timing, packet);
	note_time(scan);
}

static void note_guest(struct scan *scan, size_t offset)
{
	if (!scan->guest_is_noted)
		add_event(scan, EVENT_GUEST, offset);
	scan->guest_is_noted = true;
}

/* For the host, the branch that enters a guest ends tracing. */
static void take_guest_address(struct scan *scan, const struct packet *packet, size_t offset)
{
	if (packet->type == PACKET_TIP_PGD) {
		add_event(scan, EVENT_DISABLE, offset);
		scan->guest_is_noted = false;
		return;
	}
	if (packet->type == PACKET_TIP && !scan->guest_is_noted)
		add_event(scan, EVENT_DISABLE, offset);
	if (packet->type != PACKET_FUP || scan->next_fup != EVENT_PLACE)
		note_guest(scan, offset);
}

static enum event_kind kind_of(const struct scan *scan, const struct packet *packet)
{
	switch (packet->type) {
	case PACKET_TIP:
		return EVENT_TIP;
	case PACKET_TIP_PGE:
		return EVENT_ENABLE;
	case PACKET_TIP_PGD:
		return EVENT_DISABLE;
	default:
		return scan->next_fup;
	}
}

/* Returns false if the packet is damage. */
static bool take_address(struct scan *scan, const struct packet *packet, size_t offset)
{
	enum event_kind kind = kind_of(scan, packet);
	bool has_address = packet->detail != IP_SUPPRESSED;

	scan->last_address = ip_expand(packet->detail, packet->payload, scan->last_address);
	if (scan->in_header)
		return packet->type == PACKET_FUP;

	/* Such a FUP may come while tracing is off, so it does not end an overflow. */
	if (scan->after_overflow && kind == EVENT_PLACE) {
		scan->next_fup = EVENT_RESUME;
		return true;
	}
	if (scan->in_guest)
		take_guest_address(scan, packet, offset);
	else if (has_address)
		add_address(scan, kind, offset, scan->last_address);
	else if (kind == EVENT_DISABLE || kind == EVENT_TIP)
		add_event(scan, EVENT_DISABLE, offset);
	else if (kind != EVENT_PLACE && kind != EVENT_PTWRITE)
		return false;
	scan->after_overflow = false;
	scan->next_fup = EVENT_INTERRUPT;
	return true;
}

/* Note what the next FUP means, if @packet has a say in that. */
static void expect_fup(struct scan *scan, const struct packet *packet)
{
	bool is_mode = packet->type == PACKET_MODE_EXEC || packet->type == PACKET_MODE_TSX;

	if (scan->in_header)
		return;
	/* Erratum SKD010 drops the FUP after an OVF, and then a MODE's has to serve. */
	if (scan->after_overflow && packet->claims_fup)
		scan->next_fup = is_mode || packet->type == PACKET_PTW ? EVENT_RESUME : EVENT_PLACE;
	else if (packet->claims_fup)
		scan->next_fup = packet->type == PACKET_PTW ? EVENT_PTWRITE : EVENT_PLACE;
	else if (packet->type == PACKET_MODE_TSX)
		scan->next_fup = EVENT_ABORT;
}

static void end_header(struct scan *scan, size_t offset)
{
	scan->in_header = false;
	if (!scan->header.enabled)
		add_event(scan, EVENT_TIME, offset);
	else if (scan->in_guest)
		note_guest(scan, offset);
	else
		add_address(scan, EVENT_RESUME, offset, scan->header.address);
}

static void take_overflow(struct scan *scan, size_t offset)
{
	add_event(scan, EVENT_OVERFLOW, offset);
	scan->in_header = scan->guest_is_noted = false;
	scan->after_overflow = true;
	scan->next_fup = EVENT_RESUME;
}

static void take_pip(struct scan *scan, bool in_guest)
{
	scan->guest_is_noted &= in_guest;
	scan->in_guest = in_guest;
}

static void take_tnt(struct scan *scan, const struct packet *packet)
{
	struct bit_writer writer = open_queue(scan);

	put_bits(&writer, packet->payload << 1 << (63 - packet->detail), packet->detail);
	scan->bit_count = writer.count;
	scan->slack = packet->detail;
}

/* Take the packet at @offset.  Returns false if it is damage. */
static bool take_packet(struct scan *scan, const struct packet *packet, size_t offset)
{
	if (packet->type != PACKET_TIP && packet->type != PACKET_PAD && packet->type != PACKET_CYC)
		scan->follows_tnt = packet->type == PACKET_TNT;
	if (packet_has_address(packet))
		return take_address(scan, packet, offset);
	expect_fup(scan, packet);

	switch (packet->type) {
	case PACKET_DAMAGED:
		return false;
	case PACKET_TNT:
		if (scan->in_header)
			return false;
		take_tnt(scan, packet);
		return true;
	case PACKET_MODE_EXEC:
		scan->mode_bits = packet->payload & MODE_EXEC_LONG    ? 64 :
				  packet->payload & MODE_EXEC_DEFAULT ? 32 :
									16;
		return true;
	case PACKET_PIP:
		take_pip(scan, packet->payload & PIP_NON_ROOT);
		return true;
	case PACKET_PSBEND:
		if (!scan->in_header)
			return false;
		end_header(scan, offset);
		break;
	case PACKET_OVF:
		take_overflow(scan, offset);
		break;
	default:
		break;
	}
	take_time(scan, packet);
	return true;
}

/* Join the six bits of each of eight full TNT packets, the first highest, at the top of a word. */
static inline u64 join_tnts(u64 word)
{
	word = word << 1 & EACH_BYTE(0xfc);
	word = (word & UINT64_C(0xfc00fc00fc00fc00)) | (word & UINT64_C(0x00fc00fc00fc00fc)) << 2;
	word = (word & UINT64_C(0xfff00000fff00000)) | (word & UINT64_C(0x0000fff00000fff0)) << 4;
	return (word & UINT64_C(0xffffff0000000000)) | (word & UINT64_C(0x00000000ffffff00)) << 8;
}

/* Do a TNT and a TIP now have only their plain meaning? */
static bool is_plain(const struct scan *scan)
{
	return scan->next_fup == EVENT_INTERRUPT && !scan->in_header && !scan->in_guest &&
	       !scan->reader.item_size;
}

/* Take short TNTs, TIPs and PADs, until another packet comes or one starts at @end or later. */
static void scan_branches(struct scan *scan, size_t end)
{
	const u8 *trace = scan->reader.trace.data;
	struct event *event = scan->events + scan->event_count;
	struct bit_writer writer = open_queue(scan);
	size_t at = scan->reader.offset;
	u64 address = scan->last_address, word;
	unsigned int slack = scan->slack;
	bool follows_tnt = scan->follows_tnt;

	while (at < end && event < scan->events + MAX_SCAN_EVENTS / 2) {
		unsigned int byte = trace[at], compression = byte >> IP_COMPRESSION_SHIFT, count;

		if (!(byte & 1) && byte > 2) {
			follows_tnt = true;
			/* Count the full TNTs in a row, up to seven. */
			memcpy(&word, trace + at, sizeof(word));
			word = be64toh(word);
			count = __builtin_clzll((~word & EACH_BYTE(0x80)) |
						(word & EACH_BYTE(0x01)) | 1) /
				8;
			if (count) {
				put_bits(&writer, join_tnts(word) & ~(UINT64_MAX >> 6 * count),
					 6 * count);
				slack = MAX_SHORT_TNT;
				at += count;
				continue;
			}
			slack = 30 - __builtin_clz(byte);
			put_bits(&writer, (u64)(byte >> 1) << (64 - slack), slack);
			at++;
		} else if ((byte & IP_OPCODE_MASK) == TIP_OPCODE && ip_size(compression)) {
			memcpy(&word, trace + at + 1, sizeof(word));
			address = ip_expand(compression, word, address);
			*event++ = (struct event){ address,	    scan->tsc, at,
						   writer.count,    EVENT_TIP, scan->mode_bits,
						   { follows_tnt }, slack };
			at += 1 + ip_size(compression);
		} else if (!byte) {
			at++;
		} else {
			break;
		}
	}
	scan->reader.offset = at;
	scan->event_count = event - scan->events;
	scan->bit_count = writer.count;
	scan->last_address = address;
	scan->slack = slack;
	scan->follows_tnt = follows_tnt;
}

/* Take the MTCs that come next, of which an idle CPU sends little else.  Were there any? */
static bool scan_mtcs(struct scan *scan)
{
	struct packet_reader *reader = &scan->reader;
	size_t size = timing_take_mtcs(&scan->timing,
				       bytes_slice(reader->trace, reader->offset, SIZE_MAX));

	if (!size)
		return false;
	reader->offset += size;
	scan->follows_tnt = false;
	note_time(scan);
	return true;
}

/* Scan up to the event that ends the piece, and return its kind. */
static enum event_kind scan_piece(struct scan *scan)
{
	struct packet_reader *reader = &scan->reader;
	size_t end = reader->offset + SCAN_PIECE_SIZE;
	size_t quick_end = min_u64(end,
				   reader->trace.size - min_u64(reader->trace.size, READ_AHEAD));

	while (scan->event_count < MAX_SCAN_EVENTS) {
		struct packet packet;
		size_t offset;

		if (is_plain(scan))
			scan_branches(scan, quick_end);
		if (scan_mtcs(scan))
			continue;
		offset = reader->offset;
		packet = packet_read(reader);
		if (packet.type == PACKET_END)
			return EVENT_END;
		/* Before a TNT, no TIP is still deferred. */
		if (packet.type == PACKET_TNT &&
		    (offset >= end || scan->event_count >= MAX_SCAN_EVENTS / 2)) {
			reader->offset = offset;
			break;
		}
		if (!take_packet(scan, &packet, offset)) {
			add_event(scan, EVENT_DAMAGE, offset);
			reader->offset = reader->trace.size;
			return EVENT_END;
		}
	}
	return EVENT_MORE;
}

void scan_more(struct scan *scan)
{
	enum event_kind last;

	scan->bit_count = scan->event_count = scan->mark_count = 0;
	scan->queue[0] = 0;
	if (scan->tsc)
		add_mark(scan);
	last = scan_piece(scan);
	add_event(scan, last, scan->reader.offset);
	scan->marks[scan->mark_count] = (struct time_mark){ .position = UINT32_MAX };
}

void scan_period(struct scan *scan, struct bytes trace, size_t offset,
		 const struct psb_state *header)
{
	const struct processor *processor = scan->timing.processor;

	scan->reader = (struct packet_reader){ trace, offset, processor->errata };
	scan->header = *header;
	if (header->has_pip)
		scan->in_guest = header->in_guest;
	/* In a guest, only the MTC packets since the host's last timestamp tell the time. */
	if (!scan->in_guest) {
		scan->timing = (struct timing){ processor, .calibrates = true,
						.rate_survives_overflow = true };
		scan->tsc = 0;
	}
	scan->last_address = scan->slack = 0;
	scan->next_fup = EVENT_INTERRUPT;
	scan->after_overflow = scan->guest_is_noted = false;
	scan->in_header = true;
	scan_more(scan);
}

void scan_init(struct scan *scan, const struct processor *processor)
{
	scan->timing = (struct timing){ processor };
	scan->tsc = 0;
	scan->mode_bits = 64;
	scan->in_guest = false;
}

/*
 * A TNT is sent when it is full, or when another packet forces it out, and its deferred TIPs
 * follow at once.  If it was not full and the next TNT comes straight after @tip, then only
 * @tip can have forced it out.
 */
bool scan_tip_may_be_deferred(const struct scan *scan, const struct event *tip)
{
	struct packet_reader reader = { scan->reader.trace, tip->offset, scan->reader.errata };
	enum packet_type type;

	if (!tip->follows_tnt)
		return false;
	if (tip->slack == MAX_SHORT_TNT || tip->slack == MAX_LONG_TNT)
		return true;
	packet_read(&reader);
	do
		type = packet_read(&reader).type;
	while (type == PACKET_PAD || type == PACKET_CYC);
	return type != PACKET_TNT;
}
