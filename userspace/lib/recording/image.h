/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The decoder's view of code: the bytes and the function at an address, as they were at the
 * time and in the process that the decoder has reached.  Bytes come from the dump where it
 * has them, and otherwise from the files that were mapped.
 */
#ifndef PTSNAP_RECORDING_IMAGE_H
#define PTSNAP_RECORDING_IMAGE_H

#include "binary/function.h"
#include "recording/recording.h"

/* Each decoder of a stream has its own, since it holds that decoder's time and process. */
struct image;

struct image *image_create(struct recording *recording, const struct stream *stream);
void image_destroy(struct image *image);

/* Advance to @time.  An earlier time than the present one is ignored. */
void image_set_time(struct image *image, u64 time);

/* Go back to time 0. */
void image_rewind(struct image *image);

/* Read user code from @space, that of the task which a CPU is now running.  It may be NULL. */
void image_set_space(struct image *image, const struct space *space);

/*
 * Read up to a page of code.  Returns how many bytes are known; if none, image_problem()
 * then says why.
 */
size_t image_read(struct image *image, u64 address, void *buffer, size_t size);
const char *image_problem(const struct image *image);

/* Returns the time at which the code in that range, of at most two pages, next changes. */
u64 image_next_change(struct image *image, u64 address, size_t size);

/*
 * May other user code have been at @address?  What a process generates is known only as it was in
 * the dump, and so is a file whose mapping may have gone unrecorded.
 */
bool image_is_presumed(struct image *image, u64 address);

/* Returns the function that holds @address.  If none is known, the result is empty and nameless. */
struct function image_function(struct image *image, u64 address);

#endif
