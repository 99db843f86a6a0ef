// SPDX-License-Identifier: GPL-2.0
/* HARNESS FILE...: a main() that runs a harness once on each file, with no fuzzer. */
#include "fuzz.h"

int main(int argc, char **argv)
{
	static u8 data[1 << 20];

	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "r");
		size_t size;
		u8 *copy;

		if (!file)
			return 1;
		size = fread(data, 1, sizeof(data), file);
		fclose(file);
		copy = xmemdup(data, size);
		LLVMFuzzerTestOneInput(copy, size);
		free(copy);
	}
	return argc < 2;
}
