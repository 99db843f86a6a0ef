/* SPDX-License-Identifier: GPL-2.0 */
/* What may be done with whatever has the name of an output.  No symbolic link is followed. */
#ifndef PTSNAP_BASE_DISPLACE_H
#define PTSNAP_BASE_DISPLACE_H

#include "base/base.h"

/* Mark the finished file or new directory @path as output that can be made again. */
void mark_as_ours(const char *path);

/* Whether @path and all that is in it are marked, and were not changed since. */
bool is_all_ours(const char *path);

/* Whether @path is an input of this command, or is a directory with one in it. */
bool holds_input(const char *path);

/* Complains and returns false if @path holds an input. */
bool may_replace(const char *path);

/* Whether both are regular files, with the same bytes. */
bool has_same_contents(const char *path, const char *other);

/* rename(), but even if one of the two is a directory.  Sets errno on failure. */
bool rename_over(const char *from, const char *to);

/* What was moved aside.  It is told in one line, since a crash may have hundreds of streams. */
struct moves {
	char *first;
	size_t count;
};

/*
 * Rename @path to the first of PATH.old, PATH.old.1, PATH.old.2... that is free, or that has only
 * our own output.  The move is added to @moves, unless it @is_usual and goes to PATH.old.
 * Complains and returns false on failure.
 */
bool move_aside(const char *path, bool is_usual, struct moves *moves);

/* Say what was moved, if anything, and free @moves. */
void moves_tell(struct moves *moves);

#endif
