// SPDX-License-Identifier: GPL-2.0
/*
 * Runs for ever, at the same addresses as walk.c.  It keeps calling two pages that no other program
 * has, so that its trace can be known by their addresses.
 */

#define NR_MMAP 9
#define PROT_ALL 7
#define MAP_FIXED_ANONYMOUS 0x32

typedef void (*function)(void);

static function page_with_return(long address)
{
	register long flags asm("r10") = MAP_FIXED_ANONYMOUS;
	register long fd asm("r8") = -1;
	register long offset asm("r9") = 0;
	long result = NR_MMAP;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"(address), "S"(1), "d"(PROT_ALL), "r"(flags), "r"(fd), "r"(offset)
		     : "rcx", "r11", "memory");
	*(volatile unsigned char *)address = 0xc3;
	return (function)address;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void _start(void);

void _start(void)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	const function one = page_with_return(0x7e57c0de0000);
	const function other = page_with_return(0x1badb0a70000);

	for (unsigned long round = 0;; round++) {
		one();
		for (volatile unsigned long bits = round * 2654435761U; bits; bits >>= 1)
			if (bits & 1)
				asm volatile("");
		other();
	}
}
