/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CAPTURE_H
#define PTSNAP_CAPTURE_H

#include <stdio.h>

#include "base/base.h"

/* The events of our ftrace instance, up to one instant. */
struct capture;

/* Set them aside, while the instance goes on recording.  Complains and returns NULL on failure. */
struct capture *capture_begin(void);

/* Write them as a trace.dat to @file, which is empty.  Complains and fails if it lacks some. */
bool capture_save(struct capture *capture, FILE *file);
void capture_end(struct capture *capture);

#endif
