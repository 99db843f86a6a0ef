// SPDX-License-Identifier: GPL-2.0
/* Printing messages, and text from an untrusted dump. */
#include <errno.h>
#include <wchar.h>
#include <wctype.h>

#include "base/message.h"
#include "base/progress.h"

/*
 * The length of the printable ASCII, other than spaces, at the start of @text.  It is a
 * fast path: a kernel's symbols are megabytes of such text.
 */
static size_t count_plain(const char *text)
{
	size_t length = 0;

	while (text[length] > ' ' && text[length] <= '~')
		length++;
	return length;
}

/*
 * The C library calls Unicode's invisible controls printable.  The bidirectional ones reorder the
 * rest of a line, and the others make two names look the same.
 */
static bool is_safe(wchar_t letter)
{
	static const wchar_t controls[][2] = {
		{ 0x00ad, 0x00ad }, { 0x061c, 0x061c }, { 0x180e, 0x180e },
		{ 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x206f },
		{ 0xfeff, 0xfeff }, { 0xfff9, 0xfffb }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(controls) && letter >= controls[i][0]; i++)
		if (letter <= controls[i][1])
			return false;
	return iswprint(letter);
}

static void put_escaped(const char *text, bool keep_spaces, FILE *file)
{
	size_t length, left = strlen(text);
	mbstate_t state;
	wchar_t letter;

	for (; left; text += length, left -= length) {
		memset(&state, 0, sizeof(state));
		letter = (u8)*text;
		length = count_plain(text) ?: mbrtowc(&letter, text, left, &state);
		if (length <= left && is_safe(letter) && (keep_spaces || !iswspace(letter))) {
			fwrite(text, 1, length, file);
		} else {
			length = 1;
			fprintf(file, "\\x%02x", (u8)*text);
		}
	}
}

void put_text(const char *text, FILE *file)
{
	put_escaped(text, true, file);
}

void put_word(const char *text, FILE *file)
{
	put_escaped(text, false, file);
}

void complain(const char *format, ...)
{
	/* The buffer is on the stack, since this function also reports a lack of memory. */
	char line[8192];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	progress_clear();
	fflush(stdout);
	fprintf(stderr, "%s: ", program_invocation_short_name);
	put_text(line, stderr);
	fputc('\n', stderr);
}

void refuse_usage(const char *command, const char *format, va_list arguments)
{
	char problem[4096];

	vsnprintf(problem, sizeof(problem), format, arguments);
	complain("%s; see '%s --help'", problem, command);
	exit(STATUS_USAGE);
}

bool output_is_whole(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return true;
	complain("cannot write to standard output: %m; send it to a place with room");
	return false;
}
