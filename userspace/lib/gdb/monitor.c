// SPDX-License-Identifier: GPL-2.0
/* gdb cannot mark a value as doubtful or say where it came from, so these commands do. */
#include "gdb/server.h"
#include "recording/lines.h"

static const char *const help[] = {
	"monitor value REGISTER             how sure a register's value is",
	"monitor value ADDRESS [SIZE]       the same for up to 8 bytes of memory",
	"monitor last-write ADDRESS [SIZE]  the last store that is known to have written them",
	"monitor position                   how far back this is",
	"For a variable, give such as: eval \"monitor last-write %p %d\", &x, sizeof(x)",
};

static void tell_value(struct server *server, struct value value)
{
	if (value_is_shown(value))
		packet_tell(&server->connection, "0x%" PRIx64 " (%s)", value.number,
			    confidence_name(value.confidence));
	else
		packet_tell(&server->connection, "It is not known.");
}

static bool tell_register(struct server *server, const char *name)
{
	for (int reg = 0; reg < NR_GENERAL; reg++) {
		const struct operand whole = { .reg = reg, .bits = 64 };

		if (!strcmp(name + (*name == '$'), operand_register_name(&whole))) {
			tell_value(server, replay_register(&server->replay, server->chosen, reg));
			return true;
		}
	}
	return false;
}

static void tell_memory(struct server *server, u64 address, u64 size)
{
	struct value value = {};

	for (u64 i = 0; i < size; i++) {
		struct value byte = replay_byte(&server->replay, address + i);

		value.number |= byte.number << 8 * i;
		value.confidence = confidence_weaker(value.confidence, byte.confidence);
	}
	tell_value(server, value);
}

static void tell_store(struct server *server, u32 store)
{
	const struct replay *replay = &server->replay;
	const struct history *history = replay_history(replay);
	u32 position = solver_access(&replay->values->solver, store)->position;
	const struct site *site = history_site(history, position);
	struct source_line line = lines_find_one(replay->recording, &site->function, site->address);
	char *place = function_place(&site->function, site->address);
	char *source = line.file ? xasprintf(" at %s:%d", basename(line.file), line.line) :
				   xstrdup("");

	packet_tell(&server->connection, "%s%s, in %s, %'u instructions earlier (%s).", place,
		    source,
		    history->threads.items[history_chunk(history, position)->thread].stream->name,
		    replay->position - position,
		    confidence_name(values_address(replay->values, store).confidence));
	free(place);
	free(source);
}

static void tell_last_write(struct server *server, u64 address, u64 size)
{
	struct replay *replay = &server->replay;
	struct values *values;
	u32 now, store;

	do {
		values = replay_values(replay);
		now = min_u64(dataflow_first_access(&values->solver.flow, replay->position),
			      values->solver.lifted_accesses);
		store = values_last_store(values, now, address, size);
	} while (!store && !packet_is_interrupted(&server->connection) && replay_extend(replay));
	if (store)
		tell_store(server, store);
	else
		packet_tell(&server->connection,
			    "No store to it is known in the %'u instructions before this.",
			    replay->position);
	if (values_unplaced_stores(values, store, now))
		packet_tell(&server->connection, "Since then, %'u stores have an unknown address.",
			    values_unplaced_stores(values, store, now));
}

/* Parse "ADDRESS [SIZE]". */
static bool parse_range(const char *text, u64 *address, u64 *size)
{
	char *end;

	*address = strtoull(text, &end, 0);
	if (end == text)
		return false;
	*size = *end ? strtoull(end, &end, 0) : sizeof(u64);
	return !*end && *size && *size <= sizeof(u64);
}

void server_monitor(struct server *server, const char *command)
{
	const char *argument = command + strcspn(command, " ");
	u64 address, size;

	argument += strspn(argument, " ");
	if (starts_with(command, "value ") && tell_register(server, argument))
		return;
	if (starts_with(command, "value ") && parse_range(argument, &address, &size))
		tell_memory(server, address, size);
	else if (starts_with(command, "last-write ") && parse_range(argument, &address, &size))
		tell_last_write(server, address, size);
	else if (!strcmp(command, "position"))
		packet_tell(&server->connection, "%'zu instructions before the end.",
			    replay_history(&server->replay)->steps.count - server->replay.position);
	else
		for (size_t i = 0; i < ARRAY_SIZE(help); i++)
			packet_tell(&server->connection, "%s", help[i]);
}
