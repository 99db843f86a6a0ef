/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_INTEL_LIBIPT_CONFIG_H
#define PTSNAP_WRITE_INTEL_LIBIPT_CONFIG_H

#include <intel-pt.h>

#include "recording/recording.h"

/* Set up libipt's @config for @stream: its trace, the processor, its clocks and filters. */
void libipt_configure(struct pt_config *config, const struct recording *recording,
		      const struct stream *stream);

#endif
