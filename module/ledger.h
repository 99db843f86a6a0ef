/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PTSNAP_LEDGER_H
#define PTSNAP_LEDGER_H

#include <linux/ptsnap.h>
#include <linux/uidgid.h>

struct pts_account;

struct pts_account *pts_account_get(kuid_t uid);
void pts_account_put(struct pts_account *account);
int pts_ledger_charge(struct pts_account *account, size_t size, bool exempt);
void pts_ledger_refund(struct pts_account *account, size_t size);
void pts_ledger_exit(void);
size_t pts_ledger_used(void);
enum ptsnap_skip pts_ledger_count_skip(int err);
void pts_ledger_status(struct ptsnap_status *status, kuid_t uid, bool exempt);

#endif
