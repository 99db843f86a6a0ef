// SPDX-License-Identifier: GPL-2.0
/* The packets that read registers and memory, set breakpoints, and move. */
#include "base/message.h"
#include "gdb/server.h"

#define READ_ONLY "the past cannot be changed, so nothing can be written and no function called"

/* A limit on breakpoints and on watchpoints, each of which every step is compared with. */
#define MAX_POINTS 4096

/* The registers in the order of gdb's 'g' packet, which may end after the instruction pointer. */
static const u8 register_order[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP,	   8,
				     9,	  10,  11,  12,	 13,  14,  15,	NR_GENERAL };

static bool is_interrupted(void *connection)
{
	return packet_is_interrupted(connection);
}

struct server *server_create(struct recording *recording)
{
	struct server *server = xzalloc(sizeof(*server));

	if (!replay_open(&server->replay, recording)) {
		free(server);
		return NULL;
	}
	programs_find(&server->programs, recording, server->replay.end.stream);
	server->current = server->replay.threads.items;
	server->stops.is_interrupted = is_interrupted;
	server->stops.context = &server->connection;
	return server;
}

void server_destroy(struct server *server)
{
	replay_close(&server->replay);
	programs_release(&server->programs);
	free(server->stops.breakpoints.items);
	free(server->stops.watchpoints.items);
	free(server);
}

static void reply(struct server *server, const char *text)
{
	packet_send(&server->connection, bytes_of_text(text));
}

static void read_registers(struct server *server)
{
	struct text text;

	text_open(&text);
	for (size_t i = 0; i < ARRAY_SIZE(register_order); i++) {
		struct value value = replay_register(&server->replay, server->current,
						     register_order[i]);

		if (value_is_shown(value))
			put_hex(text.file, &value.number, sizeof(value.number));
		else
			fputs("xxxxxxxxxxxxxxxx", text.file);
	}
	reply(server, text_close(&text));
	free(text.data);
}

/* The reply ends before the first byte that is not known. */
static void read_memory(struct server *server, char *arguments)
{
	u64 address, size, done = 0;
	struct text text;

	if (!take_hex(&arguments, &address, ',') || !take_hex(&arguments, &size, '\0')) {
		reply(server, BAD_PACKET);
		return;
	}
	for (text_open(&text); done < min_u64(size, MAX_PACKET / 2); done++) {
		struct value byte = replay_byte(&server->replay, address + done);

		if (!value_is_shown(byte))
			break;
		put_hex(text.file, &byte.number, 1);
	}
	text_close(&text);
	reply(server, done ? text.data : "E0e");
	free(text.data);
}

static void choose_thread(struct server *server, char *packet)
{
	char *id = packet + (packet[0] == 'H' && packet[1] ? 2 : 1);
	u64 number = 0;
	bool is_sound = !strcmp(id, "-1") || take_hex(&id, &number, '\0');
	const struct replay_thread *thread = number ? server_thread(server, number) : NULL;

	if (!is_sound || (number && !thread)) {
		reply(server, "E.there is no such thread");
		return;
	}
	/* Unless gdb locks its scheduler, only its check of the chosen thread shows which is to step. */
	if (packet[0] == 'H' && packet[1] == 'c')
		server->resumed = thread;
	else if (packet[0] == 'H')
		server->current = thread ?: server->current;
	if (packet[0] != 'H' || packet[1] != 'c')
		server->chosen = thread ?: server->chosen;
	reply(server, "OK");
}

static bool set_breakpoint(struct stops *stops, u64 address, bool is_added)
{
	if (is_added && stops->breakpoints.count < MAX_POINTS) {
		*array_push(&stops->breakpoints) = address;
		return true;
	}
	array_for_each(known, &stops->breakpoints) {
		if (!is_added && *known == address) {
			*known = stops->breakpoints.items[--stops->breakpoints.count];
			return true;
		}
	}
	return false;
}

static bool set_watchpoint(struct stops *stops, struct watchpoint watchpoint, bool is_added)
{
	if (is_added && stops->watchpoints.count < MAX_POINTS) {
		*array_push(&stops->watchpoints) = watchpoint;
		return true;
	}
	array_for_each(known, &stops->watchpoints) {
		if (!is_added && known->address == watchpoint.address &&
		    known->size == watchpoint.size && known->kinds == watchpoint.kinds) {
			*known = stops->watchpoints.items[--stops->watchpoints.count];
			return true;
		}
	}
	return false;
}

/* "Z" adds and "z" removes.  Types 0 and 1 are breakpoints; 2 to 4 watch writes, reads or both. */
static void set_point(struct server *server, char *packet)
{
	bool is_added = *packet++ == 'Z', is_done;
	u64 type, address, size;

	if (!take_hex(&packet, &type, ',') || !take_hex(&packet, &address, ',') ||
	    !take_hex(&packet, &size, '\0') || type > 4) {
		reply(server, BAD_PACKET);
		return;
	}
	is_done = type < 2 ?
			  set_breakpoint(&server->stops, address, is_added) :
			  set_watchpoint(&server->stops,
					 (struct watchpoint){ address, size, type - 1 }, is_added);
	reply(server, is_done ? "OK" : "E16");
}

static char *word_reason(const struct stop *stop, bool is_backward)
{
	static const char *const watches[] = { NULL, "watch", "rwatch", "awatch" };

	if (stop->reason == STOP_BREAKPOINT)
		return xstrdup("swbreak:;");
	/* gdb would go on past a watchpoint that shows no change, but stops for a bare trap. */
	if (stop->reason == STOP_WATCHPOINT && !stop->is_unchanged)
		return xasprintf("%s:%" PRIx64 ";", watches[stop->watchpoint.kinds],
				 stop->watchpoint.address);
	if (stop->reason >= STOP_OBSTACLE)
		return xasprintf("replaylog:%s;", is_backward ? "begin" : "end");
	return xstrdup("");
}

static void move(struct server *server, bool is_step, bool is_backward)
{
	const struct replay_thread *thread = server->resumed ?: server->chosen;
	struct connection *connection = &server->connection;
	struct stop stop;
	char *reason;

	server->stops.only = server->resumed;
	stop = is_step ? replay_step(&server->replay, thread, &server->stops, is_backward) :
			 replay_run(&server->replay, &server->stops, is_backward);
	server->current = server->chosen = stop.thread ?: thread;
	if (stop.message)
		packet_tell(connection, "%s", stop.message);
	if (stop.reason == STOP_WATCHPOINT && stop.is_unchanged)
		packet_tell(connection,
			    "This stores to 0x%" PRIx64
			    ", which is watched, but is not known to change it.",
			    stop.watchpoint.address);
	server->unplaced += stop.unplaced;
	if (server->unplaced && stop.reason != STOP_STEPPED) {
		packet_tell(connection,
			    "Passed %'" PRIu64
			    " store%s of unknown address, which no watchpoint sees.",
			    server->unplaced, server->unplaced == 1 ? "" : "s");
		server->unplaced = 0;
	}
	reason = word_reason(&stop, is_backward);
	packet_printf(connection, "T%sthread:%zx;%s", stop.reason == STOP_INTERRUPTED ? "02" : "05",
		      server_thread_id(server, server->current), reason);
	free(reason);
	free(stop.message);
}

/* Returns false once gdb has finished. */
static bool answer(struct server *server, char *packet)
{
	char kind = packet[0];

	if (kind == '?') {
		packet_printf(&server->connection, "T05thread:%zx;",
			      server_thread_id(server, server->current));
	} else if (kind == 'g') {
		read_registers(server);
	} else if (kind == 'm') {
		read_memory(server, packet + 1);
	} else if (kind == 'H' || kind == 'T') {
		choose_thread(server, packet);
	} else if (kind == 'Z' || kind == 'z') {
		set_point(server, packet);
	} else if (!strcmp(packet, "bs") || !strcmp(packet, "bc")) {
		move(server, packet[1] == 's', true);
	} else if (kind && strchr("scSC", kind)) {
		move(server, kind == 's' || kind == 'S', false);
	} else if (kind && strchr("GPM", kind)) {
		if (kind == 'M')
			complain(READ_ONLY);
		reply(server, kind == 'M' ? "E0d" : "E." READ_ONLY);
	} else if (kind == 'q' || kind == 'Q') {
		server_query(server, packet);
	} else if (kind == 'D' || starts_with(packet, "vKill")) {
		reply(server, "OK");
		return false;
	} else if (kind != 'k') {
		/* The protocol has an empty reply for a packet that is not supported. */
		reply(server, "");
	}
	return kind != 'k';
}

void server_run(struct server *server, int in, int out)
{
	char *packet;

	server->connection = (struct connection){ in, out };
	server->chosen = server->current;
	while ((packet = packet_receive(&server->connection)) && answer(server, packet))
		;
}
