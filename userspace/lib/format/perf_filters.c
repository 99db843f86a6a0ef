// SPDX-License-Identifier: GPL-2.0
/*
 * Address filters as perf lists them: "filter 0x1130/0x40@/usr/bin/true,stop …".
 * With a file, the first number is an offset in it; without, a kernel address.
 */
#include "format/perf_filters.h"

/* PT has no more address ranges than this. */
#define MAX_FILTERS 4

/*
 * Returns the last mapping of a file that holds @place, or NULL.  @place is an offset in
 * @path, or an address if @path is NULL.  For a CPU's stream, every process is searched.
 */
static const struct mapping *find_mapping(const struct recording *recording,
					  const struct stream *stream, const char *path, u64 place)
{
	const struct mapping *found = NULL;

	array_for_each(space, &recording->spaces) {
		if (stream->space && stream->space != *space)
			continue;
		array_for_each(mapping, &(*space)->mappings)
			if (mapping->binary && (!path || !strcmp(mapping->binary->path, path)) &&
			    place - (path ? mapping->offset : mapping->start) <
				    mapping->end - mapping->start)
				found = mapping;
	}
	return found;
}

static void take_filter(struct recording *recording, char *text)
{
	struct ptsnap_filter filter = {
		.action = starts_with(text, "stop") ? PTSNAP_FILTER_STOP : PTSNAP_FILTER_TRACE,
	};
	const char *path = strchr(text, '@');

	filter.start = strtoull(text + strcspn(text, " "), &text, 0);
	filter.size = *text == '/' ? strtoull(text + 1, NULL, 0) : 0;
	array_for_each(stream, &recording->streams) {
		struct ptsnap_filter *added = array_push(&(*stream)->filters);
		const struct mapping *mapping =
			path ? find_mapping(recording, *stream, path + 1, filter.start) : NULL;

		*added = filter;
		if (mapping)
			added->start += mapping->start - mapping->offset;
		else if (path)
			added->size = 0;
	}
}

void perf_filters_read(struct recording *recording, struct bytes text)
{
	char *copy = text.size ? bytes_to_text(text) : NULL, *rest = copy;

	for (int i = 0; i < MAX_FILTERS && rest; i++)
		take_filter(recording, strsep(&rest, ","));
	free(copy);
}

char *perf_filters_text(const struct recording *recording, const struct stream *stream)
{
	const char *separator = "";
	struct text text;

	text_open(&text);
	array_for_each(filter, &stream->filters) {
		const struct mapping *mapping = find_mapping(recording, stream, NULL,
							     filter->start);

		/* perf could not parse such a path. */
		if (!filter->size || (mapping && strpbrk(mapping->binary->path, " ,")))
			continue;
		fprintf(text.file, "%s%s 0x%" PRIx64 "/0x%" PRIx64 "%s%s", separator,
			filter->action == PTSNAP_FILTER_STOP ? "tracestop" : "filter",
			(u64)filter->start - (mapping ? mapping->start - mapping->offset : 0),
			(u64)filter->size, mapping ? "@" : "",
			mapping ? mapping->binary->path : "");
		separator = ",";
	}
	return text_close(&text);
}
