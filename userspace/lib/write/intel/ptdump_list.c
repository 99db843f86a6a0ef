// SPDX-License-Identifier: GPL-2.0
/* Each packet gets a line, and some a last column that says what the packet implies. */
#include <stdarg.h>

#include "base/message.h"
#include "pt/packet_walk.h"
#include "pt/packets.h"
#include "pt/timing.h"
#include "write/intel/ptdump_list.h"
#include "write/intel/ptdump_text.h"

#define UNAVAILABLE "<unavailable>"

_Static_assert(pte_bad_packet == (int)TIMING_BAD_PACKET &&
		       pte_bad_context == (int)TIMING_BAD_CONTEXT &&
		       pte_bad_config == (int)TIMING_BAD_CONFIG &&
		       pte_no_time == (int)TIMING_NO_TIME,
	       "the errors of pt/timing.h are libipt's");

/* The state that earlier packets built up.  It is reset at an error. */
struct history {
	struct timing timing;
	bool has_address;
	u64 address;
	u64 shown_time;
	u64 shown_rate;
};

struct listing {
	const struct pt_config *config;
	const struct ptdump_style *style;
	FILE *file;
	struct processor processor;
	struct packet_walk walk;
	struct history history;
	const char *label; /* of the last column, or NULL if this line has none */
	char value[17];
};

static void reset_history(struct listing *listing)
{
	listing->history = (struct history){
		.timing = { &listing->processor, !listing->style->no_tcal,
			    listing->style->keep_tcal_on_ovf },
	};
}

static void mark(const struct listing *listing, const char *what, const char *why)
{
	fprintf(listing->file, "[%" PRIx64 ": %s: %s]\n", listing->walk.offset, what, why);
}

static void mark_error(const struct listing *listing, const char *what, int error)
{
	if (error)
		mark(listing, what, pt_errstr(error));
}

PRINTF_LIKE(3)
static void annotate(struct listing *listing, const char *label, const char *format, ...)
{
	va_list arguments;

	listing->label = label;
	va_start(arguments, format);
	vsnprintf(listing->value, sizeof(listing->value), format, arguments);
	va_end(arguments);
}

static void annotate_address(struct listing *listing, const struct packet *packet)
{
	struct history *history = &listing->history;
	bool is_sent = packet->detail != IP_SUPPRESSED;

	history->address = ip_expand(packet->detail, packet->payload, history->address);
	history->has_address |= is_sent;
	if (is_sent) {
		annotate(listing, "ip", "%016" PRIx64, history->address);
	} else if (history->has_address) {
		annotate(listing, "ip", "<suppressed>");
	} else {
		mark_error(listing, "error tracking last-ip", pte_noip);
		annotate(listing, "ip", UNAVAILABLE);
	}
}

static void annotate_mode(struct listing *listing, const struct pt_packet_mode_exec *packet)
{
	int bits = mode_bits(pt_get_exec_mode(packet));

	if (bits)
		annotate(listing, "em", "%d-bit", bits);
	else
		annotate(listing, "em", "unknown");
}

static void annotate_time(struct listing *listing)
{
	struct history *history = &listing->history;
	u64 now = history->timing.now, before = history->shown_time;

	if (!history->timing.has_tsc && !listing->style->no_wall_clock) {
		mark_error(listing, "error printing time", pte_no_time);
		annotate(listing, "tsc", UNAVAILABLE);
		return;
	}
	if (listing->style->time_delta)
		annotate(listing, "tsc", "%c%" PRIx64, now < before ? '-' : '+',
			 max_u64(now, before) - min_u64(now, before));
	else
		annotate(listing, "tsc", "%016" PRIx64, now);
	history->shown_time = now;
}

static void annotate_rate(struct listing *listing)
{
	struct history *history = &listing->history;
	u64 rate = history->timing.calibration.rate;

	if (!history->timing.calibration.known) {
		mark_error(listing, "error printing time", pte_no_time);
		annotate(listing, "fcr", UNAVAILABLE);
		return;
	}
	if (listing->style->time_delta)
		annotate(listing, "fcr", "%+.3f",
			 ((double)rate - (double)history->shown_rate) / RATE_ONE);
	else
		annotate(listing, "fcr", "%.3f", (double)rate / RATE_ONE);
	history->shown_rate = rate;
}

static bool tells_time(enum pt_packet_type type)
{
	return type == ppt_tsc || type == ppt_tma || type == ppt_mtc || type == ppt_cyc;
}

static bool tells_rate(enum pt_packet_type type)
{
	return type == ppt_tsc || type == ppt_mtc || type == ppt_cbr;
}

static void follow_time(struct listing *listing, const struct pt_packet *packet)
{
	struct timing_faults faults = timing_take(&listing->history.timing, &listing->walk.ours);

	mark_error(listing, "calibration error", faults.rate_error);
	mark_error(listing, "error calibrating time", faults.calibration_error);
	mark_error(listing, "error updating time", faults.time_error);
	if (faults.dropped_cyc)
		mark(listing, "error updating time", "no calibration");

	if (listing->style->time && tells_time(packet->type))
		annotate_time(listing);
	if (listing->style->tcal && tells_rate(packet->type))
		annotate_rate(listing);
}

static void follow(struct listing *listing, const struct pt_packet *packet)
{
	const struct ptdump_style *style = listing->style;
	const struct packet *ours = &listing->walk.ours;

	listing->label = NULL;
	if (style->time || style->tcal)
		follow_time(listing, packet);
	if (style->lastip && packet_has_address(ours))
		annotate_address(listing, ours);
	if (ptdump_event_type(ours))
		annotate(listing, "type", "%s", ptdump_event_type(ours));
	if (style->exec_mode && packet->type == ppt_mode &&
	    packet->payload.mode.leaf == pt_mol_exec)
		annotate_mode(listing, &packet->payload.mode.bits.exec);
	if (packet->type == ppt_pip)
		annotate(listing, "cr3", "%016" PRIx64, packet->payload.pip.cr3);
	if (packet->type == ppt_vmcs)
		annotate(listing, "vmcs", "%016" PRIx64, packet->payload.vmcs.base);
}

static bool is_hidden(const struct ptdump_style *style, enum pt_packet_type type)
{
	return style->quiet || (style->no_pad && type == ppt_pad) ||
	       (style->no_timing && (tells_time(type) || tells_rate(type)));
}

static void print_line(const struct listing *listing, const struct pt_packet *packet)
{
	const u8 *bytes = listing->config->begin + listing->walk.offset;
	FILE *file = listing->file;
	struct packet_text text;

	if (!listing->style->no_offset)
		fprintf(file, "%016" PRIx64 "  ", listing->walk.offset);
	if (listing->style->raw) {
		for (size_t i = 0; i < packet->size; i++)
			fprintf(file, "%02x", bytes[i]);
		fprintf(file, "%*s", 34 - 2 * packet->size, "");
	}

	ptdump_describe_packet(&listing->walk, &text);
	if (listing->label)
		fprintf(file, "%-*s %-25s %-5s%s\n", text.payload[0] ? 10 : 0, text.name,
			text.payload, listing->label, listing->value);
	else if (text.payload[0])
		fprintf(file, "%-10s %s\n", text.name, text.payload);
	else
		fprintf(file, "%s\n", text.name);
}

/*
 * Print the samples, from index @next on, whose trace ends by @offset; with no @file, only skip
 * them.  Returns the index of the first that is left.
 */
static size_t pass_samples(const struct stream *stream, size_t next, u64 offset, FILE *file)
{
	for (; stream && next < stream->samples.count; next++) {
		const struct sample *sample = &stream->samples.items[next];

		if (sample->offset > offset)
			break;
		if (!file)
			continue;
		fputs("[sample: ", file);
		put_text(sample->event, file);
		fprintf(file, ", tid %d, at 0x%" PRIx64 "]\n", sample->tid, sample->address);
	}
	return next;
}

void ptdump_list(const struct pt_config *config, size_t offset, const struct ptdump_style *style,
		 struct recording *recording, FILE *file)
{
	struct listing listing = { config, style, file, processor_of(config) };
	const struct pt_packet *packet = &listing.walk.packet;
	size_t sample = offset ? pass_samples(style->samples_of, 0, offset, NULL) : 0;

	reset_history(&listing);
	packet_walk_open(&listing.walk, config, offset);
	while (packet_walk_next(&listing.walk) && !ferror(file)) {
		sample = pass_samples(style->samples_of, sample, listing.walk.offset, file);
		if (listing.walk.error) {
			mark_error(&listing, "error decoding packet", listing.walk.error);
			reset_history(&listing);
			recording_miss(recording, DAMAGED_TRACE);
		} else if (!style->no_cyc || packet->type != ppt_cyc) {
			follow(&listing, packet);
			if (!is_hidden(style, packet->type))
				print_line(&listing, packet);
		}
	}
	pass_samples(style->samples_of, sample, UINT64_MAX, file);
	packet_walk_close(&listing.walk);
}
