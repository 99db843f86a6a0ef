/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the function at an address: its bounds, its name and its role. */
#ifndef PTSNAP_BINARY_FUNCTION_H
#define PTSNAP_BINARY_FUNCTION_H

#include "binary/binary.h"

/* How a function departs from plain calls and returns, which matters for rebuilding stacks. */
enum role {
	ROLE_PLAIN,
	ROLE_JUMP_THUNK, /* only passes a call or jump on: a PLT stub, a retpoline */
	ROLE_RETURN_THUNK, /* jumped to in place of a return */
	ROLE_RETURN_HOOK, /* put in place of a return address by a tracer */
	ROLE_TASK_SWITCH, /* returns on another task's stack */
	ROLE_SETJMP, /* may return a second time */
};

struct function {
	u64 start; /* if the bounds are unknown, @start and @end are the address looked up */
	u64 end;
	const char *name; /* not demangled; or NULL */
	struct binary *binary; /* or NULL */
	u64 offset; /* of @start in @binary */
	enum role role;
	bool is_code; /* false if nothing executable is known to be there */
	bool generated; /* it is in anonymous memory, as a JIT compiler's code is */
	bool presumed; /* other code may have been in its place; see image_is_presumed() */
};

static inline bool function_is_bounded(const struct function *function)
{
	return function->end != function->start;
}

/* Whether @address is known to be in @function, and past its entry point. */
static inline bool function_has_inside(const struct function *function, u64 address)
{
	return address > function->start && address < function->end;
}

static inline bool function_is_thunk(const struct function *function)
{
	return function->role == ROLE_JUMP_THUNK || function->role == ROLE_RETURN_THUNK;
}

enum role function_role(const char *name);

/* Whether @name, which may be NULL, matches one of the shell @patterns. */
bool name_matches_any(const char *name, const char *const *patterns, size_t count);

/* Demangle @name if it is mangled, and keep any "@plt".  The caller frees the result. */
char *demangle(const char *name);

/* The demangled name, or else "binary+0xoffset", or else the address.  The caller frees it. */
char *function_label(const struct function *function);

/* The same, with "[presumed]" after it if it is, for a format that has no other place for that. */
char *function_marked_label(const struct function *function);

/* The label without the suffix of a clone or a part, such as ".cold". */
char *function_source_name(const struct function *function);

/* Name @address in @function, as "f+0x12" or as well as is known.  The caller frees the result. */
char *function_place(const struct function *function, u64 address);

#endif
