// SPDX-License-Identifier: GPL-2.0
/* One table has the flags of both tools, and gives their --help too. */
#include <cpuid.h>
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "base/file.h"
#include "base/message.h"
#include "intel_flags.h"
#include "job.h"

/* One use of a flag, as it was typed. */
struct flag_use {
	const struct flag *flag;
	const char *word;
	const char *part; /* what stood for the "<...>" in the flag's name, and the rest */
	const char *value;
};

struct flag {
	unsigned int tools;
	const char *name;
	const char *value; /* the name in --help of the argument that follows it, or NULL */
	const char *help; /* NULL to leave it out of --help: an alias, or a refused flag */
	void (*take)(struct request *request, const struct flag_use *use);
	size_t field;
	u64 max;
};

void intel_flags_refuse(const struct request *request, const char *format, ...)
{
	char command[32];
	va_list arguments;

	snprintf(command, sizeof(command), "ptconvert %s", request->tool->name);
	va_start(arguments, format);
	refuse_usage(command, format, arguments);
}

/*
 * Scan a number as C does, so that "0x" makes it hexadecimal.  Returns the rest of @text, or
 * NULL on failure or if @text is NULL, so that scans can be chained.
 */
static const char *scan_number(const char *text, u64 max, u64 *number)
{
	char *end;

	if (!text || !isdigit((u8)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return errno || *number > max ? NULL : end;
}

/* Scan @separator and then a number, in the same way. */
static const char *scan_after(const char *text, char separator, u64 max, u64 *number)
{
	return text && *text == separator ? scan_number(text + 1, max, number) : NULL;
}

static bool is_at_end(const char *rest)
{
	return rest && !*rest;
}

/* cut_base() and cut_range() take a suffix off the path, unless it is part of the name. */
static bool cut_base(struct file_part *part)
{
	char *colon = strrchr(part->path, ':');
	u64 base;

	if (!is_at_end(scan_after(colon, ':', UINT64_MAX, &base)))
		return false;
	part->base = base;
	*colon = '\0';
	return true;
}

static void cut_range(const struct request *request, struct file_part *part)
{
	char *colon = strrchr(part->path, ':');
	u64 from, to = 0;
	const char *rest = scan_after(colon, ':', UINT64_MAX, &from);

	if (!is_at_end(rest) && !is_at_end(scan_after(rest, '-', UINT64_MAX, &to)))
		return;
	if (*rest && to <= from)
		intel_flags_refuse(request, "the range in %s is empty", part->path);
	part->from = from;
	part->to = to;
	*colon = '\0';
}

static void *field_of(struct request *request, const struct flag_use *use)
{
	return (char *)request + use->flag->field;
}

static void turn_on(struct request *request, const struct flag_use *use)
{
	*(bool *)field_of(request, use) = true;
}

static void turn_off(struct request *request, const struct flag_use *use)
{
	*(bool *)field_of(request, use) = false;
}

static struct setting setting_of(const struct request *request, const struct flag_use *use)
{
	struct setting setting = { true };

	if (!is_at_end(scan_number(use->value, use->flag->max, &setting.value)))
		intel_flags_refuse(request, "%s takes a number up to %#" PRIx64 ", not %s",
				   use->word, use->flag->max, use->value);
	return setting;
}

static void take_number(struct request *request, const struct flag_use *use)
{
	*(struct setting *)field_of(request, use) = setting_of(request, use);
}

static void take_filter(struct request *request, const struct flag_use *use)
{
	u64 index;
	const char *rest = scan_number(use->part, NR_FILTERS - 1, &index);

	if (!rest || rest != strrchr(use->part, '_'))
		intel_flags_refuse(request, "there is no flag %s; the filters are 0 to %d",
				   use->word, NR_FILTERS - 1);
	*(struct setting *)((char *)field_of(request, use) + index * sizeof(request->filters[0])) =
		setting_of(request, use);
}

static struct pt_cpu this_cpu(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx != signature_INTEL_ebx)
		return (struct pt_cpu){};
	__cpuid(1, eax, ebx, ecx, edx);
	return (struct pt_cpu){ pcv_intel, (eax >> 8 & 0xf) + (eax >> 20 & 0xff),
				(eax >> 4 & 0xf) | (eax >> 12 & 0xf0), eax & 0xf };
}

static void take_cpu(struct request *request, const struct flag_use *use)
{
	u64 family = 0, model = 0, stepping = 0;
	const char *rest = scan_after(scan_number(use->value, UINT16_MAX, &family), '/', UINT8_MAX,
				      &model);

	request->has_cpu = true;
	if (!strcmp(use->value, "none"))
		request->cpu = (struct pt_cpu){};
	else if (!strcmp(use->value, "auto"))
		request->cpu = this_cpu();
	else if (is_at_end(rest) || is_at_end(scan_after(rest, '/', UINT8_MAX, &stepping)))
		request->cpu = (struct pt_cpu){ pcv_intel, family, model, stepping };
	else
		intel_flags_refuse(request,
				   "--cpu takes none, auto or FAMILY/MODEL[/STEPPING], not %s",
				   use->value);
}

static void set_trace(struct request *request, const char *path)
{
	if (request->trace.path)
		intel_flags_refuse(request, "give one trace, not %s as well", path);
	request->trace.path = xstrdup(path);
}

static void take_stream(struct request *request, const struct flag_use *use)
{
	set_trace(request, use->value);
	cut_range(request, &request->trace);
}

static void take_task(struct request *request, const struct flag_use *use)
{
	set_trace(request, use->value);
	request->task = strchr(use->word, ':') + 1;
	request->trace_has_code = starts_with(use->word, "--core:");
}

static void take_code(struct request *request, const struct flag_use *use)
{
	struct file_part *part = array_push(&request->code);

	part->path = xstrdup(use->value);
	part->is_raw = !strcmp(use->word, "--raw");
	if (!cut_base(part) && part->is_raw)
		intel_flags_refuse(request, "--raw takes FILE:BASE, not %s", use->value);
	if (part->is_raw)
		cut_range(request, part);
}

static void take_sysroot(struct request *request, const struct flag_use *use)
{
	if (!is_directory(use->value))
		intel_flags_refuse(request, "--sysroot takes a directory, not %s", use->value);
	request->input.sysroot = use->value;
}

static void refuse_sideband(struct request *request, const struct flag_use *use)
{
	intel_flags_refuse(request,
			   "%s is not supported; give --core:<tid> the whole dump or perf.data",
			   use->word);
}

static void refuse_newer(struct request *request, const struct flag_use *use)
{
	intel_flags_refuse(request, "%s is not supported, since libipt 2.0 lacks it", use->word);
}

static void print_version(struct request *request, const struct flag_use *use UNUSED)
{
	struct pt_version libipt = pt_library_version();

	printf("%s (ptconvert " PTSNAP_VERSION ") with libipt %u.%u.%u\n", request->tool->name,
	       libipt.major, libipt.minor, libipt.patch);
	exit(STATUS_WHOLE);
}

static void print_help(struct request *request, const struct flag_use *use);

#define BOTH (PTDUMP | PTXED)
#define AT(member) offsetof(struct request, member)
#define SWITCH(tools, name, member, help)                    \
	{                                                    \
		tools, name, NULL, help, turn_on, AT(member) \
	}
#define NUMBER(tools, name, member, max, help)                       \
	{                                                            \
		tools, name, "N", help, take_number, AT(member), max \
	}
#define FILTER(name, member, max, help)                                                         \
	{                                                                                       \
		PTXED, "--filter:addr<n>_" name, "N", help, take_filter, AT(filters[0].member), \
			max                                                                     \
	}

static const struct flag flags[] = {
	{ BOTH, "--core:list", "FILE", "name the threads and CPUs that a dump has", take_task },
	{ PTDUMP, "--core:<tid>", "FILE", "the trace of one of them", take_task },
	{ PTXED, "--core:<tid>", "FILE", "the trace of one of them, and its code", take_task },
	{ PTXED, "--core-pt:<tid>", "FILE", "only its trace", take_task },
	{ PTXED, "--pt", "FILE[:FROM[-TO]]", "a raw stream, or those bytes of it", take_stream },
	{ PTXED, "--elf", "FILE[:BASE]", "code: a program, a library or a dump", take_code },
	{ PTXED, "--raw", "FILE[:FROM[-TO]]:BASE", "code: bare bytes, at that address", take_code },
	{ PTXED, "--sysroot", "DIR", "look here first for a dump's programs", take_sysroot },

	{ BOTH, "--cpu", "F/M[/S]", "whose errata to allow for; also none or auto", take_cpu },
	NUMBER(BOTH, "--mtc-freq", mtc_freq, 15, "the event's mtc_period"),
	NUMBER(BOTH, "--nom-freq", nom_freq, UINT8_MAX, "the TSC's ratio to the bus clock"),
	NUMBER(BOTH, "--cpuid-0x15.eax", cpuid_eax, UINT32_MAX, "this many crystal ticks last"),
	NUMBER(BOTH, "--cpuid-0x15.ebx", cpuid_ebx, UINT32_MAX, "as long as this many of the TSC"),
	FILTER("cfg", action, 15, "address filter 0 to 3: 1 traces, 2 stops"),
	FILTER("a", bounds[0], UINT64_MAX, "its first address"),
	FILTER("b", bounds[1], UINT64_MAX, "its last"),

	SWITCH(PTDUMP, "--no-sync", no_sync, "start at the first byte, not the first PSB"),
	SWITCH(PTDUMP, "--quiet", packets.quiet, "print errors only"),
	SWITCH(PTDUMP, "--no-pad", packets.no_pad, "hide PAD"),
	SWITCH(PTDUMP, "--no-timing", packets.no_timing, "hide TSC, TMA, MTC, CYC and CBR"),
	SWITCH(PTDUMP, "--no-cyc", packets.no_cyc, "hide CYC, and keep it out of the time"),
	SWITCH(PTDUMP, "--no-offset", packets.no_offset, "hide the offsets"),
	SWITCH(PTDUMP, "--raw", packets.raw, "add each packet's bytes"),
	SWITCH(PTDUMP, "--lastip", packets.lastip, "add whole addresses"),
	SWITCH(PTDUMP, "--exec-mode", packets.exec_mode, "add what a MODE.Exec means"),
	SWITCH(PTDUMP, "--time", packets.time, "add the TSC at each timing packet"),
	SWITCH(PTDUMP, "--tcal", packets.tcal, "or add the TSC ticks per core cycle"),
	SWITCH(PTDUMP, "--time-delta", packets.time_delta, "give either as its change"),
	SWITCH(PTDUMP, "--no-tcal", packets.no_tcal, "never work that rate out"),
	SWITCH(PTDUMP, "--keep-tcal-on-ovf", packets.keep_tcal_on_ovf, "trust it after an OVF"),
	SWITCH(PTDUMP, "--no-wall-clock", packets.no_wall_clock, "count from 0 until a TSC comes"),

	SWITCH(PTXED, "--quiet", insns.quiet, "print errors and counts only; also -q"),
	SWITCH(PTXED, "-q", insns.quiet, NULL),
	SWITCH(PTXED, "--verbose", verbose, "list the segments of each ELF file; also -v"),
	SWITCH(PTXED, "-v", verbose, NULL),
	SWITCH(PTXED, "--att", insns.att, "use AT&T's syntax"),
	SWITCH(PTXED, "--no-inst", insns.no_inst, "hide the disassembly"),
	SWITCH(PTXED, "--raw-insn", insns.raw_insn, "add each instruction's bytes"),
	SWITCH(PTXED, "--offset", insns.offset, "add how far the trace has been read"),
	SWITCH(PTXED, "--time", insns.time, "add the TSC at the latest event"),
	SWITCH(PTXED, "--event:time", insns.event_time, "add the TSC to events"),
	SWITCH(PTXED, "--event:ip", insns.event_ip, "add addresses to events"),
	SWITCH(PTXED, "--event:tick", insns.event_tick, "add an event whenever time moves"),
	SWITCH(PTXED, "--stat", insns.stat, "end with counts"),
	SWITCH(PTXED, "--stat:insn", insns.stat_insn, "end with that of instructions"),
	SWITCH(PTXED, "--stat:blocks", insns.stat_blocks, "end with that of blocks"),
	SWITCH(PTXED, "--check", insns.check, "have our decoder confirm each kind of branch"),
	SWITCH(PTXED, "--insn-decoder", insns.insn_decoder, "decode one instruction at a time"),
	{ PTXED, "--block-decoder", NULL, "or a block at a time, the default", turn_off,
	  AT(insns.insn_decoder) },
	SWITCH(PTXED, "--block:show-blocks", insns.show_blocks, "mark where each block starts"),
	SWITCH(PTXED, "--block:end-on-call", insns.end_on_call, "end one at every call"),
	SWITCH(PTXED, "--block:end-on-jump", insns.end_on_jump, "end one at every jump"),
	NUMBER(PTXED, "--iscache-limit", cache_limit, UINT64_MAX, "bytes of files to keep mapped"),

	{ BOTH, "--help", NULL, "print this; also -h", print_help },
	{ BOTH, "-h", NULL, NULL, print_help },
	{ BOTH, "--version", NULL, "print the version", print_version },

	{ BOTH, "--sb", .take = refuse_sideband },
	{ BOTH, "--sb:<any>", .take = refuse_sideband },
	{ BOTH, "--pevent", .take = refuse_sideband },
	{ BOTH, "--pevent:<any>", .take = refuse_sideband },
	{ PTXED, "--<any>:keep-tcal-on-ovf", .take = refuse_newer },
	{ PTXED, "--event:iflags", .take = refuse_newer },
	{ PTXED, "--resync-on-error", .take = refuse_newer },
};

static void print_help(struct request *request, const struct flag_use *use UNUSED)
{
	const struct intel_tool *tool = request->tool;

	printf("usage: ptconvert %s %s\n\n%s\n", tool->name, tool->usage, tool->about);
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++)
		if ((flag->tools & tool->id) && flag->help)
			printf("  %s %-*s %s\n", flag->name, 27 - (int)strlen(flag->name),
			       flag->value ?: "", flag->help);
	printf("\n" STATUS_HELP "\nexamples:\n%s", tool->examples);
	exit(STATUS_WHOLE);
}

/* A "<...>" in @name stands for one or more characters. */
static bool matches(const char *name, struct flag_use *use)
{
	size_t before = strcspn(name, "<"), length = strlen(use->word);
	const char *after = strchr(name, '>');

	if (!after++)
		return !strcmp(name, use->word);
	if (length <= before + strlen(after) || strncmp(name, use->word, before) != 0)
		return false;
	use->part = use->word + before;
	return !strcmp(use->word + length - strlen(after), after);
}

static struct flag_use find_flag(const struct request *request, const char *word)
{
	struct flag_use use = { .word = word };

	for (use.flag = flags; use.flag < flags + ARRAY_SIZE(flags); use.flag++)
		if ((use.flag->tools & request->tool->id) && matches(use.flag->name, &use))
			return use;
	if (word[0] == '-' && word[1])
		intel_flags_refuse(request, "there is no flag %s", word);
	intel_flags_refuse(request, "%s must follow --pt, --core:<tid>, --elf or --raw", word);
}

void intel_flags_parse(char **arguments, struct request *request)
{
	while (*arguments) {
		const char *word = *arguments++;
		struct flag_use use;

		if (request->tool->id == PTDUMP && (word[0] != '-' || !word[1])) {
			take_stream(request, &(struct flag_use){ .value = word });
			continue;
		}
		use = find_flag(request, word);
		if (use.flag->value && (!*arguments || starts_with(*arguments, "--")))
			intel_flags_refuse(request, "%s must follow %s", use.flag->value, word);
		if (use.flag->value)
			use.value = *arguments++;
		use.flag->take(request, &use);
	}
	if (!request->trace.path)
		intel_flags_refuse(request,
				   "give a trace: a raw stream, or --core:<tid> and a dump");
}

void intel_flags_release(struct request *request)
{
	array_for_each(part, &request->code)
		free(part->path);
	free(request->code.items);
	free(request->trace.path);
	free(request->input.elf_files.items);
}
