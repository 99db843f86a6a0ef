/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file in memory whose only segment holds notes.  Each open file of perffs has
 * one as its private_data, and uses the read, llseek and release operations declared
 * here.
 */
#ifndef PTSNAP_NOTES_NOTE_FILE_H
#define PTSNAP_NOTES_NOTE_FILE_H

#include <linux/fs.h>

struct pts_note_file;

struct pts_note_file *pts_note_file_create(size_t size);
bool pts_note_file_append(void *context, const void *data, size_t size);
size_t pts_note_file_size_for(size_t size);
size_t pts_note_file_size(const struct pts_note_file *note_file);
ssize_t pts_note_file_read(struct file *file, char __user *buffer, size_t size, loff_t *position);
loff_t pts_note_file_llseek(struct file *file, loff_t offset, int whence);
int pts_note_file_release(struct inode *inode, struct file *file);

#endif
