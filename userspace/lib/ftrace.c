// SPDX-License-Identifier: GPL-2.0
/* The ftrace half of a recording. */
#include "ftrace.h"

const struct ftrace_buffer *ftrace_find_buffer(const struct ftrace *ftrace, const char *name)
{
	array_for_each(buffer, &ftrace->buffers)
		if (!strcmp(buffer->name, name))
			return buffer;
	return NULL;
}

bool ftrace_has_events(const struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers)
		if (buffer->cpus.count)
			return true;
	return false;
}

void ftrace_release(struct ftrace *ftrace)
{
	array_for_each(buffer, &ftrace->buffers) {
		array_for_each(cpu, &buffer->cpus)
			free(cpu->pages.items);
		free(buffer->cpus.items);
		free(buffer->name);
		free(buffer->clock);
	}
	array_for_each(format, &ftrace->formats) {
		free(format->system);
		free(format->name);
		free(format->text);
	}
	array_for_each(string, &ftrace->strings)
		free(string->text);
	free(ftrace->buffers.items);
	free(ftrace->formats.items);
	free(ftrace->strings.items);
	free(ftrace->names.items);
}
