/* SPDX-License-Identifier: GPL-2.0 */
/* Accounting for the memory of all buffers, per user and for the whole machine. */
#ifndef PTSNAP_RECORD_BUDGET_H
#define PTSNAP_RECORD_BUDGET_H

#include <linux/cred.h>
#include <linux/ptsnap.h>

struct pts_budget_account;

int pts_budget_init(void);
void pts_budget_exit(void);
unsigned int pts_budget_default(unsigned int nr_cpus);
kuid_t pts_budget_payer(const struct cred *cred);
struct pts_budget_account *pts_budget_account_get(kuid_t uid);
void pts_budget_account_put(struct pts_budget_account *account);
int pts_budget_charge(struct pts_budget_account *account, size_t size, bool exempt);
void pts_budget_refund(struct pts_budget_account *account, size_t size);
int pts_budget_charge_copy(kuid_t uid, size_t size, bool exempt);
void pts_budget_refund_copy(kuid_t uid, size_t size);
unsigned int pts_budget_percent(const struct pts_budget_account *account, bool exempt);
size_t pts_budget_used(void);
enum ptsnap_skip pts_budget_skip_reason(int err);
enum ptsnap_skip pts_budget_count_skip(int err);
void pts_budget_status(struct ptsnap_status *status, kuid_t uid, bool exempt);

#endif
