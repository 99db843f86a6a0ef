// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's stretches may be lost in any order, since each CPU overwrites its ring at its own pace.
 * Wherever one is missing, the trace gets PTSNAP_HOLE.  Everything here may sleep.
 */
#include <linux/sizes.h>

#include "record/events.h"
#include "record/machine/join.h"
#include "record/share.h"

#define GUARANTEED_SIZE SZ_64K

/* @join has its first four members, and is otherwise zero. */
void pts_join_begin(struct pts_join *join)
{
	join->next = pts_pieces_next(join->pieces, &join->thread, NULL);
	join->in_hole = true;
}

static bool is_first(const struct pts_stretch *stretch)
{
	return !(stretch->flags & PTS_STRETCH_TORN) &&
	       ((stretch->flags & PTS_STRETCH_FIRST) ||
		((stretch->flags & PTS_STRETCH_SWITCHED_IN) && !stretch->switches));
}

static size_t put(struct pts_kept_buffer *out, const void *bytes, size_t size)
{
	if (out)
		pts_kept_write(out, bytes, size);
	return size;
}

/* Is the thread's flow all there, up to the cut at @tsc or to the present? */
static bool reaches(const struct pts_join *join, u64 tsc)
{
	if (tsc == U64_MAX && join->has_ended)
		return true;
	if (join->in_hole || (join->last->flags & PTS_STRETCH_CUT_SHORT))
		return false;
	return tsc == U64_MAX ? join->last->switches >= join->switches :
				join->last->last_tsc == tsc;
}

/* Take the pieces before @tsc, write them to @out if that is given, and return their size. */
static size_t take(struct pts_join *join, u64 tsc, struct pts_kept_buffer *out)
{
	const struct pts_piece *piece;
	size_t size = 0;

	while ((piece = join->next) && piece->stretch.first_tsc < tsc) {
		if (!join->has_flow && is_first(&piece->stretch))
			join->in_hole = false;
		else if (!join->last || !pts_stretch_follows(&piece->stretch, join->last))
			join->in_hole = true;
		if (piece->size) {
			if (join->in_hole && size)
				size += put(out, PTSNAP_HOLE, sizeof(PTSNAP_HOLE) - 1);
			else if (join->in_hole && out)
				out->span.flags |= PTSNAP_DATA_WRAPPED;
			size += put(out, piece->bytes, piece->size);
			join->lost_start |= join->in_hole && !join->has_flow;
			join->has_flow = true;
			join->in_hole = false;
			join->has_ended = false;
		}
		join->has_ended |= !join->in_hole && (piece->stretch.flags & PTS_STRETCH_LAST);
		join->unfiltered_size += piece->stretch.size;
		join->last = &piece->stretch;
		join->next = pts_pieces_next(join->pieces, &join->thread, piece);
	}
	if (size && !reaches(join, tsc))
		size += put(out, PTSNAP_HOLE, sizeof(PTSNAP_HOLE) - 1);
	return size;
}

/*
 * Fill an empty @out with the thread's flow up to the cut at @tsc, or with all the rest if that is
 * U64_MAX.  It stays empty if there is none.  Returns 0, or the negative errno for which @payer got
 * no memory.
 */
int pts_join_until(struct pts_join *join, u64 tsc, const struct pts_target *payer,
		   struct pts_kept_buffer *out)
{
	struct pts_join trial = *join;
	size_t size = take(&trial, tsc, NULL);
	int err = 0;

	if (size)
		err = pts_kept_reserve(out, payer,
				       min_t(size_t, size, pts_share_pages(payer) * PAGE_SIZE),
				       NULL);
	if (err && join->guarantor)
		err = pts_kept_reserve(out, &(struct pts_target){ .session = join->guarantor },
				       min_t(size_t, size, GUARANTEED_SIZE), NULL);
	if (size && !err)
		take(join, tsc, out);
	else
		*join = trial;
	join->in_hole |= err;
	return err;
}
