// SPDX-License-Identifier: GPL-2.0
/* The packets by which gdb learns of the target: its features, threads, program and libraries. */
#include "gdb/server.h"

static void put_target(const struct server *server, FILE *file)
{
	fprintf(file, "<target><architecture>i386:x86-64</architecture><osabi>%s</osabi></target>",
		server->programs.is_kernel ? "none" : "GNU/Linux");
}

static void put_threads(const struct server *server, FILE *file)
{
	fputs("<threads>", file);
	array_for_each(thread, &server->replay.threads) {
		const char *state = replay_thread_state(&server->replay, thread);
		int cpu = thread->stream ? thread->stream->info.cpu : thread->saved->cpu;

		fprintf(file, "<thread id=\"%zx\" name=\"", server_thread_id(server, thread));
		if (cpu >= 0)
			fprintf(file, "CPU %d", cpu);
		else if (thread->stream)
			put_xml(thread->stream->comm, file);
		fputs("\">", file);
		if (cpu < 0)
			fprintf(file, "tid %d%s",
				thread->stream ? thread->stream->info.tid : thread->saved->tid,
				state ? ", " : "");
		fprintf(file, "%s</thread>", state ?: "");
	}
	fputs("</threads>", file);
}

static void put_program(const struct server *server, FILE *file)
{
	if (server->programs.main)
		fputs(server->programs.main->path, file);
}

static void put_auxv(const struct server *server, FILE *file)
{
	programs_put_auxv(&server->programs, file);
}

static void put_libraries(const struct server *server, FILE *file)
{
	programs_put_libraries(&server->programs, file);
}

static void put_modules(const struct server *server, FILE *file)
{
	programs_put_modules(&server->programs, file);
}

enum audience {
	FOR_PROCESS = 1,
	FOR_KERNEL = 2,
};

static const struct {
	const char *name;
	void (*put)(const struct server *server, FILE *file);
	u8 audiences;
} documents[] = {
	{ "features", put_target, FOR_PROCESS | FOR_KERNEL },
	{ "threads", put_threads, FOR_PROCESS | FOR_KERNEL },
	{ "exec-file", put_program, FOR_PROCESS | FOR_KERNEL },
	{ "auxv", put_auxv, FOR_PROCESS },
	{ "libraries-svr4", put_libraries, FOR_PROCESS },
	{ "libraries", put_modules, FOR_KERNEL },
};

static void list_features(struct server *server)
{
	struct text text;

	fprintf(text_open(&text),
		"PacketSize=%x;QStartNoAckMode+;ReverseStep+;ReverseContinue+;swbreak+;hwbreak+",
		MAX_PACKET);
	for (size_t i = 0; i < ARRAY_SIZE(documents); i++)
		if ((documents[i].audiences &
		     (server->programs.is_kernel ? FOR_KERNEL : FOR_PROCESS)) &&
		    (documents[i].put != put_program || server->programs.main))
			fprintf(text.file, ";qXfer:%s:read+", documents[i].name);
	packet_printf(&server->connection, "%s", text_close(&text));
	free(text.data);
}

/* @request is "NAME:read:ANNEX:OFFSET,LENGTH". */
static void send_document(struct server *server, char *request)
{
	char *range = strrchr(request, ':');
	struct text document, reply;
	struct bytes part;
	u64 offset, length;
	size_t i = 0;

	while (i < ARRAY_SIZE(documents) &&
	       !(starts_with(request, documents[i].name) &&
		 starts_with(request + strlen(documents[i].name), ":read:")))
		i++;
	if (i == ARRAY_SIZE(documents)) {
		packet_send(&server->connection, (struct bytes){});
		return;
	}
	range++;
	if (!take_hex(&range, &offset, ',') || !take_hex(&range, &length, '\0')) {
		packet_printf(&server->connection, BAD_PACKET);
		return;
	}
	documents[i].put(server, text_open(&document));
	text_close(&document);
	part = bytes_slice((struct bytes){ (u8 *)document.data, document.size }, offset,
			   min_u64(length, MAX_PACKET / 2));
	putc(part.size && offset + part.size < document.size ? 'm' : 'l', text_open(&reply));
	if (part.size)
		fwrite(part.data, 1, part.size, reply.file);
	text_close(&reply);
	packet_send(&server->connection, (struct bytes){ (u8 *)reply.data, reply.size });
	free(reply.data);
	free(document.data);
}

/* @request is "THREAD,OFFSET,FILE". */
static void find_thread_data(struct server *server, char *request)
{
	const struct replay_thread *thread;
	u64 id, offset, handle, start;

	if (!take_hex(&request, &id, ',') || !take_hex(&request, &offset, ',') ||
	    !take_hex(&request, &handle, '\0')) {
		packet_printf(&server->connection, BAD_PACKET);
		return;
	}
	thread = server_thread(server, id);
	if (thread && thread->saved && thread->saved->fs_base &&
	    programs_find_tls(&server->programs, server->replay.recording->memory, handle, &start))
		packet_printf(&server->connection, "%" PRIx64,
			      thread->saved->fs_base + start + offset);
	else
		packet_printf(&server->connection, "E02");
}

static void run_command(struct server *server, char *hex)
{
	size_t length = strlen(hex) / 2;
	char *command = xzalloc(length + 1);
	bool is_sound = !hex[2 * length];

	for (size_t i = 0; i < length && is_sound; i++) {
		char digits[3] = { hex[2 * i], hex[2 * i + 1] }, *text = digits;
		u64 byte = 0;

		is_sound = take_hex(&text, &byte, '\0');
		command[i] = (char)byte;
	}
	if (is_sound)
		server_monitor(server, command);
	packet_printf(&server->connection, is_sound ? "OK" : BAD_PACKET);
	free(command);
}

static bool take_prefix(char **packet, const char *prefix)
{
	if (!starts_with(*packet, prefix))
		return false;
	*packet += strlen(prefix);
	return true;
}

void server_query(struct server *server, char *packet)
{
	struct connection *connection = &server->connection;
	const struct loaded_file *kernel = server->programs.is_kernel ? server->programs.main :
									NULL;

	if (take_prefix(&packet, "qSupported")) {
		list_features(server);
	} else if (take_prefix(&packet, "QStartNoAckMode")) {
		packet_printf(connection, "OK");
		connection->is_reliable = true;
	} else if (take_prefix(&packet, "qXfer:")) {
		send_document(server, packet);
	} else if (take_prefix(&packet, "qRcmd,")) {
		run_command(server, packet);
	} else if (take_prefix(&packet, "qGetTLSAddr:")) {
		find_thread_data(server, packet);
	} else if (!strcmp(packet, "qC")) {
		packet_printf(connection, "QC%zx", server_thread_id(server, server->current));
	} else if (take_prefix(&packet, "qAttached")) {
		packet_printf(connection, "1");
	} else if (!strcmp(packet, "qOffsets") && kernel) {
		/* Given only the first segment's address, gdb moves every section alike. */
		packet_printf(connection, "TextSeg=%" PRIx64, programs_first_address(kernel));
	} else {
		packet_send(connection, (struct bytes){});
	}
}
