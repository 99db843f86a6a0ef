/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_INTEL_MAIN_H
#define PTCONVERT_INTEL_MAIN_H

#include "read/input.h"
#include "write/intel/ptdump_list.h"
#include "write/intel/ptxed_list.h"

#define NR_FILTERS 4

/* FILE[:FROM[-TO]], and where it goes if it is code. */
struct file_part {
	char *path;
	u64 from;
	u64 to; /* or 0 for the end */
	u64 base;
	bool is_raw;
	bool is_taken; /* by the dump's reader, so that libipt need not load it */
};

/* A flag's number, which overrides what a dump says. */
struct setting {
	bool given;
	u64 value;
};

/* What a command line in Intel's style asks for. */
struct request {
	const struct front_end *tool;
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

	struct packet_style packets;
	struct insn_style insns;
};

/* The trace that it names.  A raw stream gets an empty recording, to hold its losses. */
struct source {
	struct recording *recording;
	const struct stream *stream; /* NULL if it is raw */
	struct pt_config config;
};

enum tool_id {
	PTDUMP = 1,
	PTXED = 2
};

/* One of Intel's tools.  It takes their flags, and none of ptconvert's. */
struct front_end {
	const char *name;
	enum tool_id id;
	const char *summary;
	const char *usage;
	const char *about;
	const char *examples;
	const char *unknown_cpu; /* its line for a --cpu that libipt does not list */
	/* Optional.  Runs before the trace is read. */
	void (*prepare)(struct request *request);
	/* Complains and returns false on failure. */
	bool (*run)(const struct request *request, struct source *source);
};

extern const struct front_end ptdump_front_end, ptxed_front_end;

/* @arguments ends in NULL.  Returns the exit status. */
int front_end_main(const struct front_end *tool, char **arguments);

#endif
