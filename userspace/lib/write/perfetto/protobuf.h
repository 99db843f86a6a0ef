/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_WRITE_PERFETTO_PROTOBUF_H
#define PTSNAP_WRITE_PERFETTO_PROTOBUF_H

#include "base/base.h"

/* One small protocol buffer, with room for three texts and a hundred other fields. */
struct protobuf {
	u8 data[8192];
	size_t size;
};

void protobuf_number(struct protobuf *buffer, u32 field, u64 number);

/* With whatever is not printable escaped, and so as valid UTF-8.  A long one is cut. */
void protobuf_text(struct protobuf *buffer, u32 field, const char *text);

/* The fields up to protobuf_end(), which takes the result, are a message in @field. */
size_t protobuf_begin(struct protobuf *buffer, u32 field);
void protobuf_end(struct protobuf *buffer, size_t start);

#endif
