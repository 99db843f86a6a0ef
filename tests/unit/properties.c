// SPDX-License-Identifier: GPL-2.0
/* Random input from fixed seeds, against models that are too plain to be wrong. */
#include <json-c/json.h>
#include <locale.h>
#include <wchar.h>

#include "base/json.h"
#include "base/message.h"
#include "base/spans.h"
#include "base/table.h"
#include "binary/buildid.h"
#include "recording/patches.h"
#include "unit.h"

#define ROUNDS 500
#define PLACES 64

static void spans_hold_each_byte_where_one_of_them_put_it(void **state UNUSED)
{
	for (u64 round = 0, seed = 1; round < ROUNDS; round++) {
		struct span added[6];
		struct spans spans = {};

		for (size_t i = 0; i < ARRAY_SIZE(added); i++) {
			u64 start = next_random(&seed) % PLACES, size = next_random(&seed) % 20;

			added[i] = (struct span){ start, start + size, 1000 * i };
			spans_add(&spans, start, size, added[i].offset);
		}
		spans_finish(&spans);
		for (u64 at = 0; at < 2 * PLACES; at++) {
			const struct span *found = spans_from(&spans, at);
			bool is_held = false, is_right = false;

			for (const struct span *span = added; span < added + ARRAY_SIZE(added);
			     span++) {
				if (at < span->start || at >= span->end)
					continue;
				is_held = true;
				is_right |= found && found->offset - found->start ==
							     span->offset - span->start;
			}
			assert_int_equal(spans_hold(&spans, at), is_held);
			assert_int_equal(is_right, is_held);
		}
		free(spans.all.items);
	}
}

static void a_table_gives_what_an_array_would(void **state UNUSED)
{
	struct table table = {};
	void *model[1000] = {};
	u64 seed = 2;

	for (int round = 0; round < 20 * ROUNDS; round++) {
		u64 key = next_random(&seed) % ARRAY_SIZE(model);

		/* Keys that differ only in their high bits are the worst for a hash. */
		assert_ptr_equal(table_get(&table, key << 50), model[key]);
		model[key] = &model[round % ARRAY_SIZE(model)];
		table_put(&table, key << 50, model[key]);
	}
	table_release(&table, NULL);
}

/* The dump has the last state of the code, and each patch says what it replaced. */
static void patches_lead_back_to_any_earlier_code(void **state UNUSED)
{
	for (u64 round = 0, seed = 3; round < ROUNDS; round++) {
		u8 history[8][PLACES] = {}, code[PLACES];
		const u64 last = ARRAY_SIZE(history) - 1;
		struct patches patches = {};

		for (u64 time = 1; time <= last; time++) {
			size_t size = 1 + next_random(&seed) % 5,
			       at = next_random(&seed) % (PLACES - size);

			memcpy(history[time], history[time - 1], PLACES);
			memset(history[time] + at, (u8)next_random(&seed), size);
			patches_add(&patches, &(struct patch){ time,
							       at,
							       { history[time - 1] + at, size },
							       { history[time] + at, size } });
		}
		patches_finish(&patches);
		for (u64 time = 0; time <= last; time++) {
			memcpy(code, history[last], PLACES);
			patches_apply(&patches, time, 0, code, PLACES, PLACES);
			assert_memory_equal(code, history[time], PLACES);
		}
		patches_release(&patches);
	}
}

/* Fill @name with random bytes other than NUL, and with pieces of UTF-8 among them. */
static void make_name(char *name, size_t size, u64 *seed)
{
	static const char pieces[] = "\xc2\x9b\xc3\xa9\xe2\x80\xa8\x1b\"\\";

	for (size_t i = 0; i + 1 < size; i++)
		name[i] = (char)(next_random(seed) % 2 ?
					 1 + next_random(seed) % 255 :
					 (u8)pieces[next_random(seed) % strlen(pieces)]);
	name[size - 1] = '\0';
}

static void any_name_is_printable_and_valid_json(void **state UNUSED)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (u64 round = 0, seed = 4; round < ROUNDS; round++) {
		struct json_object *root = json_object_new_object();
		struct text shown, json;
		wchar_t letters[256];
		char name[40];

		make_name(name, sizeof(name), &seed);
		put_text(name, text_open(&shown));
		assert_in_range(mbstowcs(letters, text_close(&shown), ARRAY_SIZE(letters)), 1,
				ARRAY_SIZE(letters) - 1);
		for (const wchar_t *letter = letters; *letter; letter++)
			assert_true(*letter >= ' ' && (*letter < 0x7f || *letter >= 0xa0) &&
				    *letter != 0x2028);

		json_add_text(root, "name", name);
		json_print(root, text_open(&json));
		root = json_tokener_parse(text_close(&json));
		assert_string_equal(json_object_get_string(json_object_object_get(root, "name")),
				    shown.data);
		json_object_put(root);
		free(shown.data);
		free(json.data);
	}
}

static void a_build_id_survives_being_text(void **state UNUSED)
{
	for (u64 round = 0, seed = 5; round < ROUNDS; round++) {
		char bytes[32], text[BUILD_ID_TEXT_SIZE];
		size_t size = next_random(&seed) % sizeof(bytes);
		struct build_id id, again;

		make_name(bytes, sizeof(bytes), &seed);
		id = build_id_of_bytes((struct bytes){ (u8 *)bytes, size });
		again = build_id_of_text(bytes_of_text(build_id_text(&id, text)));
		assert_int_equal(again.size, min_u64(size, 20));
		assert_memory_equal(again.bytes, bytes, again.size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spans_hold_each_byte_where_one_of_them_put_it),
		cmocka_unit_test(a_table_gives_what_an_array_would),
		cmocka_unit_test(patches_lead_back_to_any_earlier_code),
		cmocka_unit_test(any_name_is_printable_and_valid_json),
		cmocka_unit_test(a_build_id_survives_being_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
