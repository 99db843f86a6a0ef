// SPDX-License-Identifier: GPL-2.0
/* Printing ftrace's tables in the formats of the kernel's own files. */
#include "base/message.h"
#include "format/ftrace_tables.h"

void ftrace_tables_header_page(FILE *file, u32 page_size)
{
	fprintf(file,
		"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		"\tfield: char data;\toffset:16;\tsize:%zu;\tsigned:0;\n",
		page_size - sizeof(struct ftrace_page_header));
}

/* No reader parses header_event, so it need not be whole. */
void ftrace_tables_header_event(FILE *file)
{
	fputs("type_len: 5 bits\ntime_delta: 27 bits\n", file);
}

/* For a kernel's symbols, fprintf() would take a tenth of a conversion's time. */
static void put_address_and_type(FILE *file, u64 address, char type)
{
	char text[] = "0000000000000000 ? ";

	for (int i = 15; address; i--, address >>= 4)
		text[i] = "0123456789abcdef"[address & 0xf];
	if (type > ' ' && type <= '~')
		text[17] = type;
	fwrite(text, 1, sizeof(text) - 1, file);
}

void ftrace_tables_kallsyms(FILE *file, const struct symbols *symbols)
{
	array_for_each(symbol, &symbols->table) {
		/* A reader stops at the first line that it cannot parse. */
		if (!symbol->name[0])
			continue;
		put_address_and_type(file, symbol->start, symbol->type);
		put_word(symbol->name, file);
		if (symbol->module && symbol->module[0]) {
			fputs("\t[", file);
			put_word(symbol->module, file);
			putc(']', file);
		}
		putc('\n', file);
	}
}

void ftrace_tables_printk_formats(FILE *file, const struct ftrace *ftrace)
{
	array_for_each(string, &ftrace->strings) {
		fprintf(file, "0x%" PRIx64 " : \"", string->address);
		for (const char *letter = string->text; *letter; letter++) {
			if (*letter == '\n')
				fputs("\\n", file);
			else if (*letter == '\t')
				fputs("\\t", file);
			else if (*letter == '"')
				fputs("\\\"", file);
			else
				putc(*letter, file);
		}
		fputs("\"\n", file);
	}
}

void ftrace_tables_add_task(FILE *file, struct set *listed, int tid, const char *name)
{
	if (tid <= 0 || !name[strspn(name, " ")] || !set_add(listed, tid))
		return;
	fprintf(file, "%d ", tid);
	put_text(name, file);
	putc('\n', file);
}

void ftrace_tables_saved_cmdlines(FILE *file, const struct ftrace *ftrace, struct set *listed)
{
	array_for_each(task, &ftrace->names)
		ftrace_tables_add_task(file, listed, task->tid, task->name);
}
