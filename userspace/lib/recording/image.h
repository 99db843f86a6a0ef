/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_RECORDING_IMAGE_H
#define PTSNAP_RECORDING_IMAGE_H

#include "binary/function.h"
#include "recording/recording.h"

/* The code that one stream ran, as it was at the decoder's present time. */
struct image;

struct image *image_create(struct recording *recording, const struct stream *stream);
void image_destroy(struct image *image);

/* Time only moves forward. */
void image_set_time(struct image *image, u64 time);

/* On a CPU, user code is that of the running task.  @space may be NULL. */
void image_set_space(struct image *image, const struct space *space);

/* Returns how many bytes there are; if none, image_problem() says why. */
size_t image_read(struct image *image, u64 address, void *buffer, size_t size);
const char *image_problem(const struct image *image);

/* The time at which those bytes, which are in at most two pages, next change. */
u64 image_next_change(struct image *image, u64 address, size_t size);

struct function image_function(struct image *image, u64 address);

#endif
