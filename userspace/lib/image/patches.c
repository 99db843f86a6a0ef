// SPDX-License-Identifier: GPL-2.0
/* The kernel's code over time: static keys, static calls, probes and trampolines. */
#include "image/patches.h"

static struct bytes copy_bytes(struct bytes bytes)
{
	return (struct bytes){ bytes.size ? xmemdup(bytes.data, bytes.size) : NULL, bytes.size };
}

void patches_add(struct patches *patches, const struct patch *patch)
{
	*array_push(&patches->all) = (struct patch){ patch->time, patch->address,
						     copy_bytes(patch->before),
						     copy_bytes(patch->after) };
}

void patches_finish(struct patches *patches)
{
	array_sort(&patches->all, compare_u64_at);
}

void patches_release(struct patches *patches)
{
	array_for_each(patch, &patches->all) {
		free((void *)patch->before.data);
		free((void *)patch->after.data);
	}
	free(patches->all.items);
}
