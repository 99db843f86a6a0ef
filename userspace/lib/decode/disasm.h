/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_DECODE_DISASM_H
#define PTSNAP_DECODE_DISASM_H

#include "base/bytes.h"

/* Room for the text of any instruction. */
#define DISASM_TEXT_SIZE 160

/* Returns its length, or 0 if @code starts with no whole instruction.  @bits is 16, 32 or 64. */
size_t disassemble(struct bytes code, u64 address, int bits, char *text, size_t size);

/* The same in AT&T's syntax. */
size_t disassemble_att(struct bytes code, u64 address, int bits, char *text, size_t size);

#endif
