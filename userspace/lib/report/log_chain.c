// SPDX-License-Identifier: GPL-2.0
#include "report/log_chain.h"

/* The outermost functions of a task's kernel stack, and of an idle task's */
static const char *const arm64_roots[] = { "el0_sync+", "el0_irq+", "ret_from_fork+",
					   "__primary_switched+", "__secondary_switched+" };

static bool is_arm64_root(const char *place)
{
	if (starts_with(place, "el0t_"))
		return !strstr(place, "_handler+");
	for (size_t i = 0; i < ARRAY_SIZE(arm64_roots); i++)
		if (starts_with(place, arm64_roots[i]))
			return true;
	return false;
}

/* From Linux 6.13 on, "(P)" marks an instruction that was interrupted. */
static struct chain_line parse_arm64(const char *text, bool in_calls)
{
	if (!in_calls && (starts_with(text, "pc : ") || starts_with(text, "lr : ")))
		return (struct chain_line){ *text == 'p' ? CHAIN_IP : CHAIN_LINK,
					    text + strlen("pc : ") };
	if (!in_calls)
		return (struct chain_line){ strcmp(text, "Call trace:") ? CHAIN_OTHER :
									  CHAIN_START };
	if (text[0] != ' ' || !strstr(text, "0x"))
		return (struct chain_line){ CHAIN_END };
	if (strstr(text, " (L)"))
		return (struct chain_line){ CHAIN_LINK, text + 1 };
	if (strstr(text, " (P)"))
		return (struct chain_line){ CHAIN_IP, text + 1 };
	return (struct chain_line){ is_arm64_root(text + 1) ? CHAIN_ROOT : CHAIN_CALLER, text + 1 };
}

/* A return address is "[sp] [address] place".  A tracer's hook has the true place after it. */
static struct chain_line parse_ppc64(const char *text, bool in_calls)
{
	const char *place = strstr(text, "] "), *hidden;

	if (place && (starts_with(text, "NIP [") || starts_with(text, "LR [")))
		return (struct chain_line){ *text == 'N' ? CHAIN_IP : CHAIN_LINK, place + 2 };
	if (!strcmp(text, "Call Trace:"))
		return (struct chain_line){ in_calls ? CHAIN_END : CHAIN_START };
	if (!in_calls)
		return (struct chain_line){};
	if (strstr(text, "-- interrupt: ") && strstr(text, " at 0x") && !strstr(text, " at 0xc"))
		return (struct chain_line){ CHAIN_FROM_USER };
	if (starts_with(text, "Code:") || starts_with(text, "Instruction dump:") ||
	    starts_with(text, "---[ end") || starts_with(text, "Kernel panic"))
		return (struct chain_line){ CHAIN_END };
	place = *text == '[' && place ? strstr(place + 2, "] ") : NULL;
	/* The frame that an interrupt leaves for another stack has no return address. */
	if (!place || strstr(text, " (unreliable)") || starts_with(place, "] 0x0"))
		return (struct chain_line){};
	hidden = strstr(place, " (");
	return (struct chain_line){ CHAIN_CALLER, (hidden ?: place) + 2 };
}

struct chain_line log_chain_parse(const struct arch *arch, const char *text, bool in_calls)
{
	return arch == &arch_arm64 ? parse_arm64(text, in_calls) : parse_ppc64(text, in_calls);
}
