/* SPDX-License-Identifier: GPL-2.0 */
/* Serving a recording's past to gdb, by its remote protocol. */
#ifndef PTSNAP_GDB_SERVER_H
#define PTSNAP_GDB_SERVER_H

#include "gdb/packet.h"
#include "gdb/programs.h"
#include "gdb/replay.h"

struct server {
	struct replay replay;
	struct programs programs;
	struct stops stops;
	const struct replay_thread *current; /* whose registers are read */
	const struct replay_thread *chosen; /* the one that the user seems to have selected */
	u64 unplaced; /* see struct stop; these are not yet told of */
	const struct replay_thread *resumed; /* the only one to run, or NULL for all */
	struct connection connection;
};

/* Complains and returns NULL if @recording cannot be replayed. */
struct server *server_create(struct recording *recording);
void server_destroy(struct server *server);

/* Answer the packets from the descriptor @in, on @out, until gdb goes. */
void server_run(struct server *server, int in, int out);

/* queries.c.  Answer a packet that starts with 'q' or 'Q'. */
void server_query(struct server *server, char *packet);

/* monitor.c.  Run a command of gdb's "monitor". */
void server_monitor(struct server *server, const char *command);

static inline size_t server_thread_id(const struct server *server,
				      const struct replay_thread *thread)
{
	return thread - server->replay.threads.items + 1;
}

static inline const struct replay_thread *server_thread(const struct server *server, u64 id)
{
	return id - 1 < server->replay.threads.count ? &server->replay.threads.items[id - 1] : NULL;
}

#define BAD_PACKET "E.the packet is malformed"

#endif
