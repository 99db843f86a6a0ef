// SPDX-License-Identifier: GPL-2.0
/*
 * The compressed kdump format of makedumpfile and QEMU.  After a header and a subheader
 * come a bitmap of the pages that the machine had, a bitmap of those that were saved, a
 * descriptor for each saved page, and the pages' data.  So the index of a page's
 * descriptor is the number of bits that are set before its own in the second bitmap.
 */
#include <byteswap.h>
#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "read/container/container.h"
#include "read/container/kdump.h"

/* The bitmaps are read in blocks of PAGE_BYTES, whatever the size of the file's pages. */
#define BLOCK_WORDS (PAGE_BYTES / sizeof(u64))
#define BLOCK_BITS (8 * PAGE_BYTES)

/* Descriptors are read from the file in aligned windows of this many. */
#define WINDOW_SIZE 64
/* This many blocks of bitmap cover the 52 bits of a physical address. */
#define MAX_BITMAP_BLOCKS (1 << 25)
/* The largest pages that any architecture has. */
#define MAX_PAGE_SIZE (64 << 10)

/* The start of makedumpfile's struct disk_dump_header. */
struct header {
	char magic[8];
	u32 version;
	char system[65], node[65], release[65], build[65], machine[65], domain[65];
	u64 time[2];
	u32 status;
	u32 block_size;
	u32 subheader_blocks;
	u32 bitmap_blocks; /* of both bitmaps together */
	u32 frames;
};

/* Its struct kdump_sub_header, which has grown with the header's version. */
struct subheader {
	u64 phys_base;
	u32 dump_level;
	u32 split; /* from version 2, as is @old_part */
	u64 old_part[2];
	u64 vmcoreinfo[2]; /* an offset and a size, from version 3 */
	u64 notes[2]; /* the same, from version 4 */
	u64 erased[2];
	u64 part[2]; /* a part's first page frame and its end, from version 6, as is @frames */
	u64 frames;
};

enum codec {
	CODEC_NONE = 0,
	CODEC_ZLIB = 1,
	CODEC_LZO = 2,
	CODEC_SNAPPY = 4,
	CODEC_ZSTD = 0x20,
};

struct descriptor {
	u64 offset;
	u32 size;
	u32 codec;
	u64 page_flags;
};

struct kdump {
	struct container container;
	u64 memory_bitmap; /* an offset in the file, as are the next two */
	u64 saved_bitmap;
	u64 descriptors;
	ARRAY(u64) saved_before; /* for each bitmap block, the pages saved before it */
	u64 in_earlier_parts; /* how many saved pages have no descriptor in this file */
	u64 block; /* the bitmap block in @words, plus one; 0 for none */
	u64 words[BLOCK_WORDS];
	u16 saved_within[BLOCK_WORDS + 1]; /* for each word, the bits set before it */
	u64 window; /* the window of descriptors in @in_window, plus one; 0 for none */
	struct descriptor in_window[WINDOW_SIZE];
	struct page_copy **batch; /* the pages that other threads are reading */
	struct descriptor batch_descriptors[MAX_PREFETCH];
};

static bool load_block(struct kdump *kdump, u64 block)
{
	if (kdump->block == block + 1)
		return true;
	kdump->block = 0;
	if (!dumpfile_read(kdump->container.file, kdump->saved_bitmap + block * PAGE_BYTES,
			   kdump->words, PAGE_BYTES))
		return false;
	for (size_t i = 0; i < BLOCK_WORDS; i++)
		kdump->saved_within[i + 1] = kdump->saved_within[i] +
					     __builtin_popcountll(kdump->words[i]);
	kdump->block = block + 1;
	return true;
}

/* How many of the first @bits of the loaded block are set. */
static u64 count_saved(const struct kdump *kdump, u64 bits)
{
	return kdump->saved_within[bits / 64] +
	       (bits % 64 ? __builtin_popcountll(kdump->words[bits / 64] << (64 - bits % 64)) : 0);
}

static bool read_descriptor(struct kdump *kdump, u64 index, struct descriptor *descriptor)
{
	const struct dumpfile *file = kdump->container.file;
	u64 window = index / WINDOW_SIZE,
	    start = kdump->descriptors + window * sizeof(kdump->in_window);

	if (kdump->window != window + 1) {
		kdump->window = 0;
		/* If the file ends inside the window, read just the one descriptor. */
		if (!dumpfile_read(file, start, kdump->in_window, sizeof(kdump->in_window)))
			return dumpfile_read(file, kdump->descriptors + index * sizeof(*descriptor),
					     descriptor, sizeof(*descriptor));
		kdump->window = window + 1;
	}
	*descriptor = kdump->in_window[index % WINDOW_SIZE];
	return true;
}

static bool is_saved(const struct kdump *kdump, u64 frame)
{
	return kdump->words[frame % BLOCK_BITS / 64] >> frame % 64 & 1;
}

static bool decompress(u32 codec, struct bytes data, u8 *page, size_t page_size)
{
	size_t length = page_size;
	bool valid = false;

	if (codec == CODEC_NONE) {
		memcpy(page, data.data, data.size);
		return data.size == page_size;
	}
	if (codec == CODEC_ZSTD)
		return ZSTD_decompress(page, page_size, data.data, data.size) == page_size;
	if (codec == CODEC_ZLIB)
		valid = uncompress(page, &length, data.data, data.size) == Z_OK;
	else if (codec == CODEC_LZO)
		valid = lzo1x_decompress_safe(data.data, data.size, page, &length, NULL) ==
			LZO_E_OK;
	else if (codec == CODEC_SNAPPY)
		valid = snappy_uncompress((const char *)data.data, data.size, (char *)page,
					  &length) == SNAPPY_OK;
	return valid && length == page_size;
}

/* Find the descriptor of the page at @address.  Returns PAGE_PRESENT if it is usable. */
static enum page_state find_descriptor(struct kdump *kdump, u64 address,
				       struct descriptor *descriptor)
{
	u64 frame = address / kdump->container.page_size, block = frame / BLOCK_BITS, index;
	u8 byte;

	if (block >= kdump->saved_before.count || !load_block(kdump, block))
		return kdump->saved_bitmap + block * PAGE_BYTES < kdump->descriptors ?
			       PAGE_CUT_OFF :
			       PAGE_NOT_MEMORY;
	if (!is_saved(kdump, frame)) {
		if (!dumpfile_read(kdump->container.file, kdump->memory_bitmap + frame / 8, &byte,
				   1))
			return PAGE_CUT_OFF;
		return byte >> frame % 8 & 1 ? PAGE_FILTERED : PAGE_NOT_MEMORY;
	}

	index = kdump->saved_before.items[block] + count_saved(kdump, frame % BLOCK_BITS) -
		kdump->in_earlier_parts;
	/* A writer that ran out of room leaves the later descriptors zero. */
	if (!read_descriptor(kdump, index, descriptor) || !descriptor->offset)
		return PAGE_CUT_OFF;
	if (kdump->container.is_swapped)
		*descriptor = (struct descriptor){ bswap_64(descriptor->offset),
						   bswap_32(descriptor->size),
						   bswap_32(descriptor->codec) };
	return descriptor->size > kdump->container.page_size ? PAGE_CORRUPT : PAGE_PRESENT;
}

/* Read and decompress a page.  Any thread may call this, since it uses no cache. */
static enum page_state load_page(const struct container *container,
				 const struct descriptor *descriptor, u8 *page)
{
	u8 data[MAX_PAGE_SIZE];

	if (!dumpfile_read(container->file, descriptor->offset, data, descriptor->size))
		return PAGE_CUT_OFF;
	if (!decompress(descriptor->codec, (struct bytes){ data, descriptor->size }, page,
			container->page_size))
		return PAGE_CORRUPT;
	return PAGE_PRESENT;
}

static enum page_state read_page(struct container *container, u64 address, u8 *page)
{
	struct descriptor descriptor;
	enum page_state state = find_descriptor(container_of(container, struct kdump, container),
						address, &descriptor);

	return state == PAGE_PRESENT ? load_page(container, &descriptor, page) : state;
}

static void load_batch_page(void *context, size_t index)
{
	const struct kdump *kdump = context;
	struct page_copy *page = kdump->batch[index];

	if (page->state == PAGE_PRESENT)
		page->state = load_page(&kdump->container, &kdump->batch_descriptors[index],
					page->data);
}

static struct team *begin_pages(struct container *container, struct page_copy **pages, size_t count)
{
	struct kdump *kdump = container_of(container, struct kdump, container);

	kdump->batch = pages;
	for (size_t i = 0; i < count; i++)
		pages[i]->state = find_descriptor(kdump, pages[i]->address,
						  &kdump->batch_descriptors[i]);
	return parallel_begin(count, load_batch_page, kdump);
}

static u64 next_page(struct container *container, u64 address)
{
	struct kdump *kdump = container_of(container, struct kdump, container);

	for (u64 frame = address / container->page_size;
	     frame / BLOCK_BITS < kdump->saved_before.count &&
	     load_block(kdump, frame / BLOCK_BITS);
	     frame++)
		if (is_saved(kdump, frame))
			return max_u64(address, frame * container->page_size);
	return NO_PAGE;
}

static void destroy(struct container *container)
{
	struct kdump *kdump = container_of(container, struct kdump, container);

	free(kdump->saved_before.items);
	free(container->notes.data);
	free(kdump);
}

static void index_bitmap(struct kdump *kdump, const struct header *header)
{
	u64 size = (u64)header->bitmap_blocks * header->block_size;
	u64 blocks = size / 2 / PAGE_BYTES, count = 0;

	kdump->memory_bitmap = (1 + (u64)header->subheader_blocks) * header->block_size;
	kdump->saved_bitmap = kdump->memory_bitmap + size / 2;
	kdump->descriptors = kdump->memory_bitmap + size;
	/* Every dumper stores the whole bitmap, so it cannot be larger than the file on disk. */
	blocks = min_u64(blocks, kdump->container.file->stored / PAGE_BYTES + 1);
	for (u64 i = 0; i < blocks && load_block(kdump, i); i++) {
		*array_push(&kdump->saved_before) = count;
		count += count_saved(kdump, BLOCK_BITS);
	}
}

/* Every part has the whole bitmap, but only the descriptors of its own pages. */
static void place_part(struct kdump *kdump, const struct header *header,
		       const struct subheader *subheader)
{
	const u64 *frames = header->version >= 6 ? subheader->part : subheader->old_part;
	struct container *container = &kdump->container;
	u64 block = frames[0] / BLOCK_BITS;

	container->is_part = true;
	container->part.start = frames[0] * container->page_size;
	container->part.end = frames[1] * container->page_size;
	container->part.memory_end = (header->version >= 6 ? subheader->frames : header->frames) *
				     container->page_size;
	if (block < kdump->saved_before.count && load_block(kdump, block))
		kdump->in_earlier_parts = kdump->saved_before.items[block] +
					  count_saved(kdump, frames[0] % BLOCK_BITS);
}

static bool is_page_size(u32 size)
{
	return size >= PAGE_BYTES && size <= MAX_PAGE_SIZE && !(size & (size - 1));
}

/* A label has the first PAGE_BYTES of the header, and as much from the subheader on. */
u8 *kdump_part_label(struct bytes start)
{
	struct subheader subheader;
	struct bytes rest = start;
	struct header header;
	u8 *label;

	if (!bytes_read(&rest, &header, sizeof(header)) ||
	    memcmp(header.magic, KDUMP_MAGIC, sizeof(header.magic)) != 0 ||
	    !is_page_size(header.block_size) || start.size < header.block_size + PAGE_BYTES)
		return NULL;
	memcpy(&subheader, start.data + header.block_size, sizeof(subheader));
	if (!subheader.split)
		return NULL;
	label = xmemdup(start.data, KDUMP_LABEL_SIZE);
	memcpy(label + PAGE_BYTES, start.data + header.block_size, PAGE_BYTES);
	return label;
}

/* The header has the machine's name and the crash's time, and the notes have its registers. */
bool kdump_parts_match(const u8 *part, const u8 *other)
{
	const size_t notes = PAGE_BYTES + sizeof(struct subheader);

	return !memcmp(part, other, offsetof(struct header, status)) &&
	       !memcmp(part + notes, other + notes, KDUMP_LABEL_SIZE - notes);
}

/*
 * Whether the header's @machine is the name of another architecture.  Any other text says
 * nothing: QEMU 10 writes "Unknown", and an old makedumpfile leaves it empty or shifted.
 */
static bool is_foreign(const char *machine)
{
	static const char *const families[] = {
		"i386", "i486",	 "i586", "i686",  "aarch64", "arm",	  "ppc",
		"s390", "riscv", "mips", "sparc", "ia64",    "loongarch",
	};

	if (arch_by_name(machine))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (starts_with(machine, families[i]))
			return true;
	return false;
}

static void swap_header(struct header *header)
{
	header->block_size = bswap_32(header->block_size);
	header->subheader_blocks = bswap_32(header->subheader_blocks);
	header->bitmap_blocks = bswap_32(header->bitmap_blocks);
}

/* QEMU splits no dump. */
static void swap_subheader(struct subheader *subheader)
{
	*subheader = (struct subheader){
		.vmcoreinfo = { bswap_64(subheader->vmcoreinfo[0]),
				bswap_64(subheader->vmcoreinfo[1]) },
		.notes = { bswap_64(subheader->notes[0]), bswap_64(subheader->notes[1]) },
	};
}

struct container *container_open_kdump(const char *name, const struct dumpfile *file)
{
	struct subheader subheader;
	struct header header;
	struct kdump *kdump;
	bool is_swapped;

	if (!dumpfile_read(file, 0, &header, sizeof(header)))
		return container_refuse_damaged(name, "it is cut short inside its header");
	header.machine[sizeof(header.machine) - 1] = '\0';
	is_swapped = is_page_size(bswap_32(header.block_size));
	/* QEMU calls both byte orders ppc64. */
	if (strcmp(header.machine, "ppc64") != 0 && is_foreign(header.machine))
		return container_refuse_foreign(name, header.machine);
	if (is_swapped)
		swap_header(&header);
	if (!is_page_size(header.block_size) || header.bitmap_blocks / 2 > MAX_BITMAP_BLOCKS)
		return container_refuse_damaged(name, "its header has impossible sizes");
	if (!dumpfile_read(file, header.block_size, &subheader, sizeof(subheader)))
		return container_refuse_damaged(name, "it is cut short inside its header");

	if (is_swapped)
		swap_subheader(&subheader);

	kdump = xzalloc(sizeof(*kdump));
	kdump->container = (struct container){ file,
					       {},
					       read_page,
					       next_page,
					       destroy,
					       begin_pages,
					       .page_size = header.block_size,
					       .arch = arch_by_name(header.machine),
					       .is_swapped = is_swapped };
	text_open(&kdump->container.notes);
	container_add_notes(&kdump->container, subheader.notes[0], subheader.notes[1]);
	container_add_vmcoreinfo(&kdump->container, subheader.vmcoreinfo[0],
				 subheader.vmcoreinfo[1]);
	text_close(&kdump->container.notes);
	index_bitmap(kdump, &header);
	if (subheader.split)
		place_part(kdump, &header, &subheader);
	return &kdump->container;
}
