/* SPDX-License-Identifier: GPL-2.0 */
/* Listing the instructions that ran, with libipt's decoders and the output of Intel's ptxed. */
#ifndef PTSNAP_WRITE_INTEL_PTXED_LIST_H
#define PTSNAP_WRITE_INTEL_PTXED_LIST_H

#include "write/intel/ptxed_image.h"

/* Each member is named after its flag.  Zeroed, they give ptxed's plain listing. */
struct ptxed_style {
	bool insn_decoder;
	bool end_on_call;
	bool end_on_jump;
	bool show_blocks;
	bool quiet;
	bool att;
	bool no_inst;
	bool offset;
	bool time;
	bool raw_insn;
	bool check;
	bool event_time;
	bool event_ip;
	bool event_tick;
	bool stat;
	bool stat_insn;
	bool stat_blocks;
};

/* List the trace in @config.  Each error is marked, and is a loss in @recording. */
void ptxed_list(const struct pt_config *config, struct ptxed_image *code,
		const struct ptxed_style *style, struct recording *recording, FILE *file);

#endif
