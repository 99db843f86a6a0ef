// SPDX-License-Identifier: GPL-2.0
/* Finding perf's mmap handler and the pages of its buffers.  The kernel exports neither. */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "compat/perf.h"

/*
 * Find perf's mmap handler, for a caller that has no perf descriptor to take it from.
 * A kprobe that is never armed looks up the address.  May sleep; returns 0 or a
 * negative errno.
 *
 * Relies on the handler being named perf_mmap.
 */
int pts_perf_find_mmap(pts_mmap_fn *function)
{
	struct kprobe probe = {
		.symbol_name = "perf_mmap",
		.flags = KPROBE_FLAG_DISABLED,
	};
	unsigned long address, offset;
	char *text;
	int err;

	err = register_kprobe(&probe);
	if (err)
		return err;
	address = (unsigned long)probe.addr;
	unregister_kprobe(&probe);

	/* kprobes moves the address past any ENDBR, but an indirect call must land on that. */
	text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	sprint_symbol(text, address);
	if (sscanf(text, "perf_mmap+%lx/", &offset) == 1)
		*function = (pts_mmap_fn)(address - offset);
	else
		err = -ENOENT;
	kfree(text);
	return err;
}

/* Newer kernels fill the page tables in perf's ->mmap(). */
static void *page_from_page_table(struct vm_area_struct *vma, unsigned long index)
{
	void *address = NULL;
#ifdef HAVE_PFNMAP_ARGS
	struct follow_pfnmap_args args = {
		.vma = vma,
		.address = vma->vm_start + index * PAGE_SIZE,
	};

	if (follow_pfnmap_start(&args))
		return NULL;
	if (pfn_valid(args.pfn))
		address = pfn_to_kaddr(args.pfn);
	follow_pfnmap_end(&args);
#endif
	return address;
}

/* Older kernels leave the page tables empty, and give out pages in perf's ->fault(). */
static void *page_from_fault(struct vm_area_struct *vma, unsigned long index)
{
	struct vm_fault fault = { .vma = vma, .pgoff = vma->vm_pgoff + index };
	void *address;

	if (!vma->vm_ops->fault || vma->vm_ops->fault(&fault) || !fault.page)
		return NULL;
	address = page_address(fault.page);
	put_page(fault.page);
	return address;
}

/*
 * Returns the kernel address of page @index of @vma, which perf's handler has just
 * mapped, or NULL.  The caller holds the mmap lock.
 *
 * Relies on perf providing its pages in one of the two ways above.
 */
void *pts_perf_find_page(struct vm_area_struct *vma, unsigned long index)
{
	mmap_assert_locked(vma->vm_mm);

	if (vma->vm_flags & VM_PFNMAP)
		return page_from_page_table(vma, index);
	return page_from_fault(vma, index);
}
