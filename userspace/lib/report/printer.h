/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of a report's text are printed with. */
#ifndef PTSNAP_REPORT_PRINTER_H
#define PTSNAP_REPORT_PRINTER_H

#include "base/message.h"
#include "binary/source_lines.h"
#include "report/report.h"

/* Styles, as the parameters of a terminal's SGR sequence. */
#define BOLD "1"
#define ALARM "1;31"
#define FAINT "2"

struct printer {
	const struct report *report;
	FILE *file;
	bool colour;
};

/* Print the untrusted @text in @style, which may be NULL. */
static inline void put_styled(const struct printer *printer, const char *style, const char *text)
{
	if (printer->colour && style)
		fprintf(printer->file, "\033[%sm", style);
	put_text(text, printer->file);
	if (printer->colour && style)
		fputs("\033[0m", printer->file);
}

static inline void put_and_free(const struct printer *printer, const char *style, char *text)
{
	put_styled(printer, style, text);
	free(text);
}

static inline void put_line(const struct printer *printer, const struct source_line *line)
{
	if (line->file)
		put_and_free(printer, FAINT,
			     xasprintf(" at %s:%d", basename(line->file), line->line));
}

#endif
