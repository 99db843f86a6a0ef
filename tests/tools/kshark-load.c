// SPDX-License-Identifier: GPL-2.0
/* kshark-load FILE: print how many events KernelShark's loader finds in all its buffers. */
#include <kernelshark/libkshark-tepdata.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct kshark_context *context = NULL;
	struct kshark_entry **entries = NULL;
	int stream;

	if (argc != 2 || !kshark_instance(&context))
		return 2;
	stream = kshark_open(context, argv[1]);
	if (stream < 0 || kshark_tep_init_all_buffers(context, stream) < 0)
		return 1;
	printf("%zd\n", kshark_load_all_entries(context, &entries));
	return 0;
}
