// SPDX-License-Identifier: GPL-2.0
/*
 * Adding notes to a core, for which the kernel has no interface.
 *
 * The kernel's ELF dumper is run with a file of ours in place of the real one.  We
 * adjust its program headers as they pass, and put one note of ours after its own.  That
 * note leads to the rest, which form a trailer after all of the core.  The trailer is in no
 * PT_NOTE, since gdb rejects a whole core if the disk filled up inside one.  If the core
 * will be cut short, all our notes go after the kernel's instead.
 *
 * Everything leaves through dump_emit(), so pipes, holes and the size limit remain the
 * kernel's job.
 *
 * Relies on the dumper being safe to run more than once, on a copy of its parameters.
 * Also relies on one write for the ELF header and one for each program header, of
 * which PT_NOTE is the first.  A dry run checks that before a byte is written, so a
 * dumper that differs is left to write its core alone.
 *
 * Everything here may sleep.
 */
#include <linux/anon_inodes.h>
#include <linux/elf.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "notes/note.h"
#include "save/core_shim.h"

#define TRAILER_NOTE_SIZE (PTS_NOTE_HEAD + sizeof(struct ptsnap_trailer))

union header {
	struct elf64_hdr file64;
	struct elf32_hdr file32;
	struct elf64_phdr program64;
	struct elf32_phdr program32;
};

struct shim {
	struct coredump_params *out; /* the real dump; NULL in a dry run */
	const struct pts_core_extras *extras;
	bool count_written;
	struct pts_core_layout layout;
	u64 headers_end; /* where the program headers end; 0 until PT_NOTE's has passed */
	unsigned int nr_loads;
	bool headers_seen;
	size_t notes_size; /* of what we add to PT_NOTE */
	size_t data_shift; /* how far that moves everything that follows */
	u64 snapshot_offset; /* where the snapshot's notes go */
	bool notes_written;
	unsigned int next_stream; /* the next one for point_at_trace() to look at */
	size_t next_stream_offset; /* where that stream starts within our notes */
	void *buffer; /* one page */
};

/* Read a program header of either class into @wide; store_phdr() writes it back. */
static void load_phdr(const struct shim *shim, const union header *header, struct elf64_phdr *wide)
{
	const struct elf32_phdr *narrow = &header->program32;

	*wide = header->program64;
	if (shim->layout.is_32bit)
		*wide = (struct elf64_phdr){
			.p_type = narrow->p_type,
			.p_offset = narrow->p_offset,
			.p_filesz = narrow->p_filesz,
			.p_align = narrow->p_align,
		};
}

static void store_phdr(const struct shim *shim, union header *header, const struct elf64_phdr *wide)
{
	if (!shim->layout.is_32bit) {
		header->program64 = *wide;
		return;
	}
	header->program32.p_offset = wide->p_offset;
	header->program32.p_filesz = wide->p_filesz;
	header->program32.p_align = wide->p_align;
}

/* This and edit_program_header() return false if the write is not the header expected. */
static bool edit_file_header(struct shim *shim, union header *header, size_t size)
{
	bool is_32bit = size == sizeof(header->file32);
	u64 sections = is_32bit ? header->file32.e_shoff : header->file64.e_shoff;

	if (size < EI_NIDENT || memcmp(header->file64.e_ident, ELFMAG, SELFMAG))
		return false;
	shim->layout.is_32bit = is_32bit;
	/*
	 * There is a section header only with 65,535 segments or more.  It ends the core, and
	 * must be placed before we know how much padding follows the notes.
	 */
	if (sections) {
		shim->layout.size = sections + (is_32bit ? sizeof(struct elf32_shdr) :
							   sizeof(struct elf64_shdr));
		shim->data_shift = ALIGN(shim->notes_size, ELF_EXEC_PAGESIZE);
	}
	if (is_32bit) {
		header->file32.e_shoff += shim->data_shift;
		return header->file32.e_phoff == size;
	}
	header->file64.e_shoff += shim->data_shift;
	return size == sizeof(header->file64) && header->file64.e_phoff == size;
}

/* Decide where everything goes, now that we know where the kernel's notes end. */
static void place_notes(struct shim *shim, u64 notes_end)
{
	u64 memory = ALIGN(notes_end, ELF_EXEC_PAGESIZE);

	shim->layout.notes_end = notes_end;
	if (!shim->data_shift)
		shim->data_shift = ALIGN(notes_end + shim->notes_size, ELF_EXEC_PAGESIZE) - memory;
	shim->snapshot_offset = notes_end;
	if (shim->extras && shim->extras->in_trailer)
		shim->snapshot_offset = memory + shim->data_shift + shim->extras->memory_size;
}

/*
 * The segment of one of our NT_FILE entries has no data of its own.  Point it at the
 * PT inside its stream's DATA note.
 */
static void point_at_trace(struct shim *shim, struct elf64_phdr *segment)
{
	const struct pts_snapshot_stream *stream;
	size_t start, trace_offset;

	do {
		stream = &shim->extras->snapshot->streams[shim->next_stream++];
		start = shim->next_stream_offset;
		shim->next_stream_offset += pts_snapshot_stream_size(stream, &trace_offset);
	} while (!stream->events);

	segment->p_offset = shim->snapshot_offset + start + trace_offset;
	segment->p_filesz = stream->spans[PTSNAP_BUFFER_PT].size;
	segment->p_align = 1;
}

static bool edit_program_header(struct shim *shim, union header *header, size_t size, u64 position)
{
	const struct pts_core_extras *extras = shim->extras;
	struct elf64_phdr segment;

	if (size != (shim->layout.is_32bit ? sizeof(header->program32) : sizeof(header->program64)))
		return false;
	load_phdr(shim, header, &segment);
	shim->layout.size = max(shim->layout.size, segment.p_offset + segment.p_filesz);

	if (!shim->headers_end) {
		if (segment.p_type != PT_NOTE || segment.p_filesz % 4 ||
		    segment.p_offset < position + size)
			return false;
		shim->headers_end = segment.p_offset;
		place_notes(shim, segment.p_offset + segment.p_filesz);
		segment.p_filesz += shim->notes_size;
	} else if (segment.p_offset < shim->layout.notes_end) {
		return false;
	} else if (extras && shim->nr_loads++ - extras->first_entry < extras->nr_entries) {
		point_at_trace(shim, &segment);
	} else {
		segment.p_offset += shim->data_shift;
	}
	store_phdr(shim, header, &segment);
	shim->headers_seen = position + size == shim->headers_end;
	return true;
}

static bool emit(void *params, const void *data, size_t size)
{
	return dump_emit(params, data, size);
}

/* Write what we add to PT_NOTE. */
static bool write_notes(struct shim *shim)
{
	const struct pts_snapshot *snapshot = shim->extras->snapshot;
	struct ptsnap_trailer trailer = {};
	u8 note[TRAILER_NOTE_SIZE];

	if (!shim->extras->in_trailer)
		return pts_snapshot_write(snapshot, emit, shim->out);
	/* An older dumper lists the VMAs anew, and a process that shares them may have added one. */
	shim->snapshot_offset = max(shim->snapshot_offset, shim->layout.size + shim->data_shift);
	trailer.offset = shim->snapshot_offset;
	trailer.size = pts_snapshot_size(snapshot);
	pts_note_format(note, NT_PTSNAP_TRAILER, &trailer.note, sizeof(trailer));
	return emit(shim->out, note, sizeof(note));
}

/*
 * Seek the real core to where the dumper's @position belongs.  The first time that
 * this passes the end of the kernel's notes, write ours.
 */
static bool seek_output(struct shim *shim, u64 position)
{
	if (!shim->headers_seen || position < shim->layout.notes_end) {
		dump_skip_to(shim->out, position);
		return true;
	}
	if (!shim->notes_written) {
		shim->notes_written = true;
		dump_skip_to(shim->out, shim->layout.notes_end);
		if (!write_notes(shim))
			return false;
	}
	dump_skip_to(shim->out, position + shim->data_shift);
	return true;
}

/* Handle up to a page of what the dumper writes at @position.  Returns false to end the dump. */
static bool write_chunk(struct shim *shim, struct iov_iter *from, u64 position)
{
	size_t size = min_t(size_t, iov_iter_count(from), PAGE_SIZE);

	if (!shim->out && shim->headers_seen) {
		iov_iter_advance(from, size);
		return shim->count_written;
	}
	if (copy_from_iter(shim->buffer, size, from) != size)
		return false;
	if (!shim->headers_seen &&
	    !(position ? edit_program_header(shim, shim->buffer, size, position) :
			 edit_file_header(shim, shim->buffer, size)))
		return false;
	return !shim->out || (seek_output(shim, position) && emit(shim->out, shim->buffer, size));
}

static ssize_t shim_write(struct kiocb *iocb, struct iov_iter *from)
{
	size_t size = iov_iter_count(from);

	while (iov_iter_count(from))
		if (!write_chunk(iocb->ki_filp->private_data, from,
				 iocb->ki_pos + size - iov_iter_count(from)))
			return -EIO;
	iocb->ki_pos += size;
	return size;
}

/* The dumper only skips forward.  The real file follows at the next write. */
static loff_t shim_llseek(struct file *file, loff_t offset, int whence)
{
	if (whence != SEEK_CUR || offset < 0)
		return -EINVAL;
	file->f_pos += offset;
	return file->f_pos;
}

static const struct file_operations shim_operations = {
	.owner = THIS_MODULE,
	.write_iter = shim_write,
	.llseek = shim_llseek,
};

/* Returns the dumper's result, or a negative errno if it could not be called. */
static int run_dumper(struct shim *shim, struct coredump_params *inner, pts_dump_fn dump)
{
	int result;

	shim->buffer = kmalloc(PAGE_SIZE, GFP_KERNEL);
	if (!shim->buffer)
		return -ENOMEM;
	inner->file = anon_inode_getfile("[ptsnap-core]", &shim_operations, shim, O_WRONLY);
	result = PTR_ERR_OR_ZERO(inner->file);
	if (!result) {
		result = dump(inner);
		fput(inner->file);
	}
	kfree(shim->buffer);
	return result;
}

/*
 * Fill in @layout from a dry run of @dump, which writes nothing.  The run ends after
 * the headers, unless it must @count_written.  Returns 0, -EPROTO if the dumper does
 * not write as we expect, or another negative errno.
 */
int pts_core_shim_measure(const struct coredump_params *params, pts_dump_fn dump,
			  bool count_written, struct pts_core_layout *layout)
{
	struct shim shim = { .count_written = count_written };
	struct coredump_params inner = *params;
	int result;

	if (params->pos || params->to_skip)
		return -EPROTO;
	if (!count_written)
		inner.limit = RLIM_INFINITY;
	result = run_dumper(&shim, &inner, dump);
	if (result < 0)
		return result;
	if (!shim.headers_seen)
		return -EPROTO;

	*layout = shim.layout;
	layout->memory_size = layout->size -
			      min(layout->size, ALIGN(layout->notes_end, ELF_EXEC_PAGESIZE));
	/* A core that ends in a hole has one more byte written, to mark its end. */
	if (count_written)
		layout->written = inner.pos + inner.to_skip >= layout->size ?
					  inner.written + !!inner.to_skip :
					  params->limit;
	return 0;
}

/*
 * Write the core with @extras added, after pts_core_shim_measure() has accepted @dump.
 * Returns the dumper's result, or a negative errno if nothing has been written.
 */
int pts_core_shim_write(struct coredump_params *params, pts_dump_fn dump,
			const struct pts_core_extras *extras)
{
	struct coredump_params inner = *params;
	struct shim shim = {
		.out = params,
		.extras = extras,
		.notes_size = extras->in_trailer ? TRAILER_NOTE_SIZE :
						   pts_snapshot_size(extras->snapshot),
		.next_stream_offset = pts_snapshot_head_size(extras->snapshot),
	};
	int result;

	inner.limit = RLIM_INFINITY;
#ifdef HAVE_VMA_META
	if (extras->nr_entries) {
		inner.vma_meta = extras->areas;
		inner.vma_count += extras->nr_entries;
	}
#endif
	result = run_dumper(&shim, &inner, dump);

	/* Unless the dump was cut short, pass on a hole at its end. */
	if (result <= 0 || !shim.headers_seen || inner.pos + inner.to_skip < shim.layout.size ||
	    !seek_output(&shim, inner.pos + inner.to_skip))
		return result;
	if (extras->in_trailer) {
		dump_skip_to(params, shim.snapshot_offset);
		pts_snapshot_write(extras->snapshot, emit, params);
	}
	return result;
}
