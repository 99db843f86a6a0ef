// SPDX-License-Identifier: GPL-2.0
/* The kernel's code over time: static keys, static calls, probes and trampolines. */
#include "recording/patches.h"

/* A static key, a static call or a probe is at most one instruction. */
#define MAX_SITE_SIZE 16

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

static size_t patch_size(const struct patch *patch)
{
	return max_u64(patch->before.size, patch->after.size);
}

static int compare_patches(const void *a, const void *b)
{
	const struct patch *first = a, *second = b;

	if (first->address != second->address)
		return compare_u64(first->address, second->address);
	return compare_u64(first->time, second->time);
}

void patches_finish(struct patches *patches)
{
	array_sort(&patches->all, compare_patches);
	array_for_each(patch, &patches->all)
		patches->longest = max_u64(patches->longest, patch_size(patch));
}

static bool is_undone(const struct patch *patch, struct memory *memory)
{
	struct bytes before = patch->before;
	u8 code[MAX_SITE_SIZE];

	return before.size && before.size == patch->after.size && before.size <= sizeof(code) &&
	       memory_read_code(memory, patch->address, code, before.size) == before.size &&
	       !memcmp(code, before.data, before.size);
}

void patches_add_unseen(struct patches *patches, struct memory *memory, u64 limit)
{
	size_t count = patches->all.count;

	patches_finish(patches);
	for (size_t i = 0; i < count; i++) {
		const struct patch last = patches->all.items[i];

		if (i + 1 < count && patches->all.items[i + 1].address == last.address)
			continue;
		if (last.time < limit && is_undone(&last, memory))
			patches_add(patches,
				    &(struct patch){ max_u64(last.time + 1, patches->complete_from),
						     last.address, last.after, last.before });
	}
}

void patches_release(struct patches *patches)
{
	array_for_each(patch, &patches->all) {
		free((void *)patch->before.data);
		free((void *)patch->after.data);
	}
	free(patches->all.items);
}

/* Returns the next patch after @patch, or the first if that is NULL, to touch the range. */
static const struct patch *next_patch(const struct patches *patches, const struct patch *patch,
				      u64 address, size_t size)
{
	const struct patch *all = patches->all.items;
	size_t low = patch ? patch - all + 1 : 0, high = patch ? low : patches->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].address + patches->longest <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < patches->all.count && all[low].address < address + size; low++)
		if (all[low].address + patch_size(&all[low]) > address)
			return &all[low];
	return NULL;
}

/*
 * Returns whether @patch is a better source than @other, which may be NULL, for what a byte
 * was at @time.  The best is the last change by @time; failing that, the first after.
 */
static bool is_better_source(const struct patch *patch, const struct patch *other, u64 time)
{
	if (!other || (patch->time <= time) != (other->time <= time))
		return !other || patch->time <= time;
	return patch->time <= time ? patch->time >= other->time : patch->time < other->time;
}

/* A patch that makes or frees code has only one side, which then serves for all times. */
static struct bytes bytes_at(const struct patch *patch, u64 time)
{
	if (!patch->before.size || !patch->after.size)
		return patch->before.size ? patch->before : patch->after;
	return patch->time <= time ? patch->after : patch->before;
}

size_t patches_apply(const struct patches *patches, u64 time, u64 address, u8 *code, size_t size,
		     size_t found)
{
	const struct patch *patch = next_patch(patches, NULL, address, size), **sources;

	if (!patch)
		return found;
	sources = xzalloc(size * sizeof(struct patch *));
	for (; patch; patch = next_patch(patches, patch, address, size)) {
		struct bytes bytes = bytes_at(patch, time);

		for (size_t i = 0; i < bytes.size; i++) {
			u64 at = patch->address + i - address;

			if (at < size && is_better_source(patch, sources[at], time)) {
				sources[at] = patch;
				code[at] = bytes.data[i];
			}
		}
	}
	while (found < size && sources[found])
		found++;
	free(sources);
	return found;
}

u64 patches_next(const struct patches *patches, u64 time, u64 address, size_t size)
{
	const struct patch *patch = NULL;
	u64 next = UINT64_MAX;

	while ((patch = next_patch(patches, patch, address, size)))
		if (patch->time > time)
			next = min_u64(next, patch->time);
	return next;
}
