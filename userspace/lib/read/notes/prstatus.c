// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own notes about threads and CPUs.  Their layouts are the architecture's, and
 * not the host's, so the offsets are given here.
 */
#include <elf.h>

#include "base/elfnote.h"
#include "read/notes/prstatus.h"

/* Sizes and offsets in bytes, for a 64-bit or a 32-bit process. */
struct layout {
	size_t size; /* of struct elf_prstatus */
	size_t word;
	size_t pid;
	size_t registers;
	/* Indices of words in pr_reg.  The general registers are in order of encoding. */
	u8 general[16];
	u8 ip;
	/* The offset of si_addr in siginfo_t */
	size_t address;
};

static const struct layout wide = {
	336, 8, 32, 112, { 10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0 }, 16, 16,
};

static const struct layout narrow = { 144, 4, 24, 72, { 6, 1, 2, 0, 15, 5, 3, 4 }, 12, 12 };

#define SIGINFO_CODE 8

/* The index of fs_base in a 64-bit pr_reg */
#define FS_BASE 21

void prstatus_read(struct recording *recording, struct bytes descriptor, int cpu)
{
	const struct layout *layout = descriptor.size == narrow.size ? &narrow : &wide;
	struct bytes registers = bytes_slice(descriptor, layout->registers, SIZE_MAX);
	struct thread_state *thread;

	if (descriptor.size < layout->size)
		return;
	thread = array_push(&recording->threads);
	thread->tid = (int)bytes_number_at(descriptor, layout->pid, sizeof(u32));
	thread->cpu = cpu;
	thread->is_32bit = layout == &narrow;
	thread->ip = bytes_number_at(registers, layout->ip * layout->word, layout->word);
	if (!thread->is_32bit)
		thread->fs_base = bytes_number_at(registers, FS_BASE * sizeof(u64), sizeof(u64));
	for (size_t i = 0; i < 2 * layout->word; i++)
		thread->registers[i] = bytes_number_at(registers, layout->general[i] * layout->word,
						       layout->word);
}

void prstatus_read_other(struct recording *recording, const struct arch *arch,
			 struct bytes descriptor, int cpu)
{
	struct thread_state thread = { (int)bytes_number_at(descriptor, wide.pid, sizeof(u32)), cpu,
				       .ip = arch_register(descriptor, arch->ip) };

	thread.registers[REGISTER_SP] = arch_register(descriptor, arch->sp);
	thread.registers[REGISTER_BP] = arch_register(descriptor, arch->frame);
	thread.registers[REGISTER_LINK] = arch_register(descriptor, arch->link) |
					  recording->frame_chain.signature_mask;
	if (thread.registers[REGISTER_SP])
		*array_push(&recording->threads) = thread;
}

/* NT_SIGINFO follows the NT_PRSTATUS of the thread that took the signal. */
static void read_siginfo(struct thread_state *thread, struct bytes descriptor)
{
	const struct layout *layout = thread->is_32bit ? &narrow : &wide;

	thread->has_siginfo = true;
	thread->signal_code = (int)bytes_number_at(descriptor, SIGINFO_CODE, sizeof(u32));
	thread->signal_address = bytes_number_at(descriptor, layout->address, layout->word);
}

void prstatus_read_all(struct recording *recording, struct bytes segment)
{
	struct note note;

	while (note_next(&segment, &note)) {
		size_t count = recording->threads.count;

		if (!note_is_from(&note, "CORE") || note.cut)
			continue;
		if (note.type == NT_PRSTATUS)
			prstatus_read(recording, note.descriptor, -1);
		else if (note.type == NT_SIGINFO && count)
			read_siginfo(&recording->threads.items[count - 1], note.descriptor);
	}
}
