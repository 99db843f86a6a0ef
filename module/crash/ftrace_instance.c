// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the persistent instance, and telling whose events it holds.  The kernel exports nothing
 * for that, so its files are used, through a mount of tracefs that no user can replace.
 */
#include <linux/mman.h>
#include <linux/mount.h>
#include <linux/ring_buffer.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "crash/ftrace_instance.h"

#ifdef HAVE_EVENT_ORIGINS

#define BOUNCE_SIZE SZ_64K

static struct vfsmount *tracefs;
static struct trace_event_file *event_file;

/* One of the instance's events, which holds the instance; or NULL if there is no such instance. */
struct trace_event_file *pts_ftrace_event_file(void)
{
	return event_file;
}

/* Open one of the instance's files, or with a leading slash one of the top level's. */
struct file *pts_ftrace_open(const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "%s%s", *name == '/' ? "" : "instances/" PTSNAP_INSTANCE "/",
		 name);
	return file_open_root_mnt(tracefs, path, flags, 0);
}

/* Returns @size more bytes at the end of @bytes, zeroed; or NULL.  May sleep. */
void *pts_bytes_extend(struct pts_bytes *bytes, size_t size)
{
	size_t capacity = 2 * bytes->size + size;
	u8 *data;

	if (!bytes->data || size > bytes->capacity - bytes->size) {
		data = kvmalloc(capacity, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!data)
			return NULL;
		if (bytes->size)
			memcpy(data, bytes->data, bytes->size);
		kvfree(bytes->data);
		bytes->data = data;
		bytes->capacity = capacity;
	}
	bytes->size += size;
	return memset(bytes->data + bytes->size - size, 0, size);
}

/* The files of tracefs take only a user's buffers, so borrow one in the calling process. */
static char __user *map_bounce(void)
{
	unsigned long address = vm_mmap(NULL, 0, BOUNCE_SIZE, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, 0);

	return IS_ERR_VALUE(address) ? NULL : (char __user *)address;
}

/*
 * Append all of @file to @out, and close it.  @file may be an ERR_PTR().  The caller has an mm.
 * Returns 0 or a negative errno.
 */
int pts_ftrace_read(struct file *file, struct pts_bytes *out)
{
	char __user *bounce;
	loff_t position = 0;
	ssize_t size = 1;
	void *to;

	if (IS_ERR(file))
		return PTR_ERR(file);
	bounce = map_bounce();
	while (size > 0) {
		to = bounce ? pts_bytes_extend(out, BOUNCE_SIZE) : NULL;
		if (!to) {
			size = -ENOMEM;
			break;
		}
		if (file->f_op->read) {
			size = file->f_op->read(file, bounce, BOUNCE_SIZE, &position);
			if (size > 0 && copy_from_user(to, bounce, size))
				size = -EFAULT;
		} else {
			size = kernel_read(file, to, BOUNCE_SIZE, &position);
		}
		out->size -= BOUNCE_SIZE - max_t(ssize_t, size, 0);
	}
	if (bounce)
		vm_munmap((unsigned long)bounce, BOUNCE_SIZE);
	filp_close(file, NULL);
	return size;
}

static bool file_starts_with(const char *name, const char *start)
{
	struct pts_bytes text = {};
	bool found = !pts_ftrace_read(pts_ftrace_open(name, O_RDONLY), &text) &&
		     text.size >= strlen(start) && !memcmp(text.data, start, strlen(start));

	kvfree(text.data);
	return found;
}

/*
 * Relies on an open "trace" file being a seq_file whose private data is a trace_iterator, with an
 * iterator of the ring buffer for each CPU.
 */
static bool has_events(void)
{
	struct file *file = pts_ftrace_open("trace", O_RDONLY);
	const struct trace_iterator *iterator;
	bool found = false;
	int cpu;

	if (IS_ERR(file))
		return false;
	iterator = ((struct seq_file *)file->private_data)->private;
	for_each_possible_cpu(cpu)
		found |= iterator->buffer_iter[cpu] &&
			 ring_buffer_iter_peek(iterator->buffer_iter[cpu], NULL);
	filp_close(file, NULL);
	return found;
}

/*
 * Does the instance hold an earlier boot's events, with none of this boot's being added?  Linux
 * 6.12 says only how far the kernel has moved since.  If it has not, the events are taken for the
 * last boot's as long as nothing is enabled.  The caller has an mm.
 */
bool pts_ftrace_has_last_boot(void)
{
	if (!event_file || file_starts_with("last_boot_info", "# Current") || !has_events())
		return false;
	if (file_starts_with("events/enable", "0") && file_starts_with("current_tracer", "nop\n"))
		return true;
	return file_starts_with("tracing_on", "0") &&
	       !file_starts_with("last_boot_info", "text delta:\t0\n");
}

/* Empty the instance.  Setting its tracer makes the kernel note this boot's addresses. */
int pts_ftrace_forget_last_boot(void)
{
	static const char tracer[] = "nop";
	struct file *file = pts_ftrace_open("current_tracer", O_WRONLY);
	char __user *bounce;
	loff_t position = 0;
	ssize_t result = -ENOMEM;

	if (IS_ERR(file))
		return PTR_ERR(file);
	bounce = map_bounce();
	if (bounce && !copy_to_user(bounce, tracer, sizeof(tracer)))
		result = file->f_op->write(file, bounce, strlen(tracer), &position);
	if (bounce)
		vm_munmap((unsigned long)bounce, BOUNCE_SIZE);
	filp_close(file, NULL);
	if (result < 0)
		return result;
	file = pts_ftrace_open("trace", O_WRONLY | O_TRUNC);
	return IS_ERR(file) ? PTR_ERR(file) : filp_close(file, NULL);
}

void pts_ftrace_exit(void)
{
	if (event_file)
		trace_put_event_file(event_file);
	event_file = NULL;
	kern_unmount(tracefs);
	tracefs = NULL;
}

/* A machine with no such instance is no error.  Only a persistent one has "last_boot_info". */
int pts_ftrace_init(void)
{
	struct trace_event_file *found;
	struct file *file;

	if (security_locked_down(LOCKDOWN_TRACEFS))
		return 0;
	found = trace_get_event_file(PTSNAP_INSTANCE, "sched", "sched_switch");
	if (IS_ERR(found))
		return 0;
	event_file = found;
	/* tracefs is never a module, so its type needs no put. */
	tracefs = kern_mount(get_fs_type("tracefs"));
	file = IS_ERR(tracefs) ? ERR_CAST(tracefs) : pts_ftrace_open("last_boot_info", O_RDONLY);
	if (IS_ERR(file))
		pts_ftrace_exit();
	else
		filp_close(file, NULL);
	return 0;
}

#endif
