// SPDX-License-Identifier: GPL-2.0
/* Direct branches out of a process's generated code, and what confirms them. */
#include "calls/calls.h"
#include "calls/count.h"
#include "encode.h"

#define GENERATED (BASE + PAGE_BYTES)
#define FUNCTION_SIZE 16

#define TNT(count, bits) WITH(tnt_8, tnt, count, bits)
#define STOP(address) TO(fup, address), DISABLE
#define PSB(address) BARE(psb), MODE(exec, .csl = 1), TO(fup, address), BARE(psbend)
/* The program calls the generated code. */
#define ENTER HEADER, TO(tip, GENERATED)
/* Tracing starts again in the program, so that nothing before it is the stream's end. */
#define LATER TO(tip_pge, BASE + 2), STOP(BASE + 3)

/* The program's functions. */
enum {
	MAIN = BASE,
	LEAF = BASE + 0x10,
	CALLER = BASE + 0x20,
	SWITCH = BASE + 0x30,
	SYSTEM = BASE + 0x40,
	LOOPING = BASE + 0x50
};

static const u8 program[][FUNCTION_SIZE] = {
	"\xff\xd0\x90\x90\xc3", /* call *%rax; nop; nop; ret */
	"\x90\x75\xfd\xc3", /* 0: nop; jnz 0; ret */
	"\xe8\xeb\xff\xff\xff\x90\xc3", /* call LEAF; nop; ret */
	"\xff\xe0\xc3", /* jmp *%rax; ret */
	"\x0f\x05\xc3", /* syscall; ret */
	"\xff\xd0\x75\xfe\xc3", /* call *%rax; 2: jnz 2; ret */
};

static u8 pages[2 * PAGE_BYTES];

static size_t read_pages(struct memory *memory UNUSED, u64 address, void *buffer, size_t size)
{
	struct bytes code = bytes_slice(BYTES_OF(pages), address - BASE, size);

	if (code.size)
		memcpy(buffer, code.data, code.size);
	return code.size;
}

static void destroy_nothing(struct memory *memory UNUSED)
{
}

static struct binary *add_mapping(struct recording *recording, u64 start, const char *path)
{
	struct binary *binary = binaries_get(&recording->binaries,
					     (struct bytes){ (const u8 *)path, strlen(path) },
					     &(struct build_id){});

	*array_push(&recording_space(recording, 1)->mappings) =
		(struct mapping){ start, start + PAGE_BYTES, 0, TIME_FINAL, binary };
	return binary;
}

/* The generated code is a branch with @opcode to @target, and a return.  @path is its mapping's. */
static struct recording *make(const char *path, u8 opcode, u32 target, struct pt_config config)
{
	static struct memory memory = { .read = read_pages, .destroy = destroy_nothing };
	struct recording *recording = recording_create("test");
	struct binary *binary = add_mapping(recording, BASE, "/program");
	struct stream *stream = recording_stream(recording, 1);

	memcpy(pages, program, sizeof(program));
	pages[PAGE_BYTES] = opcode;
	memcpy(pages + PAGE_BYTES + 1, &(u32){ target - (GENERATED + 5) }, sizeof(u32));
	pages[PAGE_BYTES + 5] = 0xc3;

	/* Any ELF file will do, since the code comes from the dump. */
	elf_version(EV_CURRENT);
	binary->elf = elf_memory((char *)pages, 1);
	binary->searched = binary->symbols_read = true;
	for (size_t i = 0; i <= ARRAY_SIZE(program); i++)
		symbols_add(&binary->symbols, i * FUNCTION_SIZE, 't', (char[]){ 'f', '0' + i, 0 });
	symbols_finish(&binary->symbols);

	add_mapping(recording, GENERATED, path);
	recording->memory = &memory;
	stream->trace = (struct bytes){ config.begin, config.end - config.begin };
	stream->space = recording_space(recording, 1);
	recording_finish(recording);
	return recording;
}

static void list_call(void *file, const struct call *call)
{
	char *label = function_label(&call->function);

	if (call->kind != CALL_LEAVE)
		fprintf(file, "%s ",
			call->kind == CALL_GAP	? "gap" :
			call->function.presumed ? "presumed" :
						  label);
	free(label);
}

/* @calls are the functions that are entered, and @count the instructions that are listed. */
static void assert_enters(struct recording *recording, const char *calls, u64 count)
{
	struct stream *stream = recording->streams.items[0];
	struct text text;

	calls_decode(recording, stream, 0, list_call, text_open(&text));
	assert_string_equal(text_close(&text), calls);
	assert_int_equal(count_instructions(recording, stream, -1), count);
	free(text.data);
	recording_destroy(recording);
}

#define CALLS(target, ...) make("//anon", 0xe8, target, ENCODE(ENTER, __VA_ARGS__))
#define BEGINNING "f0 presumed "

static void a_call_that_returns_unseen_is_a_gap(void **state UNUSED)
{
	assert_enters(CALLS(LEAF, TNT(3, 3), STOP(MAIN + 3), LATER), BEGINNING "gap ", 5);
}

/* The loop after the call would fit the bits after any of several returns. */
static void the_gap_goes_on_unless_only_one_return_fits(void **state UNUSED)
{
	const struct pt_config config = ENCODE(BARE(psb), MODE(exec, .csl = 1), TO(fup, LOOPING),
					       BARE(psbend), TO(tip, GENERATED), TNT(6, 0x1f),
					       STOP(LOOPING + 2), LATER);

	assert_enters(make("//anon", 0xe8, LEAF, config), "f5 presumed gap ", 3);
}

static void a_jump_is_treated_as_a_call_is(void **state UNUSED)
{
	assert_enters(make("//anon", 0xe9, LEAF, ENCODE(ENTER, TNT(2, 1), STOP(MAIN + 3), LATER)),
		      BEGINNING "gap ", 4);
}

static void shared_memory_is_presumed_and_a_file_is_not(void **state UNUSED)
{
	const struct pt_config config = ENCODE(ENTER, TNT(3, 3), STOP(MAIN + 3));

	assert_enters(make("/memfd:jit (deleted)", 0xe8, LEAF, config), BEGINNING "gap ", 4);
	assert_enters(make("/no/such/library", 0xe8, LEAF, config), "f0 library+0x0 f1 ", 7);
}

static void an_interrupt_or_a_psb_in_the_callee_confirms_it(void **state UNUSED)
{
	assert_enters(CALLS(LEAF, TNT(1, 1), STOP(LEAF + 1), TO(tip_pge, LEAF + 1), STOP(LEAF + 1)),
		      BEGINNING "f1 ", 5);
	assert_enters(CALLS(LEAF, TNT(1, 1), PSB(LEAF + 1), STOP(LEAF + 1)), BEGINNING "f1 ", 5);
}

static void a_tip_into_the_callee_confirms_it(void **state UNUSED)
{
	assert_enters(CALLS(SWITCH, TO(tip, SWITCH + 2), TNT(2, 3), STOP(MAIN + 2)),
		      BEGINNING "f3 ", 5);
	assert_enters(CALLS(CALLER, TNT(1, 0), TO(tip, CALLER + 5), TNT(2, 3), STOP(MAIN + 2)),
		      BEGINNING "f2 f1 ", 9);
	assert_enters(CALLS(SYSTEM, DISABLE, TO(tip_pge, SYSTEM + 2), TNT(2, 3), STOP(MAIN + 2)),
		      BEGINNING "f4 ", 5);
}

static void an_address_in_a_function_that_the_callee_calls_does_not(void **state UNUSED)
{
	assert_enters(CALLS(CALLER, STOP(LEAF), TO(tip_pge, LEAF), TNT(4, 7), STOP(MAIN + 2)),
		      BEGINNING "gap f1 gap ", 5);
}

static void nor_does_one_in_the_callee_after_it_has_returned(void **state UNUSED)
{
	assert_enters(CALLS(LEAF, TNT(3, 3), TO(tip, LEAF), TNT(1, 1), STOP(LEAF + 1)),
		      BEGINNING "gap ", 9);
}

static void a_call_in_which_the_stream_ends_is_kept(void **state UNUSED)
{
	assert_enters(CALLS(CALLER, TNT(1, 1), STOP(LEAF + 1)), BEGINNING "f2 f1 ", 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_call_that_returns_unseen_is_a_gap),
		cmocka_unit_test(the_gap_goes_on_unless_only_one_return_fits),
		cmocka_unit_test(a_jump_is_treated_as_a_call_is),
		cmocka_unit_test(shared_memory_is_presumed_and_a_file_is_not),
		cmocka_unit_test(an_interrupt_or_a_psb_in_the_callee_confirms_it),
		cmocka_unit_test(a_tip_into_the_callee_confirms_it),
		cmocka_unit_test(an_address_in_a_function_that_the_callee_calls_does_not),
		cmocka_unit_test(nor_does_one_in_the_callee_after_it_has_returned),
		cmocka_unit_test(a_call_in_which_the_stream_ends_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
