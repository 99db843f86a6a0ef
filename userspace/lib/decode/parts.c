// SPDX-License-Identifier: GPL-2.0
/*
 * The stream is cut into parts at PSBs, in the same way for any number of threads.  Each
 * decoder has a thread, and decodes one part after another into a ring of
 * batches.  The consumer has no threads of its own: whichever finds the next batch ready for
 * one of its functions calls that.
 */
#include <pthread.h>

#include "base/parallel.h"
#include "decode/parts.h"
#include "pt/packets.h"

#define PART_SIZE (UINT64_C(16) << 10)

/* A decoder has to fill its own cache of blocks, which pays only with this much trace for it. */
#define MIN_SHARE (UINT64_C(256) << 10)

/* The two functions of a consumer take over half of the time, so more could not be kept busy. */
#define MAX_PIPELINE_THREADS 6

#define SLOTS_PER_THREAD 2

struct slot {
	struct flow_batch batch;
	bool is_ready;
};

struct decoder {
	struct parts *parts;
	struct image *image;
	struct flow *flow;
	size_t part; /* the number of the one that it is decoding */
};

struct parts {
	struct recording *recording;
	const struct stream *stream;
	enum flow_detail detail;
	const struct parts_consumer *consumer;
	size_t end;
	struct decoder *decoders;
	size_t decoder_count;
	struct slot *slots;
	size_t slot_count;
	u64 tsc; /* at the end of the last batch that was handed on */

	pthread_mutex_t lock; /* for the rest, and each slot's @is_ready */
	pthread_cond_t advanced;
	size_t offset; /* of the next part to decode */
	size_t begun; /* how many parts have been */
	size_t taken; /* how many the consumer has taken */
	size_t finished; /* and how many it is done with */
	bool is_finishing;
};

/* A part does not start in a guest, whose PSB+ lacks the host's time. */
static size_t find_part_end(const struct parts *parts, size_t offset)
{
	struct bytes trace = bytes_slice(parts->stream->trace, 0, parts->end);

	/* In such a stream, the time depends on all the samples before. */
	if (parts->stream->timeless)
		return trace.size;
	offset = packets_find_psb(trace, offset + PART_SIZE);
	while (packets_read_psb(trace, offset).in_guest)
		offset = packets_find_psb(trace, offset + PSB_SIZE);
	return offset;
}

static struct slot *slot_of(const struct parts *parts, size_t part)
{
	return &parts->slots[part % parts->slot_count];
}

static void hand_on(struct parts *parts, struct flow_batch *batch)
{
	parts->tsc = flow_batch_follow(batch, parts->tsc);
	parts->consumer->take(parts->consumer->context, batch);
	flow_batch_empty(batch);
}

static void call_after(const struct parts *parts)
{
	if (parts->consumer->after)
		parts->consumer->after(parts->consumer->context);
}

/* A part has grown too large to keep, so wait for its turn, and hand on what there is. */
static void take_early(void *context, const struct flow_batch *batch UNUSED)
{
	struct decoder *decoder = context;
	struct parts *parts = decoder->parts;

	pthread_mutex_lock(&parts->lock);
	while (parts->finished != decoder->part)
		pthread_cond_wait(&parts->advanced, &parts->lock);
	pthread_mutex_unlock(&parts->lock);
	hand_on(parts, &slot_of(parts, decoder->part)->batch);
	call_after(parts);
}

/* These three are called with the lock, and drop it while they work. */
static void finish_part(struct parts *parts)
{
	parts->is_finishing = true;
	pthread_mutex_unlock(&parts->lock);
	call_after(parts);
	pthread_mutex_lock(&parts->lock);
	parts->is_finishing = false;
	parts->finished++;
	pthread_cond_broadcast(&parts->advanced);
}

static void take_part(struct parts *parts)
{
	struct slot *slot = slot_of(parts, parts->taken);

	slot->is_ready = false;
	pthread_mutex_unlock(&parts->lock);
	hand_on(parts, &slot->batch);
	pthread_mutex_lock(&parts->lock);
	parts->taken++;
	pthread_cond_broadcast(&parts->advanced);
}

static void decode_part(struct parts *parts, struct decoder *decoder)
{
	size_t offset = parts->offset, end = find_part_end(parts, offset);
	struct slot *slot = slot_of(parts, parts->begun);

	decoder->part = parts->begun++;
	parts->offset = end;
	pthread_mutex_unlock(&parts->lock);
	if (!decoder->flow) {
		decoder->parts = parts;
		decoder->image = image_create(parts->recording, parts->stream);
		decoder->flow = flow_create(parts->recording, parts->stream, decoder->image,
					    parts->detail, take_early, decoder);
	}
	flow_fill(decoder->flow, offset, end, &slot->batch);
	pthread_mutex_lock(&parts->lock);
	slot->is_ready = true;
	pthread_cond_broadcast(&parts->advanced);
}

static void work(void *context, size_t index)
{
	struct parts *parts = context;

	pthread_mutex_lock(&parts->lock);
	for (;;) {
		bool is_left = parts->offset < parts->end;

		if (is_left && index < parts->decoder_count &&
		    parts->begun - parts->taken < parts->slot_count)
			decode_part(parts, &parts->decoders[index]);
		else if (parts->finished < parts->taken && !parts->is_finishing)
			finish_part(parts);
		else if (slot_of(parts, parts->taken)->is_ready &&
			 parts->taken - parts->finished < PARTS_MAX_LEAD)
			take_part(parts);
		else if (is_left || parts->finished < parts->begun)
			pthread_cond_wait(&parts->advanced, &parts->lock);
		else
			break;
	}
	pthread_mutex_unlock(&parts->lock);
}

size_t parts_threads(size_t size)
{
	return min_u64(parallel_width(), size / MIN_SHARE) ?: 1;
}

void parts_decode(struct recording *recording, const struct stream *stream, size_t offset,
		  size_t end, enum flow_detail detail, const struct parts_consumer *consumer)
{
	size_t threads = min_u64(parts_threads(end - offset),
				 consumer->after ? MAX_PIPELINE_THREADS : SIZE_MAX);
	size_t decoder_count = consumer->after ? (threads + 1) / 2 : threads;
	struct parts parts = {
		recording,
		stream,
		detail,
		consumer,
		.end = min_u64(end, stream->trace.size),
		.decoders = xzalloc(decoder_count * sizeof(struct decoder)),
		.decoder_count = decoder_count,
		.slots = xzalloc(SLOTS_PER_THREAD * threads * sizeof(struct slot)),
		.slot_count = threads > 1 ? SLOTS_PER_THREAD * threads : 1,
		.advanced = PTHREAD_COND_INITIALIZER,
		.offset = offset,
	};

	pthread_mutex_init(&parts.lock, NULL);
	parallel_for(threads, work, &parts);
	pthread_mutex_destroy(&parts.lock);
	for (size_t i = 0; i < decoder_count; i++) {
		if (parts.decoders[i].flow)
			flow_destroy(parts.decoders[i].flow);
		image_destroy(parts.decoders[i].image);
	}
	for (size_t i = 0; i < parts.slot_count; i++)
		flow_batch_release(&parts.slots[i].batch);
	free(parts.slots);
	free(parts.decoders);
}
