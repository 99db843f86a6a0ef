/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_BASE_JSON_H
#define PTSNAP_BASE_JSON_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/base.h"

/* Each adds a member to @parent; or an item, if @parent is an array and @key is NULL. */
struct json_object *json_add_object(struct json_object *parent, const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
void json_add_number(struct json_object *parent, const char *key, int64_t number);
void json_add_flag(struct json_object *parent, const char *key, bool flag);

/* As a string, since most readers lose the low bits of a large number. */
void json_add_address(struct json_object *parent, const char *key, u64 address);

/* Text from a dump, escaped as on a terminal so that it is valid UTF-8.  NULL adds nothing. */
void json_add_text(struct json_object *parent, const char *key, const char *text);

/* The same, but it frees @text. */
void json_take_text(struct json_object *parent, const char *key, char *text);

/* Prints and frees it. */
void json_print(struct json_object *root, FILE *file);

#endif
