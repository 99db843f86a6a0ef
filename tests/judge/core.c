// SPDX-License-Identifier: GPL-2.0
/* Writing the core that Linux and the module would have written of a stopped process. */
#include <elf.h>
#include <sys/procfs.h>
#include <unistd.h>

#include "format/notefile.h"
#include "pt/config.h"
#include "stepper.h"

struct area {
	Elf64_Phdr segment;
	u64 offset; /* in its file */
	char *name;
};

struct areas {
	ARRAY(struct area) all;
};

static FILE *open_of(const struct process *process, const char *name)
{
	char *path = xasprintf("/proc/%d/%s", process->pid, name);
	FILE *file = must(fopen(path, "r"));

	free(path);
	return file;
}

/* As by default, a file's pages are left out unless the process has written some. */
static struct areas read_areas(const struct process *process)
{
	FILE *file = open_of(process, "smaps");
	struct area *area = NULL;
	struct areas areas = {};
	char line[4200], mode[5];
	u64 start, end, offset, written;
	int name;

	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		/* NOLINTBEGIN(cert-err34-c) */
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %n", &start, &end, mode, &offset,
			   &name) == 4) {
			u32 flags = (mode[0] == 'r' ? PF_R : 0) | (mode[1] == 'w' ? PF_W : 0) |
				    (mode[2] == 'x' ? PF_X : 0);

			area = array_push(&areas.all);
			*area = (struct area){ { PT_LOAD, flags, 0, start, 0, 0, end - start,
						 PAGE_BYTES },
					       offset,
					       xstrdup(line + name) };
			if (line[name] == '/' && !offset && mode[0] == 'r')
				area->segment.p_filesz = PAGE_BYTES;
			if (!strcmp(area->name, "[vdso]"))
				area->segment.p_filesz = end - start;
		} else if (area && sscanf(line, "Anonymous: %lu", &written) == 1 && written) {
			area->segment.p_filesz = area->segment.p_memsz;
		}
		/* NOLINTEND(cert-err34-c) */
	}
	fclose(file);
	return areas;
}

static void put_note(FILE *file, u32 type, const void *data, size_t size)
{
	static const char owner[8] = "CORE", padding[4];
	const Elf64_Nhdr header = { sizeof("CORE"), size, type };

	fwrite(&header, sizeof(header), 1, file);
	fwrite(owner, sizeof(owner), 1, file);
	fwrite(data, size, 1, file);
	fwrite(padding, 1, -size % 4, file);
}

static void put_registers(FILE *file, const struct thread *thread, int signal)
{
	struct elf_prstatus status = { .pr_cursig = (short)signal, .pr_pid = thread->tid };

	memcpy(status.pr_reg, &thread->registers, sizeof(status.pr_reg));
	put_note(file, NT_PRSTATUS, &status, sizeof(status));
}

static void put_process(FILE *file, const struct process *process, const struct areas *areas)
{
	struct elf_prpsinfo info = { .pr_pid = process->pid };
	FILE *auxv = open_of(process, "auxv");
	u64 header[2] = { 0, PAGE_BYTES };
	struct text files;
	char vector[1024];

	put_note(file, NT_PRPSINFO, &info, sizeof(info));
	put_note(file, NT_AUXV, vector, fread(vector, 1, sizeof(vector), auxv));
	fclose(auxv);
	array_for_each(area, &areas->all)
		header[0] += area->name[0] == '/';
	fwrite(header, sizeof(header), 1, text_open(&files));
	array_for_each(area, &areas->all)
		if (area->name[0] == '/')
			fwrite((u64[]){ area->segment.p_vaddr,
					area->segment.p_vaddr + area->segment.p_memsz,
					area->offset / PAGE_BYTES },
			       sizeof(u64), 3, files.file);
	array_for_each(area, &areas->all)
		if (area->name[0] == '/')
			fwrite(area->name, strlen(area->name) + 1, 1, files.file);
	text_close(&files);
	put_note(file, NT_FILE, files.data, files.size);
	free(files.data);
}

static void put_stream(struct notefile *out, const struct process *process, struct thread *thread)
{
	struct ptsnap_stream stream = {
		.note.stream = thread->tid,
		.flags = PTSNAP_STREAM_USER | (thread->has_exited ? PTSNAP_STREAM_EXITED : 0),
		.cpu = -1,
		.pid = process->pid,
		.tid = thread->tid,
		.config = PT_CONFIG_TSC | PT_CONFIG_MTC | PT_CONFIG_NORETCOMP | PT_CONFIG_BRANCH |
			  MTC_PERIOD << PT_CONFIG_MTC_PERIOD_SHIFT,
		.start_time = thread->first_tsc,
	};
	struct text *trace = &thread->encoder.trace;

	snprintf(stream.comm, sizeof(stream.comm), "stepped");
	notefile_add(out, NT_PTSNAP_STREAM, &stream, sizeof(stream), (struct bytes){});
	if (!trace->file)
		return;
	text_close(trace);
	notefile_add(out, NT_PTSNAP_DATA, &(struct ptsnap_data){ .note.stream = thread->tid },
		     sizeof(struct ptsnap_data), (struct bytes){ (u8 *)trace->data, trace->size });
}

static void put_trace(FILE *file, struct process *process, struct thread *crashed, int signal,
		      const struct areas *areas)
{
	const struct ptsnap_machine machine = { .flags = PTSNAP_MACHINE_HAS_PT,
						.cpuid_15_eax = 1,
						.cpuid_15_ebx = CRYSTAL_TICKS };
	const struct ptsnap_clock clock = { .tsc = process->tsc,
					    .perf_ns = process->tsc,
					    .mult = 1 };
	const struct ptsnap_cause cause = { {}, PTSNAP_REASON_SIGNAL, signal,
					    -1, crashed->tid,	      process->tsc };
	struct notefile out = { file };

	notefile_add(&out, NT_PTSNAP_MACHINE, &machine, sizeof(machine), (struct bytes){});
	notefile_add(&out, NT_PTSNAP_CLOCK, &clock, sizeof(clock), (struct bytes){});
	notefile_add(&out, NT_PTSNAP_CAUSE, &cause, sizeof(cause), (struct bytes){});
	put_stream(&out, process, crashed);
	array_for_each(thread, &process->threads)
		if (*thread != crashed)
			put_stream(&out, process, *thread);
	array_for_each(area, &areas->all) {
		struct ptsnap_mapping mapping = { { .stream = crashed->tid },
						  area->segment.p_vaddr,
						  area->segment.p_vaddr + area->segment.p_memsz,
						  area->offset };

		for (; (area->segment.p_flags & PF_X) && mapping.flags <= PTSNAP_MAPPING_FINAL;
		     mapping.flags++)
			notefile_add(&out, NT_PTSNAP_MAPPING, &mapping, sizeof(mapping),
				     bytes_of_text(area->name[0] ? area->name : "//anon"));
	}
}

static void put_memory(FILE *file, const struct process *process, const Elf64_Phdr *segment)
{
	fseek(file, (long)segment->p_offset, SEEK_SET);
	for (u64 at = 0; at < segment->p_filesz; at += PAGE_BYTES) {
		char page[PAGE_BYTES] = {};

		if (pread(process->memory, page, sizeof(page), (off_t)(segment->p_vaddr + at)) < 0)
			memset(page, 0, sizeof(page));
		fwrite(page, sizeof(page), 1, file);
	}
}

void core_write(FILE *file, struct process *process, struct thread *crashed, const siginfo_t *info)
{
	struct areas areas = read_areas(process);
	Elf64_Ehdr header = {
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		ET_CORE,
		EM_X86_64,
		EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = areas.all.count + 1,
	};
	u64 offset = sizeof(header) + header.e_phnum * sizeof(Elf64_Phdr);
	struct text notes;

	put_registers(text_open(&notes), crashed, info->si_signo);
	put_note(notes.file, NT_SIGINFO, info, sizeof(*info));
	put_process(notes.file, process, &areas);
	array_for_each(thread, &process->threads)
		if (*thread != crashed && !(*thread)->has_exited)
			put_registers(notes.file, *thread, info->si_signo);
	put_trace(notes.file, process, crashed, info->si_signo, &areas);
	text_close(&notes);

	fwrite(&header, sizeof(header), 1, file);
	fwrite(&(Elf64_Phdr){ PT_NOTE, .p_offset = offset, .p_filesz = notes.size, .p_align = 4 },
	       sizeof(Elf64_Phdr), 1, file);
	offset = align_up(offset + notes.size, PAGE_BYTES);
	array_for_each(area, &areas.all) {
		area->segment.p_offset = offset;
		offset += area->segment.p_filesz;
		fwrite(&area->segment, sizeof(Elf64_Phdr), 1, file);
	}
	fwrite(notes.data, notes.size, 1, file);
	array_for_each(area, &areas.all) {
		put_memory(file, process, &area->segment);
		free(area->name);
	}
	free(areas.all.items);
	free(notes.data);
}
