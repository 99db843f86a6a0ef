/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_IMAGE_IMAGE_H
#define PTSNAP_IMAGE_IMAGE_H

#include "recording.h"

enum role {
	ROLE_PLAIN,
	ROLE_JUMP_THUNK, /* only passes a call or jump on: a PLT stub, a retpoline */
	ROLE_RETURN_THUNK, /* jumped to in place of a return */
	ROLE_TASK_SWITCH, /* returns on another task's stack */
};

/* The code at an address, as well as it can be named. */
struct function {
	u64 start; /* if it has no name, just the address asked about */
	u64 end;
	const char *name; /* or NULL */
	const struct binary *binary; /* or NULL */
	u64 offset; /* of @start in @binary */
	enum role role;
};

/* The code that one stream ran, as it was at the decoder's present time. */
struct image;

struct image *image_create(struct recording *recording, const struct stream *stream);
void image_destroy(struct image *image);

/* Time only moves forward. */
void image_set_time(struct image *image, u64 time);

/* Returns how many bytes there are; if none, image_problem() says why. */
size_t image_read(struct image *image, u64 address, void *buffer, size_t size);
const char *image_problem(const struct image *image);

struct function image_function(struct image *image, u64 address);

/* Its name, or else where it is.  The caller frees the result. */
char *function_label(const struct function *function);

#endif
