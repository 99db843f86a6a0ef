// SPDX-License-Identifier: GPL-2.0
/* Building JSON, with json-c. */
#include "base/alloc.h"
#include "base/json.h"
#include "base/message.h"

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *value)
{
	int error = key ? json_object_object_add(parent, key, must(value)) :
			  json_object_array_add(parent, must(value));

	return must(error ? NULL : value);
}

struct json_object *json_add_object(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

struct json_object *json_add_array(struct json_object *parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

void json_add_number(struct json_object *parent, const char *key, int64_t number)
{
	add(parent, key, json_object_new_int64(number));
}

void json_add_flag(struct json_object *parent, const char *key, bool flag)
{
	add(parent, key, json_object_new_boolean(flag));
}

void json_add_address(struct json_object *parent, const char *key, u64 address)
{
	json_take_text(parent, key, xasprintf("0x%" PRIx64, address));
}

void json_add_text(struct json_object *parent, const char *key, const char *text)
{
	struct text safe;

	if (!text)
		return;
	put_text(text, text_open(&safe));
	add(parent, key, json_object_new_string(text_close(&safe)));
	free(safe.data);
}

void json_take_text(struct json_object *parent, const char *key, char *text)
{
	json_add_text(parent, key, text);
	free(text);
}

void json_print(struct json_object *root, FILE *file)
{
	const int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			  JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(file, "%s\n", (char *)must((void *)json_object_to_json_string_ext(root, style)));
	json_object_put(root);
}
