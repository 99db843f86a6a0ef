// SPDX-License-Identifier: GPL-2.0
/* Allocation that exits if memory runs out.  Callers bound any size that a dump gives. */
#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>

#include "base/alloc.h"
#include "base/message.h"

void out_of_memory(void)
{
	complain("out of memory; " MEMORY_ADVICE);
	exit(STATUS_FAILED);
}

static void explain_abort(int number)
{
	if (errno == ENOMEM)
		out_of_memory();
	raise(number);
}

void alloc_catch_aborts(void)
{
	const struct sigaction action = { .sa_handler = explain_abort, .sa_flags = SA_RESETHAND };

	sigaction(SIGABRT, &action, NULL);
}

void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

void *xzalloc(size_t size)
{
	return must(calloc(1, size ? size : 1));
}

void *xmemdup(const void *data, size_t size)
{
	return memcpy(xzalloc(size), data, size);
}

char *xstrndup(const char *text, size_t size)
{
	return must(strndup(text, size));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

FILE *text_open(struct text *text)
{
	text->file = must(open_memstream(&text->data, &text->size));
	__fsetlocking(text->file, FSETLOCKING_BYCALLER);
	return text->file;
}

char *text_close(struct text *text)
{
	bool failed = ferror(text->file);

	return must(fclose(text->file) || failed ? NULL : text->data);
}

void *array_grow(void *items, size_t *count, size_t *capacity, size_t size)
{
	if (*count == *capacity) {
		*capacity = *capacity ? 2 * *capacity : 8;
		items = must(reallocarray(items, *capacity, size));
	}
	memset((char *)items + (*count)++ * size, 0, size);
	return items;
}

/* qsort() must not be given the null pointer of an empty array. */
void sort_items(void *items, size_t count, size_t size,
		int (*compare)(const void *a, const void *b))
{
	if (count)
		qsort(items, count, size, compare);
}
