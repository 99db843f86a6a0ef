/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_FUNCTION_H
#define PTSNAP_BINARY_FUNCTION_H

#include "binary/binary.h"

enum role {
	ROLE_PLAIN,
	ROLE_JUMP_THUNK, /* only passes a call or jump on: a PLT stub, a retpoline */
	ROLE_RETURN_THUNK, /* jumped to in place of a return */
	ROLE_RETURN_HOOK, /* put in place of a return address by a tracer */
	ROLE_TASK_SWITCH, /* returns on another task's stack */
	ROLE_SETJMP, /* may return a second time */
};

/* The code at an address, as well as it can be named. */
struct function {
	u64 start; /* if its bounds are unknown, both are the address asked about */
	u64 end;
	const char *name; /* as the linker has it; or NULL */
	struct binary *binary; /* or NULL */
	u64 offset; /* of @start in @binary */
	enum role role;
	bool is_code; /* else nothing executable is known to be there */
	bool generated; /* made at run time */
};

static inline bool function_is_bounded(const struct function *function)
{
	return function->end != function->start;
}

/* Is @address known not to be where @function is entered? */
static inline bool function_has_inside(const struct function *function, u64 address)
{
	return address > function->start && address < function->end;
}

enum role function_role(const char *name);

/* Does @name, which may be NULL, match one of these shell patterns? */
bool name_is_among(const char *name, const char *const *patterns, size_t count);

/* The caller frees these. */

/* As its source has it, without parameters. */
char *demangle(const char *name);

/* Its demangled name, or else where it is. */
char *function_label(const struct function *function);

/* "f+0x12", or as near as @address, which is in it, can be named. */
char *function_place(const struct function *function, u64 address);

#endif
