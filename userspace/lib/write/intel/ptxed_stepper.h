/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_STEPPER_H
#define PTSNAP_WRITE_INTEL_PTXED_STEPPER_H

#include <intel-pt.h>

#include "base/base.h"

/*
 * Either of libipt's flow decoders.  The instruction decoder is made to look
 * like the other: its blocks hold one instruction, whose bytes come with it.
 */
struct stepper {
	struct pt_block_decoder *blocks;
	struct pt_insn_decoder *instructions; /* if @blocks is NULL */
};

void stepper_open(struct stepper *stepper, const struct pt_config *config, struct pt_image *image,
		  bool by_block);
void stepper_close(struct stepper *stepper);

/* Each returns libipt's status.  A step that fails may still have run some instructions. */
int stepper_sync(struct stepper *stepper);
int stepper_event(struct stepper *stepper, struct pt_event *event);
int stepper_next(struct stepper *stepper, struct pt_block *block);

/* How far it has read, and the time there if that is known. */
u64 stepper_offset(const struct stepper *stepper);
bool stepper_tsc(const struct stepper *stepper, u64 *tsc);

#endif
