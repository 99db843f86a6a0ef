/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing ptdump or ptxed.  A build with no libipt has without_libipt.c in place of those. */
#ifndef PTCONVERT_INTEL_TOOLS_H
#define PTCONVERT_INTEL_TOOLS_H

/* Print a line of --help for each tool. */
void intel_tools_list(void);

/* If the arguments ask for one of the tools, run it and exit. */
void intel_tools_try(int argc, char **argv);

#endif
