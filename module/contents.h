/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_CONTENTS_H
#define PTSNAP_CONTENTS_H

#include <linux/fs.h>

struct pts_contents;

struct pts_contents *pts_contents_create(size_t size);
bool pts_contents_append(void *context, const void *data, size_t size);
ssize_t pts_contents_read(struct file *file, char __user *buffer, size_t size, loff_t *position);
loff_t pts_contents_llseek(struct file *file, loff_t offset, int whence);
int pts_contents_release(struct inode *inode, struct file *file);

#endif
