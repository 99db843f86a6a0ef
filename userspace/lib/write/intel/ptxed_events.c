// SPDX-License-Identifier: GPL-2.0
#include "write/intel/ptdump_text.h"
#include "write/intel/ptxed_events.h"

#define AT(label, field)                                        \
	{                                                       \
		label, offsetof(struct pt_event, variant.field) \
	}

/* Where in a struct pt_event an address is, and how ptxed labels it. */
struct address_field {
	const char *label; /* NULL if the event has no such address */
	size_t offset;
};

static const struct {
	const char *name; /* NULL if it depends on more than the type */
	struct address_field to; /* an address that the trace may suppress */
	struct address_field from;
} kinds[] = {
	[ptev_enabled] = { NULL, .from = AT("ip", enabled.ip) },
	[ptev_disabled] = { "disabled", AT("ip", disabled.ip) },
	[ptev_async_disabled] = { "disabled", AT("ip", async_disabled.ip),
				  AT("at", async_disabled.at) },
	[ptev_async_branch] = { "interrupt", AT("to", async_branch.to),
				AT("from", async_branch.from) },
	[ptev_paging] = { "paging" },
	[ptev_async_paging] = { "paging", .from = AT("ip", async_paging.ip) },
	[ptev_overflow] = { "overflow", AT("ip", overflow.ip) },
	[ptev_exec_mode] = { "exec mode", AT("ip", exec_mode.ip) },
	[ptev_tsx] = { NULL, AT("ip", tsx.ip) },
	[ptev_stop] = { "stopped" },
	[ptev_vmcs] = { "vmcs" },
	[ptev_async_vmcs] = { "vmcs", .from = AT("ip", async_vmcs.ip) },
	[ptev_exstop] = { "exstop", AT("ip", exstop.ip) },
	[ptev_mwait] = { "mwait", AT("ip", mwait.ip) },
	[ptev_pwre] = { "pwre" },
	[ptev_pwrx] = { "pwrx" },
	[ptev_ptwrite] = { "ptwrite", AT("ip", ptwrite.ip) },
	[ptev_tick] = { "tick", AT("ip", tick.ip) },
	[ptev_cbr] = { "cbr" },
	[ptev_mnt] = { "mnt" },
};

static const char *name_of(const struct pt_event *event)
{
	if (event->type == ptev_enabled)
		return event->variant.enabled.resumed ? "resumed" : "enabled";
	if (event->type == ptev_tsx && event->variant.tsx.aborted)
		return "aborted";
	if (event->type == ptev_tsx)
		return event->variant.tsx.speculative ? "begin transaction" : "committed";
	/* A newer libipt may know kinds of event that the table lacks. */
	return event->type < ARRAY_SIZE(kinds) ? kinds[event->type].name : "<unknown>";
}

static void describe_paging(u64 cr3, bool in_guest, FILE *file)
{
	fprintf(file, ", cr3: %016" PRIx64 "%s", cr3, in_guest ? ", nr" : "");
}

void ptxed_event_describe(const struct pt_event *event, FILE *file)
{
	const typeof(event->variant) *v = &event->variant;

	fputs(name_of(event), file);
	switch (event->type) {
	case ptev_paging:
		describe_paging(v->paging.cr3, v->paging.non_root, file);
		break;
	case ptev_async_paging:
		describe_paging(v->async_paging.cr3, v->async_paging.non_root, file);
		break;
	case ptev_exec_mode:
		if (mode_bits(v->exec_mode.mode))
			fprintf(file, ": %d-bit", mode_bits(v->exec_mode.mode));
		else
			fputs(": <unknown>", file);
		break;
	case ptev_vmcs:
	case ptev_async_vmcs:
		fprintf(file, ", base: %016" PRIx64,
			event->type == ptev_vmcs ? v->vmcs.base : v->async_vmcs.base);
		break;
	case ptev_mwait:
		fprintf(file, " %x %x", v->mwait.hints, v->mwait.ext);
		break;
	case ptev_pwre:
		fprintf(file, " c%u.%u%s", c_state(v->pwre.state), c_state(v->pwre.sub_state),
			v->pwre.hw ? " hw" : "");
		break;
	case ptev_pwrx:
		fprintf(file, " %s%s%sc%u (c%u)", v->pwrx.interrupt ? "int: " : "",
			v->pwrx.store ? "st: " : "", v->pwrx.autonomous ? "hw: " : "",
			c_state(v->pwrx.last), c_state(v->pwrx.deepest));
		break;
	case ptev_ptwrite:
		fprintf(file, ": %" PRIx64, v->ptwrite.payload);
		break;
	case ptev_cbr:
		fprintf(file, ": %x", v->cbr.ratio);
		break;
	case ptev_mnt:
		fprintf(file, ": %" PRIx64, v->mnt.payload);
		break;
	default:
		break;
	}
}

static void print_address(const struct pt_event *event, const struct address_field *field,
			  FILE *file)
{
	if (field->label)
		fprintf(file, ", %s: %016" PRIx64, field->label,
			*(const u64 *)((const char *)event + field->offset));
}

void ptxed_event_print_addresses(const struct pt_event *event, FILE *file)
{
	if (event->type >= ARRAY_SIZE(kinds))
		return;
	print_address(event, &kinds[event->type].from, file);
	if (!event->ip_suppressed)
		print_address(event, &kinds[event->type].to, file);
}
