/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ftrace instance in reserved memory keeps its events across a warm reboot.  They have the
 * addresses, times and pids of the boot that wrote them, but only the next boot's tables are at
 * hand.  These functions make that boot's tables out of the next one's.
 */
#ifndef PTSNAP_RECORDING_PREVIOUS_BOOT_H
#define PTSNAP_RECORDING_PREVIOUS_BOOT_H

#include "recording/recording.h"

/* The name under which its events are written: a file in an extract, and beside trace.dat */
#define PREVIOUS_BOOT_FILE "previous-boot.dat"

struct moved_module {
	char *name;
	u64 then; /* where its code began */
	u64 now; /* where that begins in the next boot, or 0 if it is not loaded */
};

/* How the kernel moved from one boot to the next */
struct boot_move {
	bool is_other_kernel; /* the next boot's tables are of no use */
	bool is_known; /* else its formats are of use, but not its addresses */
	u64 distance; /* an address in the kernel's image now, less what it was then */
	ARRAY(struct moved_module) modules;
};

void boot_move_release(struct boot_move *move);

/* Returns recording->previous_boot, which is created if need be. */
struct recording *previous_boot_of(struct recording *recording);

/*
 * Give @then, which has its events, the symbols, strings and built-in formats of the next boot,
 * @now, as far as it lacks them and they fit the events.  Losses go to @losses.
 */
void previous_boot_add_tables(struct recording *then, struct recording *now,
			      const struct boot_move *move, struct recording *losses);

#endif
