/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BINARY_DEMANGLE_H
#define PTSNAP_BINARY_DEMANGLE_H

/* A C++ or Rust name as its source has it, without parameters; else NULL.  The caller frees it. */
char *try_demangle(const char *name);

#endif
