/* SPDX-License-Identifier: GPL-2.0 */
/* libiberty's demanglers.  Most callers want demangle(), in function.h. */
#ifndef PTSNAP_BINARY_DEMANGLE_H
#define PTSNAP_BINARY_DEMANGLE_H

/*
 * Demangle a C++ or Rust @name, without its parameters.  Returns a string that the caller
 * frees, or NULL if @name is not mangled.
 */
char *try_demangle(const char *name);

#endif
