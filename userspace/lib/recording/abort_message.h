/* SPDX-License-Identifier: GPL-2.0 */
/* What a runtime printed as it ended a process, as far as the core still has it. */
#ifndef PTSNAP_RECORDING_ABORT_MESSAGE_H
#define PTSNAP_RECORDING_ABORT_MESSAGE_H

#include "recording/recording.h"

/* Fill in recording->abort, on the first call only.  @stream and @thread are those that crashed. */
void abort_message_find(struct recording *recording, const struct stream *stream,
			const struct thread_state *thread);

#endif
