/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation that never returns NULL, strings built with stdio, and growing arrays.  If
 * memory runs out, these complain and exit.
 */
#ifndef PTSNAP_BASE_ALLOC_H
#define PTSNAP_BASE_ALLOC_H

#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"

#define MEMORY_ADVICE "free some, or raise 'ulimit -v'"

/* Complain and exit. */
__attribute__((noreturn)) void out_of_memory(void);

/* libdw asserts that some allocations succeed.  Have such an abort end in out_of_memory(). */
void alloc_catch_aborts(void);

/* Returns @allocated, the result of an allocation, or exits if it is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* The caller frees what each x-function returns. */
void *xzalloc(size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

char *xvasprintf(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* Copy @bytes, up to their first NUL if any, to a string that the caller frees. */
static inline char *bytes_to_text(struct bytes bytes)
{
	return xstrndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
}

static inline char *xstrdup(const char *text)
{
	return xstrndup(text, strlen(text));
}

/* A string built with stdio.  The structure must not move between open and close. */
struct text {
	FILE *file;
	char *data;
	size_t size;
};

/* Returns text->file, to print to.  It has no lock, so only one thread at a time may. */
FILE *text_open(struct text *text);

/* Returns text->data, which the caller frees. */
char *text_close(struct text *text);

/* A growing array.  A zeroed one is empty.  To release it, free() its @items. */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* The body of array_push().  Returns @items, which may have moved. */
void *array_grow(void *items, size_t *count, size_t *capacity, size_t size)
	__attribute__((returns_nonnull));

/* Append a zeroed item.  The result points to it, and is valid until the next push. */
#define array_push(array)                                                                \
	({                                                                               \
		typeof(array) grown = (array);                                           \
		grown->items = array_grow(grown->items, &grown->count, &grown->capacity, \
					  sizeof(typeof(grown->items[0])));              \
		&grown->items[grown->count - 1];                                         \
	})

/* The same for a hot path, whose caller sets all of the item: it may not be zeroed. */
#define array_extend(array)                                                          \
	({                                                                           \
		typeof(array) longer = (array);                                      \
		longer->count < longer->capacity ? &longer->items[longer->count++] : \
						   array_push(longer);               \
	})

#define array_for_each(item, array)                            \
	for (typeof((array)->items + 0) item = (array)->items; \
	     item && item < (array)->items + (array)->count; item++)

void sort_items(void *items, size_t count, size_t size,
		int (*compare)(const void *a, const void *b));

#define array_sort(array, compare) \
	sort_items((array)->items, (array)->count, sizeof(typeof((array)->items[0])), compare)

#endif
