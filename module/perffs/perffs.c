// SPDX-License-Identifier: GPL-2.0
/*
 * perffs: one directory, with a file for each recorder that has buffers, and one for
 * the last crash if reserved memory holds it.
 *
 * Like procfs, it stores nothing: it asks the registry each time.  So a file is gone
 * the moment that its task exits, and the events outlive any mount.
 */
#include <linux/cred.h>
#include <linux/fs_context.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/namei.h>

#include "crash/reserved_file.h"
#include "notes/note.h"
#include "perffs/event_file.h"
#include "perffs/ioctl.h"
#include "perffs/perffs.h"
#include "record/reaper.h"
#include "record/registry.h"

#define ROOT_INODE 1
/*
 * A file's position in the directory is also its inode number.  Positions 0 and 1 are
 * "." and "..", and recorders' ids start at 1.
 */
#define LAST_CRASH_POSITION 2
#define POSITION_OF(id) ((id) + LAST_CRASH_POSITION)

static bool is_last_crash(const struct dentry *dentry)
{
	return !strcmp(dentry->d_name.name, PERFFS_LAST_CRASH) && pts_reserved_file_exists();
}

/* Returns a new reference to the recorder whose file is called @name, or NULL. */
static struct pts_recorder *get_named(const char *name)
{
	const char *digits = strrchr(name, ':');
	struct pts_recorder *recorder;
	char actual[PTS_NAME_SIZE];
	u64 id;

	if (!digits || sscanf(digits, ":%llx", &id) != 1)
		return NULL;
	recorder = pts_registry_get_from(id);
	if (!recorder)
		return NULL;
	pts_recorder_name(recorder, actual);
	if (pts_recorder_has_file(recorder) && !strcmp(name, actual))
		return recorder;
	pts_recorder_put(recorder);
	return NULL;
}

static struct inode *make_inode(struct super_block *sb, u64 number, umode_t mode)
{
	struct inode *inode = new_inode(sb);

	if (inode) {
		inode->i_ino = number;
		inode->i_mode = mode;
		simple_inode_init_ts(inode);
	}
	return inode;
}

static struct dentry *lookup_last_crash(struct inode *dir, struct dentry *dentry)
{
	struct inode *inode = make_inode(dir->i_sb, LAST_CRASH_POSITION, S_IFREG | 0400);

	if (!inode)
		return ERR_PTR(-ENOMEM);
	inode->i_fop = &pts_reserved_file_operations;
	return d_splice_alias(inode, dentry);
}

static struct dentry *perffs_lookup(struct inode *dir, struct dentry *dentry, unsigned int flags)
{
	struct pts_recorder *recorder = get_named(dentry->d_name.name);
	const struct pts_target *target;
	struct inode *inode;

	if (!recorder)
		return is_last_crash(dentry) ? lookup_last_crash(dir, dentry) : ERR_PTR(-ENOENT);
	target = &recorder->target;
	inode = make_inode(dir->i_sb, POSITION_OF(target->id), S_IFREG | 0400);
	if (inode) {
		inode->i_uid = target->session->cred->fsuid;
		inode->i_gid = target->session->cred->fsgid;
		inode->i_fop = &pts_event_file_operations;
		inode->i_private = (void *)(unsigned long)target->id;
	}
	pts_recorder_put(recorder);
	return inode ? d_splice_alias(inode, dentry) : ERR_PTR(-ENOMEM);
}

/*
 * Stop a recorder, or erase the last crash.  The directory is sticky, so the VFS has
 * checked that the caller may.
 */
static int perffs_unlink(struct inode *dir, struct dentry *dentry)
{
	struct pts_recorder *recorder = get_named(dentry->d_name.name);

	if (recorder) {
		pts_registry_remove(recorder);
		pts_recorder_put(recorder);
		pts_reaper_wait();
	} else if (!is_last_crash(dentry) || pts_reserved_file_remove()) {
		return -ENOENT;
	}
	clear_nlink(d_inode(dentry));
	return 0;
}

static int perffs_iterate(struct file *file, struct dir_context *context)
{
	struct pts_recorder *recorder;
	char name[PTS_NAME_SIZE];

	if (!dir_emit_dots(file, context))
		return 0;
	if (context->pos == LAST_CRASH_POSITION) {
		if (pts_reserved_file_exists() &&
		    !dir_emit(context, PERFFS_LAST_CRASH, strlen(PERFFS_LAST_CRASH), context->pos,
			      DT_REG))
			return 0;
		context->pos++;
	}
	pts_for_each_recorder(recorder, context->pos - POSITION_OF(0)) {
		cond_resched();
		if (!pts_recorder_has_file(recorder))
			continue;
		context->pos = POSITION_OF(recorder->target.id);
		if (!dir_emit(context, name, pts_recorder_name(recorder, name), context->pos,
			      DT_REG)) {
			pts_recorder_put(recorder);
			break;
		}
		context->pos++;
	}
	return 0;
}

static int perffs_revalidate(REVALIDATE_PARENT struct dentry *dentry, unsigned int flags)
{
	struct pts_recorder *recorder;

	if (flags & LOOKUP_RCU)
		return -ECHILD;
	recorder = get_named(dentry->d_name.name);
	pts_recorder_put(recorder);
	return recorder || is_last_crash(dentry);
}

static int perffs_never_cache(const struct dentry *dentry)
{
	return 1;
}

static const struct dentry_operations dentry_operations = {
	.d_revalidate = perffs_revalidate,
	.d_delete = perffs_never_cache,
};

static const struct inode_operations root_inode_operations = {
	.lookup = perffs_lookup,
	.unlink = perffs_unlink,
};

static const struct file_operations root_operations = {
	.owner = THIS_MODULE,
	.read = generic_read_dir,
	.iterate_shared = perffs_iterate,
	.llseek = default_llseek,
	.unlocked_ioctl = pts_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static const struct super_operations super_operations = {
	.statfs = simple_statfs,
};

static int perffs_fill_super(struct super_block *sb, struct fs_context *context)
{
	struct inode *root;

	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_magic = PERFFS_MAGIC;
	sb->s_op = &super_operations;
	sb->s_time_gran = 1;
	sb->s_iflags |= SB_I_NOEXEC | SB_I_NODEV;

	root = make_inode(sb, ROOT_INODE, S_IFDIR | 01777);
	if (!root)
		return -ENOMEM;
	root->i_op = &root_inode_operations;
	root->i_fop = &root_operations;
	set_nlink(root, 2);
	sb->s_root = d_make_root(root);
	/* Set these after making the root, whose dentry needs no revalidation. */
	set_default_d_op(sb, &dentry_operations);
	return sb->s_root ? 0 : -ENOMEM;
}

static int perffs_get_tree(struct fs_context *context)
{
	return get_tree_single(context, perffs_fill_super);
}

static const struct fs_context_operations context_operations = {
	.get_tree = perffs_get_tree,
};

static int perffs_init_context(struct fs_context *context)
{
	context->ops = &context_operations;
	return 0;
}

static struct file_system_type perffs_type = {
	.owner = THIS_MODULE,
	.name = "perffs",
	.init_fs_context = perffs_init_context,
	.kill_sb = kill_anon_super,
};
MODULE_ALIAS_FS("perffs");

/* Relies on the kernel having no /sys/kernel/perf, and no perffs, of its own. */
int pts_perffs_init(void)
{
	int err = sysfs_create_mount_point(kernel_kobj, kbasename(PTS_MOUNT_POINT));

	if (err)
		return err;
	err = register_filesystem(&perffs_type);
	if (err)
		sysfs_remove_mount_point(kernel_kobj, kbasename(PTS_MOUNT_POINT));
	return err;
}

void pts_perffs_exit(void)
{
	unregister_filesystem(&perffs_type);
	sysfs_remove_mount_point(kernel_kobj, kbasename(PTS_MOUNT_POINT));
}
