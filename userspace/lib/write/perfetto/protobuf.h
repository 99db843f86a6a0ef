/* SPDX-License-Identifier: GPL-2.0 */
/* Encoding protocol buffers, with the three kinds of field that a Perfetto trace needs. */
#ifndef PTSNAP_WRITE_PERFETTO_PROTOBUF_H
#define PTSNAP_WRITE_PERFETTO_PROTOBUF_H

#include "base/base.h"

/* One small message, with room for three texts and a hundred other fields.  More aborts. */
struct protobuf {
	u8 data[8192];
	size_t size;
};

void protobuf_number(struct protobuf *buffer, u32 field, u64 number);

/* Add @text with all that is unprintable escaped, and so as valid UTF-8.  A long one is cut. */
void protobuf_text(struct protobuf *buffer, u32 field, const char *text);

/* Begin a nested message in @field.  Add its fields, and give the result to protobuf_end(). */
size_t protobuf_begin(struct protobuf *buffer, u32 field);
void protobuf_end(struct protobuf *buffer, size_t start);

#endif
