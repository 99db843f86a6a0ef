// SPDX-License-Identifier: GPL-2.0
/* Whose code a step is in, and which of the program's own steps led there. */
#include "cause/inquiry.h"
#include "report/own_code.h"

#define MATCHES(name, patterns) name_matches_any(name, patterns, ARRAY_SIZE(patterns))

/* How deeply the calls may nest that place_before() passes over. */
#define MAX_DEPTH 512

enum site_kind {
	SITE_NOT_LOOKED_AT,
	SITE_OWN,
	SITE_INLINED_RUNTIME, /* or a template's instance, in the program's own file */
	SITE_LIBRARY,
};

/* What a kernel has in place of the C library. */
static const char *const kernel_helpers[] = {
	"mem*",	    "__mem*",	    "str*",	     "__pi_*",	   "rep_movs_*",       "rep_stos_*",
	"*kfree*",  "kvfree*",	    "vfree",	     "*kmalloc*",  "*kmem_cache_*",    "*slab*",
	"__list_*", "_raw_*",	    "mutex_*",	     "__mutex_*",  "refcount_*",       "*_thunk*",
	"*sprintf", "*snprintf",    "string*",	     "_printk",	   "vprintk*",	       "rb_*",
	"__rb_*",   "_copy_*_user", "sized_strscpy", "__fentry__", "set_freepointer*",
};

static const char *const deleting_destructors[] = { "_ZN*D0Ev" };

static const char *const kernel_headers[] = { "*include/linux/*", "*include/asm/*",
					      "*include/asm-generic/*" };

static struct place place_at(const struct inquiry *inquiry, u32 position)
{
	const struct site *site = inquiry_site(inquiry, position);

	return (struct place){ site->address, site->function };
}

static enum site_kind classify(const struct inquiry *inquiry, u32 position)
{
	struct place place = place_at(inquiry, position);

	if (place.function.role == ROLE_JUMP_THUNK || place.function.role == ROLE_RETURN_THUNK)
		return SITE_LIBRARY;
	if (is_kernel_address(place.address))
		return MATCHES(place.function.name, kernel_helpers) ? SITE_LIBRARY : SITE_OWN;
	if (is_runtime_binary(&place.function))
		return SITE_LIBRARY;
	/* A deleting destructor is the compiler's way to run a "delete" in its caller. */
	if (MATCHES(place.function.name, deleting_destructors))
		return SITE_INLINED_RUNTIME;
	return is_own_place(inquiry->report->recording, &place) ? SITE_OWN : SITE_INLINED_RUNTIME;
}

static enum site_kind kind_at(struct inquiry *inquiry, u32 position)
{
	u8 *kind = &inquiry->site_kinds[inquiry->history->steps.items[position].site];

	if (!*kind)
		*kind = classify(inquiry, position);
	return *kind;
}

bool place_is_own(struct inquiry *inquiry, u32 position)
{
	return kind_at(inquiry, position) == SITE_OWN;
}

bool place_is_library(struct inquiry *inquiry, u32 position)
{
	return kind_at(inquiry, position) == SITE_LIBRARY;
}

static bool is_branch(const struct inquiry *inquiry, u32 position, enum branch branch)
{
	return history_kind(inquiry->history, position) == STEP_INSTRUCTION &&
	       inquiry_site(inquiry, position)->branch == branch;
}

/* Does the call at @position return to @address?  One in a retpoline is never returned to. */
static bool returns_to(const struct inquiry *inquiry, u32 position, u64 address)
{
	const struct site *site = inquiry_site(inquiry, position);

	return site->address + site->length == address || site->function.role == ROLE_JUMP_THUNK ||
	       site->function.role == ROLE_RETURN_THUNK;
}

u32 place_before(const struct inquiry *inquiry, u32 position)
{
	const struct history *history = inquiry->history;
	u64 returns[MAX_DEPTH];
	size_t depth = 0;

	for (u32 later = position, at; (at = history_previous(history, later)) != NO_POSITION;
	     later = at) {
		enum step_kind kind = history_kind(history, at);
		bool comes_back = is_branch(inquiry, at, BRANCH_RETURN) ||
				  is_branch(inquiry, at, BRANCH_FAR_RETURN);

		if (kind == STEP_GAP || kind == STEP_ENTRY || (comes_back && depth == MAX_DEPTH) ||
		    inquiry_site(inquiry, at)->function.role == ROLE_TASK_SWITCH)
			break;
		if (comes_back) {
			returns[depth++] = inquiry_site(inquiry, later)->address;
		} else if (kind == STEP_INTERRUPT || kind == STEP_SIGNAL) {
			if (!depth--)
				break;
		} else if (depth && is_branch(inquiry, at, BRANCH_CALL)) {
			depth -= returns_to(inquiry, at, returns[depth - 1]);
		}
		if (!depth && kind == STEP_INSTRUCTION)
			return at;
	}
	return NO_POSITION;
}

u32 place_entry_call(const struct inquiry *inquiry, u32 position)
{
	u64 start = inquiry_site(inquiry, position)->function.start;

	while (position != NO_POSITION && inquiry_site(inquiry, position)->function.start == start)
		position = place_before(inquiry, position);
	return position;
}

u32 place_own_caller(struct inquiry *inquiry, u32 position)
{
	while (position != NO_POSITION && !place_is_own(inquiry, position))
		position = place_before(inquiry, position);
	return position;
}

const char *place_callee(const struct inquiry *inquiry, u32 position)
{
	static const char suffix[] = "@plt";
	u32 next = history_next(inquiry->history, position);
	const struct function *function;

	/* An entry in the PLT has the name that the source used, and the function often has not. */
	for (; next != NO_POSITION; next = history_next(inquiry->history, next)) {
		function = &inquiry_site(inquiry, next)->function;
		if (function->name && strstr(function->name, suffix))
			return recording_keep(inquiry->report->recording,
					      (struct bytes){ (const u8 *)function->name,
							      strstr(function->name, suffix) -
								      function->name });
		if (function->role != ROLE_JUMP_THUNK)
			return function->name ?: "?";
	}
	return "?";
}

/* Returns the innermost line at @place that is not in one of the kernel's headers. */
static struct source_line kernel_line(struct recording *recording, const struct place *place)
{
	struct source_line lines[MAX_INLINED];
	size_t count = lines_find(recording, &place->function, place->address, lines), at = 0;

	while (at + 1 < count && MATCHES(lines[at].file, kernel_headers))
		at++;
	return lines[at];
}

static char *function_at(struct inquiry *inquiry, u32 position, struct source_line *line)
{
	struct recording *recording = inquiry->report->recording;
	struct place place = place_at(inquiry, position);

	if (!is_kernel_address(place.address))
		return own_function_at(recording, &place, line);
	*line = kernel_line(recording, &place);
	return line->function ? xstrdup(line->function) : function_source_name(&place.function);
}

struct source_line place_line(struct inquiry *inquiry, u32 position)
{
	struct source_line line;

	free(function_at(inquiry, position, &line));
	return line;
}

void place_describe(struct inquiry *inquiry, u32 position, struct hop *hop)
{
	const struct chunk *chunk = history_chunk(inquiry->history, position);
	const struct stream *stream = inquiry->history->threads.items[chunk->thread].stream;
	struct place place = place_at(inquiry, position);
	char *parameters;

	hop->function = function_at(inquiry, position, &hop->line);
	parameters = strchr(hop->function, '(');
	if (parameters && parameters != hop->function && !strpbrk(hop->function, "{") &&
	    !strstr(hop->function, "operator") && !starts_with(parameters, "(anon") &&
	    parameters[-1] != '.')
		*parameters = '\0';
	hop->place = function_place(&place.function, place.address);
	hop->cpu = stream->info.cpu;
	hop->tid = stream_is_cpu(stream) ? chunk->tid : stream->info.tid;
	hop->is_elsewhere = chunk->thread;
}
