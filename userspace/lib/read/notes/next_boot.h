/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ftrace events in a last-crash.  The boot after the crash read them from a persistent instance,
 * and added files of its own.  The panic may have saved formats and task names too.
 */
#ifndef PTSNAP_READ_NOTES_NEXT_BOOT_H
#define PTSNAP_READ_NOTES_NEXT_BOOT_H

#include "recording/previous_boot.h"

enum next_boot_file {
	SAVED_FORMATS,
	SAVED_TASKS,
	NEXT_EVENTS,
	NEXT_FORMATS,
	NEXT_BOOT_INFO,
	NEXT_CLOCK,
	NEXT_STRINGS,
	NEXT_MODULES,
	NEXT_NOTES,
	NEXT_SYMBOLS,
	NR_NEXT_BOOT_FILES
};

/* Zeroed, it is empty. */
struct next_boot {
	struct {
		char *data; /* with a NUL after it; or NULL */
		size_t size;
	} files[NR_NEXT_BOOT_FILES];
	struct boot_move move; /* the modules that the panic listed go here */
};

/* Keep a copy of the FILE called @name, if it is one of those. */
void next_boot_add_file(struct next_boot *next, const char *name, struct bytes contents);

/* Add the events and their tables to @recording, once all notes are read.  This empties @next. */
void next_boot_finish(struct next_boot *next, struct recording *recording);

#endif
