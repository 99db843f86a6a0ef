// SPDX-License-Identifier: GPL-2.0
/* Encoding a single-step as PT, with no compression of returns or addresses. */
#include "pt/packets.h"
#include "stepper.h"

#define PSB_PERIOD 2048
#define TIP 0x0d
#define TIP_ENABLE 0x11
#define TIP_DISABLE 0x01
#define FUP 0x1d
#define TSC 0x19
#define MODE_64 "\x99\x01"
#define FULL_TNT 0x40

/* Returns the trace, for a packet that no TNT may be held back over. */
static FILE *flushed(struct encoder *encoder)
{
	if (encoder->branches > 1)
		putc(encoder->branches << 1, encoder->trace.file);
	encoder->branches = 1;
	return encoder->trace.file;
}

static void put_time(struct encoder *encoder, u64 tsc)
{
	encoder->tsc = tsc;
	putc(TSC, flushed(encoder));
	fwrite(&tsc, 7, 1, encoder->trace.file);
}

static void put_psb(struct encoder *encoder, u64 tsc, u64 ip)
{
	encoder->last_psb = ftell(flushed(encoder)) + 1;
	for (int i = 0; i < PSB_SIZE / 2; i++)
		fputs("\x02\x82", encoder->trace.file);
	put_time(encoder, tsc);
	if (encoder->is_enabled) {
		fputs(MODE_64, encoder->trace.file);
		packet_write_address(FUP, ip, encoder->trace.file);
	}
	fputs("\x02\x23", encoder->trace.file);
}

void encoder_reach(struct encoder *encoder, u64 tsc, u64 ip)
{
	/* A processor's MTC packets give only the period. */
	tsc -= tsc % (CRYSTAL_TICKS << MTC_PERIOD);
	if (!encoder->trace.file)
		text_open(&encoder->trace);
	if (!encoder->last_psb || ftell(encoder->trace.file) - encoder->last_psb > PSB_PERIOD)
		put_psb(encoder, tsc, ip);
	if (tsc != encoder->tsc)
		put_time(encoder, tsc);
	if (!encoder->is_enabled) {
		fputs(MODE_64, flushed(encoder));
		packet_write_address(TIP_ENABLE, ip, encoder->trace.file);
	}
	encoder->is_enabled = true;
}

void encoder_conditional(struct encoder *encoder, bool taken)
{
	encoder->branches = encoder->branches << 1 | taken;
	if (encoder->branches & FULL_TNT)
		flushed(encoder);
}

void encoder_indirect(struct encoder *encoder, u64 target)
{
	packet_write_address(TIP, target, flushed(encoder));
}

void encoder_system_call(struct encoder *encoder)
{
	putc(TIP_DISABLE, flushed(encoder));
	encoder->is_enabled = false;
}

void encoder_interrupt(struct encoder *encoder, u64 ip)
{
	if (!encoder->is_enabled)
		return;
	packet_write_address(FUP, ip, flushed(encoder));
	encoder_system_call(encoder);
}
