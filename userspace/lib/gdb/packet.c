// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/message.h"
#include "gdb/packet.h"

#define INTERRUPT 0x03
#define ESCAPE '}'
#define ESCAPE_FLIP 0x20

static bool fill(struct connection *connection)
{
	ssize_t count;

	if (connection->start < connection->end)
		return true;
	count = connection->is_closed ? 0 :
					TEMP_FAILURE_RETRY(read(connection->in, connection->buffer,
								sizeof(connection->buffer)));
	connection->is_closed = count <= 0;
	connection->start = 0;
	connection->end = count > 0 ? count : 0;
	return count > 0;
}

static int next_byte(struct connection *connection)
{
	return fill(connection) ? connection->buffer[connection->start++] : EOF;
}

static void write_all(struct connection *connection, const char *data, size_t size)
{
	while (size && !connection->is_closed) {
		ssize_t count = TEMP_FAILURE_RETRY(write(connection->out, data, size));

		connection->is_closed = count <= 0;
		data += count > 0 ? count : 0;
		size -= count > 0 ? count : 0;
	}
}

/* Read what follows a '$'.  Returns whether its checksum is right, and sets *@size. */
static bool read_body(struct connection *connection, size_t *size)
{
	char digits[3] = {}, *text = digits;
	u64 checksum;
	u8 sum = 0;
	int byte;

	for (*size = 0; (byte = next_byte(connection)) != EOF && byte != '#'; ++*size) {
		sum += byte;
		if (*size < MAX_PACKET)
			connection->packet[*size] = (char)byte;
	}
	digits[0] = (char)next_byte(connection);
	digits[1] = (char)next_byte(connection);
	return take_hex(&text, &checksum, '\0') && checksum == sum;
}

char *packet_receive(struct connection *connection)
{
	for (int byte; (byte = next_byte(connection)) != EOF;) {
		bool is_sound;
		size_t size;

		if (byte != '$')
			continue;
		is_sound = read_body(connection, &size);
		if (!connection->is_reliable)
			write_all(connection, is_sound ? "+" : "-", 1);
		if (is_sound && size <= MAX_PACKET) {
			connection->packet[size] = '\0';
			return connection->packet;
		}
		if (is_sound || connection->is_reliable)
			packet_printf(connection, "E.the packet is %s",
				      is_sound ? "too long" : "damaged");
	}
	return NULL;
}

void packet_send(struct connection *connection, struct bytes data)
{
	struct text text;
	u8 sum = 0;

	putc('$', text_open(&text));
	for (size_t i = 0; i < data.size; i++) {
		u8 byte = data.data[i];

		if (byte && strchr("$#}*", byte)) {
			putc(ESCAPE, text.file);
			sum += ESCAPE;
			byte ^= ESCAPE_FLIP;
		}
		putc(byte, text.file);
		sum += byte;
	}
	fprintf(text.file, "#%02x", sum);
	text_close(&text);
	write_all(connection, text.data, text.size);
	free(text.data);
}

void packet_printf(struct connection *connection, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	packet_send(connection, bytes_of_text(text));
	free(text);
}

void packet_tell(struct connection *connection, const char *format, ...)
{
	struct text line, packet;
	va_list arguments;
	char *raw;

	va_start(arguments, format);
	raw = xvasprintf(format, arguments);
	va_end(arguments);
	put_text(raw, text_open(&line));
	putc('\n', line.file);
	text_close(&line);
	putc('O', text_open(&packet));
	put_hex(packet.file, line.data, min_u64(line.size, MAX_PACKET / 4));
	packet_send(connection, bytes_of_text(text_close(&packet)));
	free(packet.data);
	free(line.data);
	free(raw);
}

bool packet_is_interrupted(struct connection *connection)
{
	struct pollfd input = { connection->in, POLLIN };

	if ((connection->start == connection->end && poll(&input, 1, 0) <= 0) ||
	    !fill(connection) || connection->buffer[connection->start] != INTERRUPT)
		return false;
	connection->start++;
	return true;
}

void put_hex(FILE *file, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fprintf(file, "%02x", ((const u8 *)data)[i]);
}

bool take_hex(char **text, u64 *number, char end)
{
	if (!isxdigit((u8) * *text))
		return false;
	errno = 0;
	*number = strtoull(*text, text, 16);
	if (errno || **text != end)
		return false;
	*text += !!end;
	return true;
}
