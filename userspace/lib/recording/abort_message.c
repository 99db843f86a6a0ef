// SPDX-License-Identifier: GPL-2.0
/*
 * Each runtime keeps its message somewhere else.  It is looked for only if the function that
 * would have put it there is on the stack, so that no message of an earlier error is shown.
 */
#include "binary/demangle.h"
#include "recording/abort_message.h"
#include "recording/saved_stack.h"
#include "recording/variables.h"

#define MAX_MESSAGE 1024
#define MAX_FRAMES 128

/* How far below the thread pointer its static TLS is searched, and how much of one frame. */
#define MAX_TLS (UINT64_C(1) << 20)
#define MAX_FRAME_SIZE 4096

/* Offsets in the C++ ABI's __cxa_exception, which the thrown object follows. */
#define EXCEPTION_HANDLERS 40
#define EXCEPTION_CLASS 80
#define EXCEPTION_SIZE 112

/* "GNUCC++", and a last byte that is 1 in what std::rethrow_exception() throws. */
#define GNU_EXCEPTION UINT64_C(0x474e5543432b2b00)

#define MAX_BASE_CLASSES 16

/* In Go's description of a type, the offset of its kind; and the kind of a string. */
#define GO_KIND_AT 23
#define GO_KIND_MASK 31
#define GO_STRING 24

struct search {
	struct recording *recording;
	const struct space *space;
	const struct thread_state *thread;
	const struct saved_frame *frame; /* that of @function; its caller's follows */
	struct function function;
};

/* Returns 0 if the word is not known. */
static u64 word_at(const struct search *search, u64 address)
{
	u64 word = 0;

	variable_read(search->recording, search->space, address, &word, sizeof(word));
	return word;
}

/* Returns the text at @address, up to a NUL or @size bytes, which lasts as long as the recording. */
static const char *text_at(const struct search *search, u64 address, u64 size)
{
	char text[MAX_MESSAGE];

	size = variable_read(search->recording, search->space, address, text,
			     min_u64(size, sizeof(text)));
	size = strnlen(text, size);
	while (size && text[size - 1] == '\n')
		size--;
	return size ? recording_keep(search->recording, (struct bytes){ (u8 *)text, size }) : NULL;
}

/* glibc's __abort_msg points to a size of 32 bits, and then the text. */
static void find_in_glibc(const struct search *search)
{
	u64 variable = variable_address(&search->function, "__abort_msg");
	u64 message = variable ? word_at(search, variable) : 0;

	if (message)
		search->recording->abort.text = text_at(search, message + sizeof(u32), MAX_MESSAGE);
}

/* Returns the mangled name in the std::type_info at @type, or "". */
static const char *name_of_type(const struct search *search, u64 type)
{
	const char *name = text_at(search, word_at(search, type + sizeof(u64)), MAX_MESSAGE) ?: "";

	/* A star marks a type that is local to one file. */
	return name + (*name == '*');
}

/* Is @type one of the standard's classes that hold their what(), or derived from one alone? */
static bool holds_text(const struct search *search, u64 type)
{
	for (int i = 0; i < MAX_BASE_CLASSES && type; i++) {
		const char *name = name_of_type(search, type);

		if (!strcmp(name, "St13runtime_error") || !strcmp(name, "St11logic_error"))
			return true;
		type = word_at(search, type + 2 * sizeof(u64));
	}
	return false;
}

/*
 * std::terminate() runs as if it had caught the exception.  libstdc++ points to the one that was
 * last caught from a thread-local variable, which has no symbol.
 */
static u64 find_caught(const struct search *search)
{
	struct memory *memory = recording_raw_memory(search->recording);
	u64 top = search->thread->fs_base, sp = search->thread->registers[REGISTER_SP];
	u64 header, class;

	/* Any thread but the first has its stack just below. */
	for (u64 at = top - sizeof(u64); top - at < MAX_TLS && at != sp; at -= sizeof(u64)) {
		if (!memory_read(memory, at, &header, sizeof(header)))
			break;
		if (memory_read(memory, header + EXCEPTION_CLASS, &class, sizeof(class)) &&
		    (class & ~UINT64_C(1)) == GNU_EXCEPTION)
			return (u32)word_at(search, header + EXCEPTION_HANDLERS) ? header : 0;
	}
	return 0;
}

static void find_in_libstdcxx(const struct search *search)
{
	struct abort_message *abort = &search->recording->abort;
	u64 type, object, header = find_caught(search);
	char *mangled, *name;

	if (!header)
		return;
	/* In place of a type, what is rethrown points to the object that was first thrown. */
	object = word_at(search, header + EXCEPTION_CLASS) & 1 ? word_at(search, header) :
								 header + EXCEPTION_SIZE;
	type = word_at(search, object - EXCEPTION_SIZE);
	mangled = xasprintf("_ZTS%s", name_of_type(search, type));
	name = try_demangle(mangled);
	if (name && strstr(name, " for "))
		abort->exception =
			recording_keep(search->recording,
				       bytes_of_text(strstr(name, " for ") + strlen(" for ")));
	if (holds_text(search, type))
		abort->text = text_at(search, word_at(search, object + sizeof(u64)), MAX_MESSAGE);
	free(mangled);
	free(name);
}

/* Give @try each pair of words in the function's frame, until it returns a text. */
static void search_frame(const struct search *search,
			 const char *(*try)(const struct search *search, u64 first, u64 second))
{
	const char **text = &search->recording->abort.text;
	u64 start = search->frame[0].sp,
	    size = min_u64(search->frame[1].sp - start, MAX_FRAME_SIZE);

	for (u64 at = 0; at + sizeof(u64) < size && !*text; at += sizeof(u64))
		*text = try(search, word_at(search, start + at),
			    word_at(search, start + at + sizeof(u64)));
}

/*
 * The payload of Rust's panic is a "&dyn Any" whose data is in the caller's frame.  Its table
 * starts with a destructor, a size and an alignment, which tell a &str from a String.  Both end
 * with their length, but where a String has its pointer depends on the compiler.
 */
static const char *try_rust_payload(const struct search *search, u64 data, u64 table)
{
	u64 size = word_at(search, table + sizeof(u64)), length;

	if (data - search->frame[1].sp >= MAX_FRAME_SIZE ||
	    word_at(search, table + 2 * sizeof(u64)) != sizeof(u64) ||
	    (size != 2 * sizeof(u64) && size != 3 * sizeof(u64)))
		return NULL;
	length = word_at(search, data + size - sizeof(u64));
	return text_at(search, word_at(search, data), length) ?:
		       text_at(search, word_at(search, data + size - 2 * sizeof(u64)), length);
}

static void find_in_rust(const struct search *search)
{
	search_frame(search, try_rust_payload);
}

/* Before Go prints a panic's argument, it replaces an error by its text, as an interface. */
static const char *try_go_argument(const struct search *search, u64 type, u64 data)
{
	if (word_at(search, type) != 2 * sizeof(u64) ||
	    (word_at(search, type + GO_KIND_AT) & GO_KIND_MASK) != GO_STRING)
		return NULL;
	return text_at(search, word_at(search, data), word_at(search, data + sizeof(u64)));
}

static void find_in_go(const struct search *search)
{
	search_frame(search, try_go_argument);
}

void abort_message_find(struct recording *recording, const struct stream *stream,
			const struct thread_state *thread)
{
	static const struct {
		const char *function;
		void (*find)(const struct search *search);
	} runtimes[] = {
		{ "abort", find_in_glibc },
		{ "_ZSt9terminatev", find_in_libstdcxx },
		{ "_ZN10__cxxabiv111__terminate*", find_in_libstdcxx },
		{ "__gxx_personality_v0", find_in_libstdcxx },
		{ "*panic_with_hook*", find_in_rust },
		{ "runtime.gopanic", find_in_go },
	};
	struct search search = { recording, stream->space, thread };
	struct abort_message *abort = &recording->abort;
	const struct saved_stack *stack;
	struct image *image;

	if (abort->is_sought || !recording_raw_memory(recording) || !stream->space ||
	    thread->is_32bit)
		return;
	abort->is_sought = true;
	stack = saved_stack_of(recording, stream, thread);
	image = saved_stack_image(recording, stream);
	for (size_t i = 0; i + 1 < min_u64(stack->frames.count, MAX_FRAMES); i++) {
		search.frame = &stack->frames.items[i];
		search.function = image_function(image, saved_frame_site(search.frame));
		for (size_t j = 0; j < ARRAY_SIZE(runtimes) && !abort->text && !abort->exception;
		     j++)
			if (name_matches_any(search.function.name, &runtimes[j].function, 1))
				runtimes[j].find(&search);
	}
	image_destroy(image);
}
