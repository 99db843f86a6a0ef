/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_SET_H
#define PTSNAP_BASE_SET_H

#include "base/base.h"

/* A set of numbers.  Zeroed, it is empty. */
struct set {
	void *tree;
};

bool set_has(const struct set *set, u64 number);

/* Returns false if it was there already. */
bool set_add(struct set *set, u64 number);
void set_release(struct set *set);

#endif
