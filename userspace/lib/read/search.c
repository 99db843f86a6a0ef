// SPDX-License-Identifier: GPL-2.0
/* Finding dumps by what files hold.  No name or suffix counts. */
#include <elf.h>
#include <unistd.h>

#include "base/message.h"
#include "format/perf_layout.h"
#include "read/container/kdump.h"
#include "read/is_dump.h"
#include "read/other_kinds.h"
#include "read/packing/apport.h"
#include "read/packing/decompress.h"
#include "read/packing/members.h"
#include "read/search.h"
#include "read/unpack.h"

#define MAX_PASSED 20

/* Each file that is unpacked beside the dump keeps a descriptor open. */
#define MAX_COMPANIONS 256

static void visit(struct search *search, struct source *source, const char *name);

void search_pass_over(struct search *search, const char *name, const char *why)
{
	if (search->is_quiet)
		return;
	if (search->passed < MAX_PASSED)
		complain("%s: passed over: %s", name, why);
	else if (search->passed == MAX_PASSED)
		complain("%s: more files are passed over as well", search->wanted);
	search->passed++;
}

void search_count_file(struct search *search, const char *name)
{
	search->files++;
	free(search->last_name);
	search->last_name = xstrdup(name);
}

/* Whether @name is @outer, or is inside it. */
static bool is_within(const char *name, const char *outer)
{
	size_t length = strlen(outer);

	return starts_with(name, outer) &&
	       (!name[length] || name[length] == '/' || name[length - 1] == '/');
}

static bool is_wanted(const struct search *search, const char *name)
{
	return !search->part_start && !strcmp(name, search->wanted);
}

static void refuse(struct search *search, const char *name, const char *why)
{
	if (is_wanted(search, name)) {
		complain("%s: %s", name, why);
		search->has_failed = true;
	} else {
		search_pass_over(search, name, why);
	}
}

static bool is_found_already(const struct search *search, const u8 *part_start)
{
	array_for_each(dump, &search->found)
		if (dump->part_start && !memcmp(dump->part_start, part_start, KDUMP_LABEL_SIZE))
			return true;
	return false;
}

/* @part is the dump's label if it is a part of a split vmcore, and else NULL. */
static void take_labelled(struct search *search, struct source *source, const char *name,
			  const u8 *part)
{
	const u8 *first;
	struct found_dump *dump;

	if (search->part_start ? !part || !kdump_parts_match(part, search->part_start) :
				 !is_within(name, search->wanted))
		return;
	if (part && is_found_already(search, part))
		return;
	if (search->found.count) {
		first = search->found.items[0].part_start;
		search->has_several |= !part || !first || !kdump_parts_match(part, first);
	}
	dump = array_push(&search->found);
	*dump = (struct found_dump){ xstrdup(name), xstrdup(search->path),
				     part ? xmemdup(part, KDUMP_LABEL_SIZE) : NULL, -1 };
	if (search->only_lists || search->has_several)
		return;
	dump->fd = unpack_source(source, name);
	search->has_failed |= dump->fd < 0;
}

static void take_dump(struct search *search, struct source *source, const char *name)
{
	u8 *label = kdump_part_label(source_peek(source, KDUMP_START_SIZE));

	take_labelled(search, source, name, label);
	free(label);
}

static bool is_program(struct bytes start)
{
	Elf64_Ehdr header;

	return HAS_MAGIC(start, 0, ELFMAG) && bytes_read(&start, &header, sizeof(header)) &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

/* Unpack a file that the dump may need.  That is known too late to go back for it in a pipe. */
static void take_companion(struct search *search, struct source *source, const char *name)
{
	struct unpacked *unpacked = &search->recording->binaries.unpacked;
	int fd;

	if (search->only_lists || search->has_several || search->part_start)
		return;
	if (unpacked->files.count == MAX_COMPANIONS) {
		search_pass_over(
			search, name,
			"the archive has too many programs; unpack it, and give --sysroot");
		return;
	}
	fd = unpack_source(source, name);
	if (fd >= 0)
		unpacked_add(unpacked, fd, name);
}

/* A member's name in messages and on the command line, as if the archive were a directory. */
static char *name_member(const char *archive, const char *member)
{
	while (*member == '/' || starts_with(member, "./"))
		member++;
	return xasprintf("%s/%s", archive, member);
}

/* Tell why @source ended early, if it did.  That is a loss if a dump came out of it. */
static void tell_problem(struct search *search, struct source *source, const char *name,
			 bool has_dump)
{
	const char *problem = source_take_problem(source);

	if (problem && !has_dump)
		refuse(search, name, problem);
	else if (problem && !search->only_lists)
		recording_miss(search->recording, "%s", problem);
}

/* NOLINTBEGIN(misc-no-recursion): SOURCE_MAX_DEPTH bounds it. */
static void visit_member(struct search *search, struct source *members, const char *name)
{
	bool is_kcore = strstr(name, "/" PERF_KCORE_DIRECTORY "/");

	search_count_file(search, name);
	if (!is_kcore && (is_within(name, search->wanted) || is_within(search->wanted, name)))
		visit(search, members, name);
	else if (is_kcore || is_program(source_peek(members, SOURCE_START_SIZE)))
		take_companion(search, members, name);
}

static void visit_archive(struct search *search, struct source *source, const char *name)
{
	struct source *members = members_open(source);
	size_t before = search->found.count;
	const char *member;

	while (!search_is_over(search) && (member = members_next(members))) {
		char *member_name = name_member(name, member);

		visit_member(search, members, member_name);
		free(member_name);
	}
	tell_problem(search, members, name, search->found.count > before);
	source_close(members);
	if (search->found.count > before && !search->only_lists && !search->has_several &&
	    source->fd < 0)
		source_drain(source);
}

static void visit_contents(struct search *search, struct source *inner, const char *name)
{
	visit(search, inner, name);
	source_close(inner);
}

static void visit_report(struct search *search, struct source *source, const char *name)
{
	struct source *core = apport_open(source);

	if (core)
		visit_contents(search, core, name);
	else if (!source->problem)
		refuse(search, name,
		       "an apport report with no core in it; for a kernel's crash, give the dump in /var/crash/DATE, and for a program's, look in /var/lib/apport/coredump or try coredumpctl");
}

static void visit_other(struct search *search, struct source *source, const char *name)
{
	if (is_wanted(search, name) && (source->ready.size || !source->problem))
		take_dump(search, source, name);
	else if (source->from && is_program(source->ready))
		take_companion(search, source, name);
}

static void visit(struct search *search, struct source *source, const char *name)
{
	struct bytes start = source_peek(source, SOURCE_START_SIZE);
	const char *kind = other_kind_of_dump(start);
	size_t before = search->found.count;
	struct source *inner;

	if (kind) {
		refuse(search, name, kind);
	} else if (starts_as_dump(start)) {
		take_dump(search, source, name);
	} else if (is_archive(start)) {
		if (!search->skips_archives)
			visit_archive(search, source, name);
	} else if (is_apport_report(start)) {
		visit_report(search, source, name);
	} else {
		inner = decompress_open(source);
		if (inner)
			visit_contents(search, inner, name);
		else
			visit_other(search, source, name);
	}
	tell_problem(search, source, name, search->found.count > before);
}
/* NOLINTEND(misc-no-recursion) */

void search_file(struct search *search, int fd, const char *path, const char *name)
{
	struct growth growth = {};

	search->path = path;
	visit_contents(search, source_of_fd(fd, &growth), name);
}

void search_release(struct search *search)
{
	array_for_each(dump, &search->found) {
		free(dump->name);
		free(dump->path);
		free(dump->part_start);
		if (dump->fd >= 0)
			close(dump->fd);
	}
	free(search->found.items);
	free(search->last_name);
}
