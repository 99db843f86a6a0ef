/* SPDX-License-Identifier: GPL-2.0 */
/* The integer types, constants and small helpers that every file uses. */
#ifndef PTSNAP_BASE_BASE_H
#define PTSNAP_BASE_BASE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define PTSNAP_VERSION "0.1"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

/* The exit statuses of both commands. */
enum status {
	STATUS_WHOLE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_PARTIAL = 3, /* there is output, but something is missing from it */
};

/* The page size of x86, on which dumps are made.  The host's may differ. */
#define PAGE_BYTES UINT64_C(4096)

#define NS_PER_SECOND UINT64_C(1000000000)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string) __attribute__((format(printf, string, (string) + 1)))
#define UNUSED __attribute__((unused))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Compare for qsort() or bsearch(): two u64s, or two structures whose first member is one. */
static inline int compare_u64_at(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

/* @alignment is a power of two. */
static inline u64 align_up(u64 value, u64 alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* A quick hash, with which a search through many names can skip nearly all of them. */
static inline u8 name_digest(const char *name)
{
	size_t length = strlen(name);

	return length * 37 + name[length / 2] * 5UL + name[length - !!length];
}

/* Skip the UTF-8 byte order mark with which Windows editors start a text file. */
static inline char *skip_byte_order_mark(char *line)
{
	static const char mark[] = "\xef\xbb\xbf";

	return starts_with(line, mark) ? line + strlen(mark) : line;
}

#endif
