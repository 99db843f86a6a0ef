// SPDX-License-Identifier: GPL-2.0
/*
 * What the recovery of values must cope with, and most programs do little of: threads that
 * share words with no lock, signal handlers, and the rarer instructions.  It never ends.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static volatile uint64_t shared[4], counter, signals;
static char blocks[2][256];

static void count_signal(int number)
{
	signals += number;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the text must be a bare string */
#define MIX(text) asm volatile(text : "+a"(a), "+c"(c), "+d"(d) : "r"(shared) : "cc", "memory")

static uint64_t mix(uint64_t a, uint64_t c, uint64_t d)
{
	MIX("rol %%cl, %%eax; ror $5, %%dx; sar %%cl, %%ah; shl $3, %%dl; add %%rdx, %%rax");
	MIX("cmp %%ecx, %%eax; sbb %%edx, %%edx; adc %%rcx, %%rax; setle %%ch; cmovbe %%ecx, %%edx");
	MIX("or $1, %%ecx; mul %%rcx; xor %%edx, %%edx; div %%rcx; and $0xffff, %%ecx; inc %%ecx; cltd; idiv %%ecx");
	MIX("imul $-77, %%eax, %%edx; imul %%edx; bswap %%rax; xchg %%al, %%dh; movsbq %%dl, %%rcx; neg %%cx");
	MIX("bts %%ecx, %%edx; btc $9, %%rax; setc %%cl; bsf %%eax, %%edx; bsr %%rcx, %%rax; popcnt %%edx, %%ecx");
	MIX("lock xadd %%eax, (%3); lock cmpxchg %%ecx, 8(%3); setz %%dl; xchg %%rdx, 16(%3); lock btsl $3, 24(%3)");
	MIX("shld $7, %%rdx, %%rax; crc32 %%eax, %%ecx; lea 9(%%eax,%%ecx,4), %%edx; test %%dh, %%al; sets %%ah");
	return a ^ c << 20 ^ d << 40;
}

static void copy(uint64_t seed)
{
	char *to = blocks[seed & 1], *from = blocks[!(seed & 1)];
	size_t count = seed % 40;

	asm volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(seed) : "memory");
	count = 3;
	asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
	memmove(blocks[0] + seed % 7, blocks[1], seed % 100);
	counter += (unsigned char)blocks[0][seed % 64];
}

static void *work(void *argument)
{
	for (uint64_t seed = (uintptr_t)argument, i = 0;; i++) {
		seed = mix(seed + i, i * 0x9e3779b97f4a7c15, shared[i % 4]);
		shared[seed % 4] = counter++;
		if (i % 4 == 0)
			copy(seed);
		if (i % 16 == 0)
			raise(SIGUSR1);
		if (i % 64 == 0)
			usleep(100);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, count_signal);
	raise(SIGURG);
	pthread_create(&thread, NULL, work, blocks);
	work(NULL);
}
