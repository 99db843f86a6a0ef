/* SPDX-License-Identifier: GPL-2.0 */
/* A piece is the user flow of one stretch.  This is the only way from a stretch to a note. */
#ifndef PTSNAP_RECORD_MACHINE_PIECES_H
#define PTSNAP_RECORD_MACHINE_PIECES_H

#include <linux/xarray.h>

#include "record/machine/tape.h"
#include "record/process.h"

/**
 * struct pts_piece - what the filter made of a stretch
 * @node: in the list of all, by thread and then by time
 * @stretch: the stretch
 * @size: the size of @bytes; 0 if no user code ran
 * @bytes: packets, from a PSB on
 */
struct pts_piece {
	struct list_head node;
	struct pts_stretch stretch;
	size_t size;
	u8 bytes[];
};

/**
 * struct pts_exited - a thread that has exited
 * @owner: which it was
 * @when: jiffies at its exit
 * @own_tid: its number in its own PID namespace
 * @comm: its name
 */
struct pts_exited {
	struct pts_owner owner;
	unsigned long when;
	pid_t own_tid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct pts_pieces - all that is left of one process's flow
 * @reader: the process; see pts_owner_matches()
 * @list: the pieces
 * @by_tid: the first piece of each thread, once they are sorted
 * @size: the memory that they take
 * @exited: the threads that exited last, newest first
 * @nr_exited: how many have left a slot, which may be more than @exited has room for
 */
struct pts_pieces {
	struct pts_owner reader;
	struct list_head list;
	struct xarray by_tid;
	size_t size;
	struct pts_exited exited[PTS_MAX_EXITED];
	unsigned int nr_exited;
};

void pts_pieces_init(struct pts_pieces *pieces, const struct pts_owner *reader);
void pts_pieces_learn(void);
void pts_pieces_add_tape(struct pts_pieces *pieces, const struct pts_kept_buffer *tape);
int pts_pieces_gather(struct pts_pieces *pieces);
const struct pts_piece *pts_pieces_next(struct pts_pieces *pieces, const struct pts_owner *thread,
					const struct pts_piece *piece);
void pts_pieces_release(struct pts_pieces *pieces);
int pts_pieces_create_room(struct pts_session *session, size_t ring_size);
void pts_pieces_destroy_room(void);

#endif
