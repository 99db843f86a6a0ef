// SPDX-License-Identifier: GPL-2.0
/* Two libraries of one size are built from this, with other code at the same offsets. */
void NAME(void (*callee)(void))
{
	for (volatile int i = 0; i < (int)sizeof(__func__) % 2 * 3; i++)
		continue;
	callee();
	asm volatile("");
}
