/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ptdump and ptxed, which take the flags of Intel's tools and none of ptconvert's.  This is what
 * the two share: finding the trace, and describing the processor that made it.
 */
#ifndef PTCONVERT_INTEL_MAIN_H
#define PTCONVERT_INTEL_MAIN_H

#include "read/input.h"
#include "write/intel/ptdump_list.h"
#include "write/intel/ptxed_list.h"

#define NR_FILTERS 4

/* An argument FILE[:FROM[-TO]], and for code the address at which it goes. */
struct file_part {
	char *path;
	u64 from;
	u64 to; /* or 0 for the end */
	u64 base;
	bool is_raw;
	bool is_taken; /* the dump's reader handles it, so libipt need not load it */
};

/* A number from a flag, which overrides what a dump says if it is given. */
struct setting {
	bool given;
	u64 value;
};

/* What a command line in Intel's style asks for. */
struct request {
	const struct intel_tool *tool;
	struct file_part trace;
	const char *task; /* after "--core:", or NULL if @trace is a raw stream */
	bool trace_has_code;
	bool no_sync;
	bool verbose;
	ARRAY(struct file_part) code;
	const char *code_dump; /* a dump that gives the code but not the trace, or NULL */
	struct input_options input;

	bool has_cpu;
	struct pt_cpu cpu;
	struct setting mtc_freq, nom_freq, cpuid_eax, cpuid_ebx, cache_limit;
	struct {
		struct setting action, bounds[2];
	} filters[NR_FILTERS];

	struct ptdump_style packets;
	struct ptxed_style insns;
};

/* The trace that a request names.  A raw stream gets an empty recording, for its losses. */
struct trace_source {
	struct recording *recording;
	const struct stream *stream; /* NULL for a raw stream */
	struct pt_config config;
};

enum tool_id {
	PTDUMP = 1,
	PTXED = 2
};

struct intel_tool {
	const char *name;
	enum tool_id id;
	const char *summary;
	const char *usage;
	const char *about;
	const char *examples;
	const char *unknown_cpu; /* what it prints for a --cpu that libipt does not know */
	/* Optional.  Checks and completes the request before the trace is read. */
	void (*prepare)(struct request *request);
	/* Complains and returns false on failure. */
	bool (*run)(const struct request *request, struct trace_source *source);
};

extern const struct intel_tool ptdump_tool, ptxed_tool;

/* Run @tool with @arguments, which end in NULL.  Returns the exit status. */
int intel_main(const struct intel_tool *tool, char **arguments);

#endif
