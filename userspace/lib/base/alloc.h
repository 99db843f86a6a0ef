/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_ALLOC_H
#define PTSNAP_BASE_ALLOC_H

#include <stdarg.h>
#include <stdio.h>

#include "base/bytes.h"

/* None of these returns if memory runs out; the caller frees the result. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *xzalloc(size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t size) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

char *xvasprintf(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* Up to the first NUL, if they have one. */
static inline char *bytes_to_text(struct bytes bytes)
{
	return xstrndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
}

static inline char *xstrdup(const char *text)
{
	return xstrndup(text, strlen(text));
}

/* Text built with stdio.  It must not move between open and close. */
struct text {
	FILE *file;
	char *data;
	size_t size;
};

FILE *text_open(struct text *text);
char *text_close(struct text *text);

/* A growing array.  Zeroed, it is empty; free its items to release it. */
#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

void *array_grow(void *items, size_t *count, size_t *capacity, size_t size)
	__attribute__((returns_nonnull));

/* Appends a zeroed item, and points to it until the next push. */
#define array_push(array)                                                                \
	({                                                                               \
		typeof(array) grown = (array);                                           \
		grown->items = array_grow(grown->items, &grown->count, &grown->capacity, \
					  sizeof(typeof(grown->items[0])));              \
		&grown->items[grown->count - 1];                                         \
	})

#define array_for_each(item, array)                            \
	for (typeof((array)->items + 0) item = (array)->items; \
	     item && item < (array)->items + (array)->count; item++)

void sort_items(void *items, size_t count, size_t size,
		int (*compare)(const void *a, const void *b));

#define array_sort(array, compare) \
	sort_items((array)->items, (array)->count, sizeof(typeof((array)->items[0])), compare)

#endif
