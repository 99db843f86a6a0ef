/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTCONVERT_STATUS_H
#define PTCONVERT_STATUS_H

#include "base/message.h"
#include "base/progress.h"
#include "recording/recording.h"

#define STATUS_HELP "Exit status: 0 whole, 1 failed, 2 bad usage, 3 partial.\n"

/* Say what the output lacks, and destroy @recording. */
static inline enum status status_finish(struct recording *recording, bool succeeded)
{
	enum status status = STATUS_FAILED;

	progress_clear();
	if (succeeded && output_is_whole())
		status = recording->losses.count ? STATUS_PARTIAL : STATUS_WHOLE;
	recording_print_losses(recording);
	recording_destroy(recording);
	return status;
}

#endif
