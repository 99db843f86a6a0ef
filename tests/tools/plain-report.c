// SPDX-License-Identifier: GPL-2.0
/* plain-report DUMP: what "ptconvert report" prints, but with no search for a root cause. */
#include "read/input.h"
#include "report/print_text.h"

int main(int argc, char **argv)
{
	struct recording *recording = argc == 2 ? input_read(argv[1], &(struct input_options){}) :
						  NULL;
	struct report report;

	if (!recording)
		return 2;
	report_make(&report, recording, &(struct report_options){});
	report_print_text(&report, REPORT_USUAL, stdout);
	report_release(&report);
	recording_destroy(recording);
	return 0;
}
