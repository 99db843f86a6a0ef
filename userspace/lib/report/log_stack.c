// SPDX-License-Identifier: GPL-2.0
/*
 * The backtraces in the kernel's log.  On x86, each has a "RIP:" line for an instruction that was
 * interrupted, and after "Call Trace:" a line for each return address.
 */
#include "report/log_chain.h"
#include "report/log_stack.h"

#define KERNEL_RIP "RIP: 0010:"
#define USER_RIP "RIP: 00"

/* A backtrace starts within so many lines of its headline, and has no more lines than this. */
#define MAX_PREAMBLE 64
#define MAX_LINES 2048

/* Returns the address of "function+0x1a/0x40 [module]" or of "0xffff...", or else 0. */
static u64 parse_address(const struct symbols *symbols, const char *text)
{
	size_t length = strcspn(text, "+ ");
	u64 offset, size, found = 0;
	const char *module;
	char *end;

	if (starts_with(text, "0x"))
		return strtoull(text, NULL, 16);
	if (text[length] != '+')
		return 0;
	offset = strtoull(text + length + 1, &end, 16);
	size = *end == '/' ? strtoull(end + 1, &end, 16) : 0;
	module = starts_with(end, " [") ? end + strlen(" [") : NULL;
	/* Static functions share names, so the module and the size choose among them. */
	array_for_each(symbol, &symbols->table)
		if (symbol->name[0] == text[0] && !strncmp(symbol->name, text, length) &&
		    !symbol->name[length] &&
		    (!symbol->module || (module && starts_with(module, symbol->module))) &&
		    (!found || symbol->end - symbol->start == size || module))
			found = symbol->start + offset;
	return found;
}

/* Add the frame that @text names.  Returns false if that is neither a function nor an address. */
static bool add_frame(struct recording *recording, struct saved_stack *stack, const char *text,
		      enum saved_kind kind)
{
	struct saved_frame frame = { parse_address(&recording->kernel_symbols, text),
				     KERNEL_IMAGE_BASE, kind };
	size_t length = strcspn(text, "+ "), count = stack->frames.count;

	/* Reserved memory has the symbols only of the code that its traces ran. */
	if (!frame.address && text[length] == '+')
		frame.name = recording_keep(recording, (struct bytes){ (const u8 *)text, length });
	else if (!frame.address && !starts_with(text, "0x"))
		return false;
	/* A dump of the registers is printed again where the unwinder meets them. */
	if (kind != SAVED_INTERRUPTED || !count ||
	    stack->frames.items[count - 1].name != frame.name ||
	    stack->frames.items[count - 1].address != frame.address)
		*array_push(&stack->frames) = frame;
	return true;
}

/* Take one line of a backtrace.  Returns false if the backtrace ends there. */
static bool take_line(struct recording *recording, struct saved_stack *stack, const char *text,
		      bool in_calls)
{
	static const char *const ends[] = { "Modules linked in*", "---\\[ end*", "Kernel Offset*",
					    "Call Trace:", "Kernel panic*" };

	if (starts_with(text, KERNEL_RIP))
		return add_frame(recording, stack, text + strlen(KERNEL_RIP), SAVED_INTERRUPTED);
	if (!in_calls)
		return true;
	stack->complete = starts_with(text, USER_RIP) || !strcmp(text, " </TASK>");
	if (stack->complete || name_matches_any(text, ends, ARRAY_SIZE(ends)))
		return false;
	/* The unwinder marks with "?" what it merely found on the stack. */
	if (text[0] != ' ' || strchr("?< ", text[1]) || !strstr(text, "0x"))
		return true;
	return add_frame(recording, stack, text + 1, SAVED_CALLER);
}

/* The link register is not always a caller, and where it is, the list of callers may lack it. */
static void add_link(struct recording *recording, struct saved_stack *stack, const char *place)
{
	const struct saved_frame *last = stack->frames.items + stack->frames.count;

	if (stack->frames.count && last[-1].kind == SAVED_INTERRUPTED &&
	    frame_chain_link_is_caller(&recording->kernel_symbols, last[-1].address,
				       parse_address(&recording->kernel_symbols, place)))
		add_frame(recording, stack, place, SAVED_CALLER);
}

/* Whether the list of callers begins by repeating what the registers gave at @place. */
static bool repeats_registers(struct recording *recording, const struct saved_stack *stack,
			      const char *place, size_t given)
{
	u64 address = parse_address(&recording->kernel_symbols, place);

	for (size_t i = stack->frames.count - given; i < stack->frames.count; i++)
		if (stack->frames.items[i].address == address)
			return true;
	return false;
}

/* take_line() for the other architectures.  @given counts the last frames, if they are registers. */
static bool take_chain_line(struct recording *recording, struct saved_stack *stack,
			    struct chain_line line, size_t *given)
{
	size_t before = stack->frames.count;

	stack->complete = line.kind == CHAIN_ROOT || line.kind == CHAIN_FROM_USER;
	if (!line.place)
		return line.kind == CHAIN_OTHER || line.kind == CHAIN_START;
	if (repeats_registers(recording, stack, line.place, *given)) {
		*given -= line.kind != CHAIN_LINK;
		return !stack->complete;
	}
	if (line.kind == CHAIN_LINK)
		add_link(recording, stack, line.place);
	else if (!add_frame(recording, stack, line.place,
			    line.kind == CHAIN_IP ? SAVED_INTERRUPTED : SAVED_CALLER))
		return false;
	if (line.kind != CHAIN_LINK)
		*given = 0;
	if (line.kind == CHAIN_IP || line.kind == CHAIN_LINK)
		*given += stack->frames.count - before;
	return !stack->complete;
}

void log_stack_read(struct recording *recording, const struct log_line *headline,
		    struct saved_stack *stack)
{
	const struct log *log = &recording->log;
	const struct arch *arch = recording_arch(recording);
	size_t first = headline - log->lines.items, given = 0;
	bool in_calls = false;

	for (size_t i = first + 1;
	     i < min_u64(log->lines.count, first + (in_calls ? MAX_LINES : MAX_PREAMBLE)); i++) {
		const struct log_line *line = &log->lines.items[i];

		if (line->tid != headline->tid)
			continue;
		if (arch != &arch_x86) {
			struct chain_line parsed = log_chain_parse(arch, line->text, in_calls);

			if (!take_chain_line(recording, stack, parsed, &given))
				break;
			in_calls |= parsed.kind == CHAIN_START;
			continue;
		}
		if (!take_line(recording, stack, line->text, in_calls))
			break;
		in_calls |= !strcmp(line->text, "Call Trace:");
	}
}
