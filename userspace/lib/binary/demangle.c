// SPDX-License-Identifier: GPL-2.0
/* Demangling has a file of its own because libiberty's header declares names that we use too. */
#include <libiberty/demangle.h>

#include "binary/demangle.h"

char *try_demangle(const char *name)
{
	/* Rust comes first, because a name in its legacy mangling is also a valid C++ one. */
	return rust_demangle(name, DMGL_ANSI) ?: cplus_demangle_v3(name, DMGL_ANSI);
}
