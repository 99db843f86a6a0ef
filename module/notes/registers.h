/* SPDX-License-Identifier: GPL-2.0 */
/* The general registers, as the notes have them. */
#ifndef PTSNAP_NOTES_REGISTERS_H
#define PTSNAP_NOTES_REGISTERS_H

#include <linux/ptrace.h>

#define PTS_NR_REGISTERS 16
#define PTS_SP 4 /* the stack pointer's index */

/* Copy the general registers of @regs, in the order of their encoding.  Any context. */
static inline void pts_copy_registers(u64 to[PTS_NR_REGISTERS], const struct pt_regs *regs)
{
	to[0] = regs->ax;
	to[1] = regs->cx;
	to[2] = regs->dx;
	to[3] = regs->bx;
	to[PTS_SP] = regs->sp;
	to[5] = regs->bp;
	to[6] = regs->si;
	to[7] = regs->di;
	to[8] = regs->r8;
	to[9] = regs->r9;
	to[10] = regs->r10;
	to[11] = regs->r11;
	to[12] = regs->r12;
	to[13] = regs->r13;
	to[14] = regs->r14;
	to[15] = regs->r15;
}

#endif
