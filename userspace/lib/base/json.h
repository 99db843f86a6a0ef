/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Building and printing JSON with json-c, which these wrappers keep from failing silently.
 *
 * Each json_add function adds the member @key to the object @parent.  If @key is NULL, it
 * appends an item to the array @parent.  @parent owns what is added.
 */
#ifndef PTSNAP_BASE_JSON_H
#define PTSNAP_BASE_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/base.h"

struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
void json_add_number(struct json_object *parent, const char *key, int64_t number);
void json_add_flag(struct json_object *parent, const char *key, bool flag);

/* Add @address as a hexadecimal string, since most readers lose the low bits of a large number. */
void json_add_address(struct json_object *parent, const char *key, u64 address);

/* Add untrusted @text, escaped as by put_text() to be valid UTF-8.  NULL adds nothing. */
void json_add_text(struct json_object *parent, const char *key, const char *text);

/* json_add_text(), and then free @text. */
void json_take_text(struct json_object *parent, const char *key, char *text);

/* Print @root, and free it with all that it holds. */
void json_print(struct json_object *root, FILE *file);

#endif
