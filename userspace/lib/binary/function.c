// SPDX-License-Identifier: GPL-2.0
/* Classifying functions by their names, and naming them for people. */
#include <fnmatch.h>

#include "binary/demangle.h"
#include "binary/elfsymbols.h"
#include "binary/function.h"

static const struct {
	const char *part; /* of the name */
	enum role role;
} roles[] = {
	{ PLT_SUFFIX, ROLE_JUMP_THUNK },
	{ "__x86_indirect_", ROLE_JUMP_THUNK },
	{ "__llvm_retpoline_", ROLE_JUMP_THUNK },
	{ "__SCT__", ROLE_JUMP_THUNK },
	{ "return_thunk", ROLE_RETURN_THUNK },
	{ "return_to_handler", ROLE_RETURN_HOOK },
	{ "rethook_trampoline", ROLE_RETURN_HOOK },
	{ "kretprobe_trampoline", ROLE_RETURN_HOOK },
	{ "setjmp", ROLE_SETJMP },
	{ "getcontext", ROLE_SETJMP },
};

enum role function_role(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (strstr(name, roles[i].part))
			return roles[i].role;
	return strcmp(name, "__switch_to") ? ROLE_PLAIN : ROLE_TASK_SWITCH;
}

bool name_matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *bare = xstrndup(name, suffix - name), *plain = try_demangle(bare);
	char *whole = xasprintf("%s%s", plain ?: bare, suffix);

	free(plain);
	free(bare);
	return whole;
}

char *function_label(const struct function *function)
{
	if (function->name)
		return demangle(function->name);
	if (function->binary)
		return xasprintf("%s+0x%" PRIx64, binary_name(function->binary), function->offset);
	return xasprintf("0x%" PRIx64, function->start);
}

char *function_marked_label(const struct function *function)
{
	char *label = function_label(function);
	char *marked = xasprintf("%s%s", label, function->presumed ? "[presumed]" : "");

	free(label);
	return marked;
}

char *function_source_name(const struct function *function)
{
	static const char *const suffixes[] = { ".cold",  ".isra.",	".part.",  ".constprop.",
						".llvm.", ".lto_priv.", " [clone " };
	char *name = function_label(function);

	for (size_t i = 0; function->name && i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);

		/* "main.coldStart" is a name of Go's, and not a part of main(). */
		if (suffix && (i || strchr(".", suffix[strlen(suffixes[i])])))
			*suffix = '\0';
	}
	return name;
}

char *function_place(const struct function *function, u64 address)
{
	u64 into = address - function->start;
	char *label, *text;

	if (function->binary && !function->name)
		return xasprintf("%s+0x%" PRIx64, binary_name(function->binary),
				 function->offset + into);
	if (!function->name)
		return xasprintf("0x%" PRIx64, address);
	label = function_label(function);
	/* A function that got its name from a PLT stub may have no bounds, and so no offset. */
	if (!into || !function_has_inside(function, address))
		return label;
	text = xasprintf("%s+0x%" PRIx64, label, into);
	free(label);
	return text;
}
