// SPDX-License-Identifier: GPL-2.0
#include "base/alloc.h"
#include "base/message.h"
#include "write/perfetto/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_LENGTH = 2,
};

/* A length is always a varint of two bytes, so that it can be filled in afterwards. */
#define LENGTH_SIZE 2
#define MAX_TEXT 2000

static void put_byte(struct protobuf *buffer, u8 byte)
{
	if (buffer->size == sizeof(buffer->data))
		abort();
	buffer->data[buffer->size++] = byte;
}

static void put_varint(struct protobuf *buffer, u64 number)
{
	for (; number >= 0x80; number >>= 7)
		put_byte(buffer, number | 0x80);
	put_byte(buffer, number);
}

void protobuf_number(struct protobuf *buffer, u32 field, u64 number)
{
	put_varint(buffer, field << 3 | WIRE_VARINT);
	put_varint(buffer, number);
}

size_t protobuf_begin(struct protobuf *buffer, u32 field)
{
	put_varint(buffer, field << 3 | WIRE_LENGTH);
	for (int i = 0; i < LENGTH_SIZE; i++)
		put_byte(buffer, 0);
	return buffer->size;
}

void protobuf_end(struct protobuf *buffer, size_t start)
{
	size_t length = buffer->size - start;

	buffer->data[start - LENGTH_SIZE] = length | 0x80;
	buffer->data[start - 1] = length >> 7;
}

void protobuf_text(struct protobuf *buffer, u32 field, const char *text)
{
	size_t length, start = protobuf_begin(buffer, field);
	struct text safe;

	put_text(text, text_open(&safe));
	text_close(&safe);
	length = min_u64(safe.size, MAX_TEXT);
	/* Do not cut a UTF-8 character in two. */
	while (length && ((u8)safe.data[length] & 0xc0) == 0x80)
		length--;
	for (size_t i = 0; i < length; i++)
		put_byte(buffer, safe.data[i]);
	free(safe.data);
	protobuf_end(buffer, start);
}
