/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One interface to libipt's block and instruction decoders.  The instruction decoder is made to
 * look like the other: each of its blocks holds one instruction, with its bytes.
 */
#ifndef PTSNAP_WRITE_INTEL_PTXED_STEPPER_H
#define PTSNAP_WRITE_INTEL_PTXED_STEPPER_H

#include <intel-pt.h>

#include "base/base.h"

struct stepper {
	struct pt_block_decoder *blocks;
	struct pt_insn_decoder *instructions; /* used if @blocks is NULL */
};

void stepper_open(struct stepper *stepper, const struct pt_config *config, struct pt_image *image,
		  bool by_block);
void stepper_close(struct stepper *stepper);

/* Each returns libipt's status.  A step that fails may still have run some instructions. */
int stepper_sync(struct stepper *stepper);
int stepper_event(struct stepper *stepper, struct pt_event *event);
int stepper_next(struct stepper *stepper, struct pt_block *block);

/* The decoder's offset in the trace, and the time there; false if that is unknown. */
u64 stepper_offset(const struct stepper *stepper);
bool stepper_tsc(const struct stepper *stepper, u64 *tsc);

#endif
