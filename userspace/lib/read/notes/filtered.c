// SPDX-License-Identifier: GPL-2.0
#include "pt/packets.h"
#include "read/notes/filtered.h"

#define HOLE_SIZE (sizeof(PTSNAP_HOLE) - 1)
#define OVERWRITTEN "other tasks, or the kernel, overwrote this part of its history"

static int compare_cuts(const void *a, const void *b)
{
	return compare_u64(((const struct cut *)a)->offset, ((const struct cut *)b)->offset);
}

/*
 * The filter writes no address of the kernel's half, so a jump there looks like an entry to the
 * kernel.  If the trace up to @end led to a fault at such an @address, put that jump back.
 */
static void restore_jump(struct recording *recording, struct stream *stream, size_t end,
			 u64 address)
{
	struct bytes trace = stream->trace;
	struct text restored;
	size_t added;
	FILE *file;

	if (!is_kernel_address(address) || !end || end > trace.size ||
	    trace.data[end - 1] != DISABLE_OPCODE ||
	    !recording_afford(recording, trace.size, "its last jump"))
		return;
	file = text_open(&restored);
	fwrite(trace.data, 1, end - 1, file);
	packet_write_address(TIP_OPCODE, address, file);
	packet_write_address(FUP_OPCODE, address, file);
	fwrite(trace.data + end - 1, 1, trace.size - end + 1, file);
	free(stream->storage);
	stream->storage = (u8 *)text_close(&restored);
	stream->trace = (struct bytes){ stream->storage, restored.size };

	added = restored.size - trace.size;
	array_for_each(kept, &stream->kept) {
		kept->begin += kept->begin >= end ? added : 0;
		kept->end += kept->end >= end ? added : 0;
	}
	array_for_each(cut, &stream->cuts)
		cut->offset += cut->offset >= end ? added : 0;
	stream->latest_start += stream->latest_start >= end ? added : 0;
}

static void restore_jumps(struct recording *recording, struct stream *stream)
{
	const struct thread_state *thread = recording_thread(recording, stream);
	size_t done = 0;

	array_for_each(kept, &stream->kept) {
		if (kept->end > done)
			restore_jump(recording, stream, kept->end, kept->info.ip);
		done = kept->end;
	}
	if (thread && stream->trace.size > done)
		restore_jump(recording, stream, stream->trace.size, thread->ip);
}

static void add_cuts(struct stream *stream)
{
	struct bytes trace = stream->trace;

	for (size_t end = 0; end < trace.size;) {
		end = packets_find_psb(trace, end + PSB_SIZE);
		if (end >= HOLE_SIZE &&
		    !memcmp(trace.data + end - HOLE_SIZE, PTSNAP_HOLE, HOLE_SIZE))
			*array_push(&stream->cuts) = (struct cut){ end - OVF_SIZE, OVERWRITTEN,
								   true };
	}
	array_sort(&stream->cuts, compare_cuts);
}

void filtered_finish(struct recording *recording)
{
	size_t others = 0;

	array_for_each(entry, &recording->streams) {
		struct stream *stream = *entry;

		if (!stream_is_filtered(stream) || stream_is_cpu(stream))
			continue;
		restore_jumps(recording, stream);
		add_cuts(stream);
		if (!(stream->info.flags & PTSNAP_STREAM_OVERWRITTEN))
			continue;
		if (entry == recording->streams.items)
			recording_remark(recording, "other tasks overwrote the older history of %s",
					 stream->name);
		else
			others++;
	}
	if (others)
		recording_remark(recording,
				 "other tasks overwrote the older history of %zu more thread%s",
				 others, others == 1 ? "" : "s");
}
