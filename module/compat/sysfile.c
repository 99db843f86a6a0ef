// SPDX-License-Identifier: GPL-2.0
/* Reading sysfs, for what the kernel tells user space but exports to no module. */
#include <linux/fs.h>
#include <linux/string.h>

#include "compat/sysfile.h"

/*
 * Read the first line of the file at @path into @text, without its newline.  May
 * sleep; returns 0 or a negative errno.
 */
int pts_sysfile_read(const char *path, char *text, size_t size)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	loff_t position = 0;
	ssize_t length;

	if (IS_ERR(file))
		return PTR_ERR(file);
	length = kernel_read(file, text, size - 1, &position);
	filp_close(file, NULL);
	if (length < 0)
		return length;
	text[length] = '\0';
	*strchrnul(text, '\n') = '\0';
	return 0;
}
