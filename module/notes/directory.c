// SPDX-License-Identifier: GPL-2.0
/*
 * The notes that a vmcore needs, kept in a circular list whose links are physical
 * addresses.  A dump can be taken at any instruction, with none of our hooks run, so
 * each change leaves the list walkable in both directions.
 */
#include <linux/gfp.h>
#include <linux/io.h>
#include <linux/lockdep.h>
#include <linux/spinlock.h>
#include <linux/uaccess.h>

#include "notes/directory.h"
#include "notes/note.h"

/* ptconvert looks up this symbol if the crash erased our line of vmcoreinfo.  Keep its name. */
static struct ptsnap_root *ptsnap_root;

/*
 * Protects @published and every physical link.  Process context only; no other lock
 * nests inside it.  A panic reads the links without it.
 */
static DEFINE_SPINLOCK(directory_lock);
static LIST_HEAD(published);

static struct ptsnap_link *link_of(struct list_head *node)
{
	lockdep_assert_held(&directory_lock);

	if (node == &published)
		return &ptsnap_root->link;
	return &list_entry(node, struct pts_note, published)->link;
}

/*
 * Add @notes to the end of the directory.  The caller still owns them, and must
 * withdraw them before it frees them.
 */
void pts_directory_publish(struct list_head *notes)
{
	struct ptsnap_link *last;
	struct pts_note *note;

	lockdep_assert(in_task());

	spin_lock(&directory_lock);
	list_for_each_entry(note, notes, list) {
		last = link_of(published.prev);
		note->link.next = virt_to_phys(&ptsnap_root->link);
		note->link.prev = virt_to_phys(last);
		/* Whoever dumps memory must not meet a half-made note. */
		smp_store_release(&last->next, virt_to_phys(&note->link));
		WRITE_ONCE(ptsnap_root->link.prev, last->next);
		list_add_tail(&note->published, &published);
	}
	spin_unlock(&directory_lock);
}

/* Take @notes, all of which are published, out of the directory. */
void pts_directory_withdraw(struct list_head *notes)
{
	struct pts_note *note;

	lockdep_assert(in_task());

	spin_lock(&directory_lock);
	list_for_each_entry_reverse(note, notes, list) {
		WRITE_ONCE(link_of(note->published.prev)->next, note->link.next);
		WRITE_ONCE(link_of(note->published.next)->prev, note->link.prev);
		list_del(&note->published);
	}
	spin_unlock(&directory_lock);
}

/*
 * Returns the note after @note, or the first if @note is NULL.  Returns NULL at the
 * end, and at a link that does not lead to a note.
 *
 * This takes no lock, so it is only for a panic, once the other CPUs have stopped.
 * The crash may have turned the list into a loop, so the caller bounds its walk.
 */
const struct pts_note *pts_directory_next(const struct pts_note *note)
{
	u64 next = READ_ONCE((note ? &note->link : &ptsnap_root->link)->next);
	struct pts_note copy;

	if (next == ptsnap_root->self)
		return NULL;
	note = container_of((struct ptsnap_link *)phys_to_virt(next), struct pts_note, link);
	if (!virt_addr_valid(note) || copy_from_kernel_nofault(&copy, note, sizeof(copy)) ||
	    copy.size < PTS_NOTE_HEAD || copy.size > 2 * PAGE_SIZE ||
	    !virt_addr_valid(note->bytes + copy.size - 1) ||
	    memcmp(note->bytes + sizeof(struct elf64_note), PTSNAP_NOTE_OWNER,
		   sizeof(PTSNAP_NOTE_OWNER)))
		return NULL;
	return note;
}

/* The physical address of the root.  Any context. */
phys_addr_t pts_directory_address(void)
{
	return ptsnap_root->self;
}

int pts_directory_init(void)
{
	ptsnap_root = (void *)get_zeroed_page(GFP_KERNEL);
	if (!ptsnap_root)
		return -ENOMEM;
	ptsnap_root->self = virt_to_phys(ptsnap_root);
	ptsnap_root->link.next = ptsnap_root->self;
	ptsnap_root->link.prev = ptsnap_root->self;
	memcpy(ptsnap_root->magic, PTSNAP_ROOT_MAGIC, sizeof(ptsnap_root->magic));
	return 0;
}

void pts_directory_exit(void)
{
	WARN_ON(!list_empty(&published));
	/* A later scan of memory must not find the magic. */
	memzero_explicit(ptsnap_root, sizeof(*ptsnap_root));
	free_page((unsigned long)ptsnap_root);
}
