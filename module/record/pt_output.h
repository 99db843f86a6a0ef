/* SPDX-License-Identifier: GPL-2.0 */
/* Where the PT unit is writing, by its registers. */
#ifndef PTSNAP_RECORD_PT_OUTPUT_H
#define PTSNAP_RECORD_PT_OUTPUT_H

#include <linux/types.h>

u64 pts_pt_output_address(u64 control, u64 base, u64 mask);

#endif
