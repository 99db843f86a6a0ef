/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of a core that wait for a pthread mutex.  read/kernel/sleepers.c finds a kernel's. */
#ifndef PTSNAP_RECORDING_WAITERS_H
#define PTSNAP_RECORDING_WAITERS_H

#include "recording/recording.h"

/* If @thread waits for a mutex with no time limit, add it to recording->waiters, once. */
void waiters_check_thread(struct recording *recording, const struct stream *stream,
			  const struct thread_state *thread);

#endif
