// SPDX-License-Identifier: GPL-2.0
/*
 * libarchive decompresses all formats but two.  It refuses the long windows of
 * "zstd --long", and it does not check gzip's checksum, so those go to their own libraries.
 */
#define ZLIB_CONST
#include <archive.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "read/packing/decompress.h"
#include "read/packing/members.h"

#define GZIP_MAGIC "\x1f\x8b\x08"
/* Added to inflateInit2()'s size of window, this asks for gzip's header and trailer. */
#define GZIP_WRAPPER 16

#define ENDS_EARLY "it ends early"

struct gzip_source {
	struct source source;
	z_stream stream;
	int status; /* of the last inflate() */
};

struct zstd_source {
	struct source source;
	ZSTD_DCtx *context;
	bool is_in_frame;
};

/* A file may have several gzip members, and then the zeros with which dd or tar padded it. */
static bool start_next_member(struct gzip_source *gzip)
{
	struct source *from = gzip->source.from;

	while (source_peek(from, 1).size && !*from->ready.data)
		bytes_take(&from->ready, 1);
	if (!from->ready.size)
		return false;
	gzip->status = inflateReset(&gzip->stream);
	return true;
}

static size_t fill_from_gzip(struct source *source, u8 *buffer, size_t size)
{
	struct gzip_source *gzip = container_of(source, struct gzip_source, source);
	z_stream *stream = &gzip->stream;

	stream->next_out = buffer;
	stream->avail_out = size;
	while (stream->avail_out == size) {
		struct bytes packed;

		if (gzip->status == Z_STREAM_END && !start_next_member(gzip))
			break;
		if (gzip->status != Z_OK) {
			source_fail(source, stream->msg ?: ENDS_EARLY);
			break;
		}
		packed = source_peek(source->from, 1);
		stream->next_in = packed.data;
		stream->avail_in = packed.size;
		gzip->status = inflate(stream, Z_NO_FLUSH);
		bytes_take(&source->from->ready, packed.size - stream->avail_in);
	}
	return size - stream->avail_out;
}

static void release_gzip(struct source *source)
{
	inflateEnd(&container_of(source, struct gzip_source, source)->stream);
}

static struct source *open_gzip(struct source *from)
{
	struct gzip_source *gzip = source_create(sizeof(*gzip), from, fill_from_gzip);

	gzip->source.release = release_gzip;
	gzip->status = inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER);
	return &gzip->source;
}

static void fail_zstd(struct source *source, size_t result)
{
	ZSTD_ErrorCode code = ZSTD_getErrorCode(result);

	if (code == ZSTD_error_memory_allocation)
		source_refuse(
			source,
			"there is too little memory for its zstd window, of up to 2 GiB; raise the limit on memory, or unpack it elsewhere");
	else if (code == ZSTD_error_dictionary_wrong)
		source_refuse(
			source,
			"it was compressed with a dictionary; unpack it with 'zstd -d -D DICTIONARY'");
	else
		source_fail(source, ZSTD_getErrorName(result));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): zstd writes to @buffer. */
static size_t fill_from_zstd(struct source *source, u8 *buffer, size_t size)
{
	struct zstd_source *zstd = container_of(source, struct zstd_source, source);
	ZSTD_outBuffer out = { buffer, size };

	while (!out.pos && !source->has_ended) {
		struct bytes packed = source_peek(source->from, 1);
		ZSTD_inBuffer in = { packed.data, packed.size };
		size_t result;

		if (!packed.size && !zstd->is_in_frame)
			break;
		result = ZSTD_decompressStream(zstd->context, &out, &in);
		bytes_take(&source->from->ready, in.pos);
		zstd->is_in_frame = result;
		if (ZSTD_isError(result))
			fail_zstd(source, result);
		else if (result && !packed.size && !out.pos)
			source_fail(source, ENDS_EARLY);
	}
	return out.pos;
}

static void release_zstd(struct source *source)
{
	ZSTD_freeDCtx(container_of(source, struct zstd_source, source)->context);
}

static struct source *open_zstd(struct source *from)
{
	struct zstd_source *zstd = source_create(sizeof(*zstd), from, fill_from_zstd);

	zstd->source.release = release_zstd;
	zstd->context = must(ZSTD_createDCtx());
	ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax,
			       ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
	return &zstd->source;
}

/* A file may start with a frame that is to be skipped, as pzstd's does. */
static bool is_zstd(struct bytes start)
{
	u32 magic = bytes_take_number(&start, sizeof(magic));

	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static support_fn filter_for(struct bytes start)
{
	const struct {
		struct bytes magic;
		support_fn support;
	} filters[] = {
		{ MAGIC("\xfd\x37zXZ\0"), archive_read_support_filter_xz },
		{ MAGIC("\x04\x22\x4d\x18"), archive_read_support_filter_lz4 },
		{ MAGIC("\x02\x21\x4c\x18"), archive_read_support_filter_lz4 },
		{ MAGIC("BZh"), archive_read_support_filter_bzip2 },
		{ MAGIC("LZIP"), archive_read_support_filter_lzip },
		{ MAGIC("\x89LZO\0"), archive_read_support_filter_lzop },
		{ MAGIC("\x5d\0\0"), archive_read_support_filter_lzma },
		{ MAGIC("\x1f\x9d\x90"), archive_read_support_filter_compress },
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		if (source_has(start, 0, filters[i].magic))
			return filters[i].support;
	return NULL;
}

bool is_compressed(struct bytes start)
{
	return HAS_MAGIC(start, 0, GZIP_MAGIC) || is_zstd(start) || filter_for(start);
}

struct source *decompress_open(struct source *from)
{
	struct bytes start = source_peek(from, SOURCE_START_SIZE);

	if (from->is_plain || !is_compressed(start))
		return NULL;
	if (HAS_MAGIC(start, 0, GZIP_MAGIC))
		return open_gzip(from);
	return is_zstd(start) ? open_zstd(from) : members_open_filtered(from, filter_for(start));
}
