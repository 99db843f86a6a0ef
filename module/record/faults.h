/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping the trace that led to a fault, while the program's handler runs. */
#ifndef PTSNAP_RECORD_FAULTS_H
#define PTSNAP_RECORD_FAULTS_H

#include <linux/ptsnap.h>

#include "notes/registers.h"

struct pts_kept;
struct pts_recorder;

/* How deep a chain of faults within handlers is kept.  A deeper one replaces the last. */
#define PTS_MAX_FAULTS 4

/**
 * struct pts_faults - a thread's faults.  Only the thread changes this.
 * @kept: the chain, outermost first, and then copies to reuse or NULLs; holds references
 * @count: how many of @kept are in the chain
 * @next: the signal that is being delivered, and the address of its handler
 */
struct pts_faults {
	struct pts_kept *kept[PTS_MAX_FAULTS];
	unsigned int count;
	struct pts_fault {
		u64 registers[PTS_NR_REGISTERS];
		unsigned long ip, address, handler;
		int signal, code;
		bool is_32bit;
	} next;
};

void pts_faults_keep(struct pts_recorder *recorder);
void pts_faults_forget(struct pts_recorder *recorder);
unsigned int pts_faults_get(struct pts_recorder *recorder, struct pts_kept **kept, bool *returned);
int pts_faults_init(void);
void pts_faults_exit(void);

#endif
