// SPDX-License-Identifier: GPL-2.0
/* make-kallsyms: print a kernel image that has only tables of eight symbols, for the fuzzer. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
	static struct {
		uint32_t offsets[8];
		uint64_t base, count;
		char names[0xd0];
		char tokens[256][2];
		uint16_t index[256];
	} image = { .base = 0xffffffff80000000, .count = 8 };

	for (size_t i = 0; i < image.count; i++) {
		image.offsets[i] = 16 * i;
		memcpy(image.names + 4 * i, (char[]){ 3, 'T', 'f', (char)('0' + i) }, 4);
	}
	for (int i = 0; i < 256; i++) {
		image.tokens[i][0] = (char)(i ?: '_');
		image.index[i] = 2 * i;
	}
	return fwrite(&image, sizeof(image), 1, stdout) != 1;
}
