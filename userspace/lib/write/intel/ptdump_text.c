// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "pt/packets.h"
#include "write/intel/ptdump_text.h"

static const char *const names[] = {
	[ppt_invalid] = "<invalid>", [ppt_pad] = "pad",		[ppt_psb] = "psb",
	[ppt_psbend] = "psbend",     [ppt_fup] = "fup",		[ppt_tip] = "tip",
	[ppt_tip_pge] = "tip.pge",   [ppt_tip_pgd] = "tip.pgd", [ppt_tnt_8] = "tnt.8",
	[ppt_tnt_64] = "tnt.64",     [ppt_mode] = "mode.exec",	[ppt_pip] = "pip",
	[ppt_vmcs] = "vmcs",	     [ppt_cbr] = "cbr",		[ppt_tsc] = "tsc",
	[ppt_tma] = "tma",	     [ppt_mtc] = "mtc",		[ppt_cyc] = "cyc",
	[ppt_stop] = "stop",	     [ppt_ovf] = "ovf",		[ppt_mnt] = "mnt",
	[ppt_exstop] = "exstop",     [ppt_mwait] = "mwait",	[ppt_pwre] = "pwre",
	[ppt_pwrx] = "pwrx",	     [ppt_ptw] = "ptw",
};

int mode_bits(enum pt_exec_mode mode)
{
	return mode == ptem_16bit ? 16 : mode == ptem_32bit ? 32 : mode == ptem_64bit ? 64 : 0;
}

PRINTF_LIKE(2) static void set_payload(struct packet_text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text->payload, sizeof(text->payload), format, arguments);
	va_end(arguments);
}

static void describe_address(const struct packet *packet, struct packet_text *text)
{
	size_t known = packet->detail == IP_SIGN_EXTENDED ? sizeof(u64) : ip_size(packet->detail);

	set_payload(text, "%x: %016" PRIx64, packet->detail,
		    ip_expand(packet->detail, packet->payload, 0));
	memset(text->payload + strlen("0: "), '?', 2 * (sizeof(u64) - known));
}

static void describe_branches(const struct pt_packet_tnt *packet, struct packet_text *text)
{
	char *next = text->payload;

	for (size_t bit = min_u64(packet->bit_size, sizeof(text->payload) - 1); bit--;)
		*next++ = packet->payload >> bit & 1 ? '!' : '.';
	*next = '\0';
}

static void describe_mode(const struct pt_packet_mode *mode, struct packet_text *text)
{
	static const char *const exec[2][2] = { { "", "cs.l" }, { "cs.d", "cs.d, cs.l" } };
	static const char *const tsx[2][2] = { { "", "abrt" }, { "intx", "intx, abrt" } };

	if (mode->leaf == pt_mol_exec) {
		set_payload(text, "%s", exec[mode->bits.exec.csd][mode->bits.exec.csl]);
	} else {
		text->name = "mode.tsx";
		set_payload(text, "%s", tsx[mode->bits.tsx.intx][mode->bits.tsx.abrt]);
	}
}

static const char *wake_reason(const struct pt_packet_pwrx *packet)
{
	if (packet->interrupt + packet->store + packet->autonomous != 1)
		return "bad";
	return packet->interrupt ? "int" : packet->store ? " st" : " hw";
}

static void describe_payload(const struct pt_packet *packet, struct packet_text *text)
{
	const typeof(packet->payload) *p = &packet->payload;

	switch (packet->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		describe_branches(&p->tnt, text);
		break;
	case ppt_mode:
		describe_mode(&p->mode, text);
		break;
	case ppt_pip:
		set_payload(text, "%" PRIx64 "%s", p->pip.cr3, p->pip.nr ? ", nr" : "");
		break;
	case ppt_vmcs:
		set_payload(text, "%" PRIx64, p->vmcs.base);
		break;
	case ppt_cbr:
		set_payload(text, "%x", p->cbr.ratio);
		break;
	case ppt_tsc:
		set_payload(text, "%" PRIx64, p->tsc.tsc);
		break;
	case ppt_tma:
		set_payload(text, "%x, %x", p->tma.ctc, p->tma.fc);
		break;
	case ppt_mtc:
		set_payload(text, "%x", p->mtc.ctc);
		break;
	case ppt_cyc:
		set_payload(text, "%" PRIx64, p->cyc.value);
		break;
	case ppt_mnt:
		set_payload(text, "%" PRIx64, p->mnt.payload);
		break;
	case ppt_exstop:
		set_payload(text, "%s", p->exstop.ip ? "ip" : "");
		break;
	case ppt_mwait:
		set_payload(text, "%08x, %08x", p->mwait.hints, p->mwait.ext);
		break;
	case ppt_pwre:
		set_payload(text, "c%u.%u%s", c_state(p->pwre.state), c_state(p->pwre.sub_state),
			    p->pwre.hw ? ", hw" : "");
		break;
	case ppt_pwrx:
		set_payload(text, "%s: c%u, c%u", wake_reason(&p->pwrx), c_state(p->pwrx.last),
			    c_state(p->pwrx.deepest));
		break;
	case ppt_ptw:
		set_payload(text, "%x: %" PRIx64 "%s", p->ptw.plc, p->ptw.payload,
			    p->ptw.ip ? ", ip" : "");
		break;
	default:
		break;
	}
}

/* The events of CFE packets, by their number, and how ptdump shows the vector of each. */
static const struct {
	const char *name;
	int vector_base; /* 0 if it has no vector */
} events[] = {
	[1] = { "intr", 10 },	 [2] = { "iret" },	 [3] = { "smi" },
	[4] = { "rsm" },	 [5] = { "sipi", 16 },	 [6] = { "init" },
	[7] = { "vmentry" },	 [8] = { "vmexit" },	 [9] = { "vmexit_intr", 10 },
	[10] = { "shutdown" },	 [12] = { "uintr", 10 }, [13] = { "uiret" },
	[14] = { "swintr", 10 }, [15] = { "syscall" },
};

const char *ptdump_event_type(const struct packet *packet)
{
	static const char *const data[] = { "cr2", "vmxq", "vmxr" };
	u8 type = packet->detail;

	if (packet->type == PACKET_CFE)
		return (type < ARRAY_SIZE(events) ? events[type].name : NULL) ?: "unknown";
	if (packet->type == PACKET_EVD)
		return type < ARRAY_SIZE(data) ? data[type] : "unknown";
	return NULL;
}

static void describe_cfe(const struct packet *packet, const char *ip, struct packet_text *text)
{
	int base = packet->detail < ARRAY_SIZE(events) ? events[packet->detail].vector_base : 0;

	if (base)
		set_payload(text, base == 10 ? "%u: %u%s" : "%u: %x%s", packet->detail,
			    (u8)packet->payload, ip);
	else
		set_payload(text, "%u%s", packet->detail, ip);
}

static void describe_trig(const struct packet *packet, const char *ip, struct packet_text *text)
{
	const char *multiple = packet->detail & TRIG_MULTIPLE ? ", mult" : "";

	if (packet->detail & TRIG_HAS_COUNT)
		set_payload(text, "%02x%s%s, icnt: %u", (u8)packet->payload, ip, multiple,
			    (u16)(packet->payload >> 8));
	else
		set_payload(text, "%02x%s%s", (u8)packet->payload, ip, multiple);
}

/* A packet that libipt 2.0 does not know.  Intel's ptdump has no spelling for PEBS blocks. */
static void describe_newer(const struct packet *packet, struct packet_text *text)
{
	const char *ip = packet->claims_fup ? ", ip" : "";

	switch (packet->type) {
	case PACKET_CFE:
		text->name = "cfe";
		describe_cfe(packet, ip, text);
		break;
	case PACKET_TRIG:
		text->name = "trig";
		describe_trig(packet, ip, text);
		break;
	case PACKET_EVD:
	case PACKET_BIP:
		text->name = packet->type == PACKET_EVD ? "evd" : "bip";
		set_payload(text, "%u: %" PRIx64, packet->detail, packet->payload);
		break;
	case PACKET_BBP:
		text->name = "bbp";
		set_payload(text, "%u, %d-byte", packet->detail,
			    packet->payload & BBP_SMALL_ITEMS ? 4 : 8);
		break;
	case PACKET_BEP:
		text->name = "bep";
		set_payload(text, "%s", packet->claims_fup ? "ip" : "");
		break;
	default:
		text->name = names[ppt_invalid];
		break;
	}
}

void ptdump_describe_packet(const struct packet_walk *walk, struct packet_text *text)
{
	const struct pt_packet *packet = &walk->packet;
	const struct packet *ours = &walk->ours;

	/* A newer libipt may know kinds of packet that the table lacks. */
	text->name = (packet->type < ARRAY_SIZE(names) ? names[packet->type] : NULL) ?: "<unknown>";
	text->payload[0] = '\0';
	if (packet->type == ppt_unknown)
		describe_newer(ours, text);
	else if (packet_has_address(ours))
		describe_address(ours, text);
	else
		describe_payload(packet, text);
	if (ours->type == PACKET_MODE_EXEC && (ours->payload & MODE_EXEC_INTERRUPTS))
		stpcpy(strchr(text->payload, '\0'), text->payload[0] ? ", if" : "if");
}
