// SPDX-License-Identifier: GPL-2.0
/*
 * Files that exist only to have a path.  The kernel fills NT_FILE from open
 * files, but perffs may not be mounted, least of all in the namespace of the
 * process that crashed.
 */
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "notes/note.h"
#include "save/core_paths.h"

static struct vfsmount *mount;
static struct inode *inode;

static char *pathfile_dname(struct dentry *dentry, char *buffer, int size)
{
	int length = sizeof(PTS_MOUNT_POINT "/") + dentry->d_name.len;

	if (length > size)
		return ERR_PTR(-ENAMETOOLONG);
	/* Callers expect the path to end where the buffer does. */
	buffer += size - length;
	snprintf(buffer, length, PTS_MOUNT_POINT "/%s", dentry->d_name.name);
	return buffer;
}

static const struct dentry_operations dentry_operations = {
	.d_dname = pathfile_dname,
};

static int pathfile_init_context(struct fs_context *context)
{
	struct pseudo_fs_context *pseudo = init_pseudo(context, PERFFS_MAGIC);

	if (!pseudo)
		return -ENOMEM;
	pseudo->dops = &dentry_operations;
	return 0;
}

/* No owner, or our own mount would keep the module loaded for ever. */
static struct file_system_type pathfile_type = {
	.name = "perffs_paths",
	.init_fs_context = pathfile_init_context,
	.kill_sb = kill_anon_super,
};

/*
 * The recorder keeps the reference.  Only for the thread that dumps its
 * process's core.  May sleep; returns NULL on failure.
 */
struct file *pts_pathfile_of(struct pts_recorder *recorder)
{
	static const struct file_operations no_operations;
	char name[PTS_NAME_SIZE];
	struct file *file;

	if (recorder->path_file)
		return recorder->path_file;
	pts_recorder_name(recorder, name);
	ihold(inode);
	file = alloc_file_pseudo(inode, mount, name, O_RDONLY, &no_operations);
	if (IS_ERR(file)) {
		iput(inode);
		return NULL;
	}
	recorder->path_file = file;
	return file;
}

int pts_pathfile_init(void)
{
	mount = kern_mount(&pathfile_type);
	if (IS_ERR(mount))
		return PTR_ERR(mount);
	inode = alloc_anon_inode(mount->mnt_sb);
	if (IS_ERR(inode))
		kern_unmount(mount);
	return PTR_ERR_OR_ZERO(inode);
}

/* After the last recorder has been freed. */
void pts_pathfile_exit(void)
{
	iput(inode);
	kern_unmount(mount);
}
