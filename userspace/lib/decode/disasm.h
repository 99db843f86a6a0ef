/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction as text, spelt as by Intel's XED. */
#ifndef PTSNAP_DECODE_DISASM_H
#define PTSNAP_DECODE_DISASM_H

#include "base/bytes.h"

/* Room for the text of any instruction. */
#define DISASM_TEXT_SIZE 160

/*
 * Write the instruction that starts @code to @text, in Intel's syntax.  @bits is
 * 16, 32 or 64.  Returns the instruction's length, or 0 with the text "(bad)" if it
 * is no opcode or is cut short.  One that Zydis does not know is shown as its bytes.
 */
size_t disassemble(struct bytes code, u64 address, int bits, char *text, size_t size);

/* As disassemble(), in AT&T's syntax. */
size_t disassemble_att(struct bytes code, u64 address, int bits, char *text, size_t size);

#endif
