// SPDX-License-Identifier: GPL-2.0
/* The accounting of buffer memory, with the default budgets.  Nothing is really allocated. */
#include <kunit/test.h>
#include <linux/sizes.h>
#include <linux/user_namespace.h>

#include "record/budget.h"

#define ALICE KUIDT_INIT(1000)
#define BOB KUIDT_INIT(1001)

static struct ptsnap_status status_of(kuid_t uid)
{
	struct ptsnap_status status = {};

	pts_budget_status(&status, uid, false);
	return status;
}

static void each_user_has_a_budget(struct kunit *test)
{
	struct pts_budget_account *alice = pts_budget_account_get(ALICE),
				  *again = pts_budget_account_get(ALICE);
	struct pts_budget_account *bob = pts_budget_account_get(BOB);

	KUNIT_ASSERT_TRUE(test, alice && bob && again == alice);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(alice, SZ_64M, false), 0);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(again, 1, false), -EDQUOT);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(bob, SZ_1M, false), 0);
	KUNIT_EXPECT_EQ(test, status_of(ALICE).user_used, SZ_64M);
	KUNIT_EXPECT_EQ(test, pts_budget_used(), SZ_64M + SZ_1M);

	pts_budget_refund(alice, SZ_64M);
	pts_budget_refund(bob, SZ_1M);
	KUNIT_EXPECT_EQ(test, pts_budget_used(), 0);
	pts_budget_account_put(alice);
	pts_budget_account_put(again);
	pts_budget_account_put(bob);
}

static void the_machine_budget_binds_exempt_users(struct kunit *test)
{
	struct pts_budget_account *alice = pts_budget_account_get(ALICE),
				  *bob = pts_budget_account_get(BOB);
	size_t budget = status_of(ALICE).budget;

	KUNIT_ASSERT_TRUE(test, alice && bob);
	KUNIT_EXPECT_LE(test, budget, totalram_pages() * PAGE_SIZE / 4);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(alice, budget + 1, true), -ENOSPC);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(alice, budget, true), 0);
	KUNIT_EXPECT_EQ(test, pts_budget_charge(bob, 1, false), -ENOSPC);
	KUNIT_EXPECT_EQ(test, status_of(BOB).user_used, 0);

	pts_budget_refund(alice, budget);
	pts_budget_account_put(alice);
	pts_budget_account_put(bob);
}

static void skips_are_counted_by_reason(struct kunit *test)
{
	u64 before = status_of(ALICE).skipped[PTSNAP_SKIP_USER_BUDGET];

	KUNIT_EXPECT_EQ(test, pts_budget_count_skip(-EDQUOT), PTSNAP_SKIP_USER_BUDGET);
	KUNIT_EXPECT_EQ(test, pts_budget_count_skip(-ENOSPC), PTSNAP_SKIP_BUDGET);
	KUNIT_EXPECT_EQ(test, pts_budget_count_skip(-EIO), PTSNAP_SKIP_ERROR);
	KUNIT_EXPECT_EQ(test, status_of(ALICE).skipped[PTSNAP_SKIP_USER_BUDGET], before + 1);
}

static void only_the_first_open_file_may_exceed_a_budget(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pts_budget_charge_copy(ALICE, SZ_64M + 1, false), 0);
	KUNIT_EXPECT_EQ(test, pts_budget_charge_copy(ALICE, 1, false), -EDQUOT);
	KUNIT_EXPECT_EQ(test, status_of(ALICE).used, SZ_64M + 1);
	/* The crash hooks take this to mean that there are traces to stop. */
	KUNIT_EXPECT_EQ(test, pts_budget_used(), 0);
	pts_budget_refund_copy(ALICE, SZ_64M + 1);
	KUNIT_EXPECT_EQ(test, status_of(ALICE).used, 0);
}

static void the_default_budget_has_room_for_every_cpu(struct kunit *test)
{
	const size_t cpu_size = (256 + 56) * PAGE_SIZE;
	unsigned int nr_cpus;

	KUNIT_EXPECT_EQ(test, pts_budget_default(8), 256);
	for (nr_cpus = 1; nr_cpus <= 8192; nr_cpus++)
		KUNIT_ASSERT_GE(test, (size_t)pts_budget_default(nr_cpus) * SZ_1M,
				nr_cpus * cpu_size);
}

static void a_user_pays_for_the_uids_of_their_namespaces(struct kunit *test)
{
	static struct user_namespace top, outer = { .parent = &top }, inner = { .parent = &outer };
	const struct cred cred = { .fsuid = KUIDT_INIT(100999), .user_ns = &inner };

	outer.owner = ALICE;
	inner.owner = KUIDT_INIT(100000);
	KUNIT_EXPECT_TRUE(test, uid_eq(pts_budget_payer(&cred), ALICE));
	outer.owner = GLOBAL_ROOT_UID;
	KUNIT_EXPECT_TRUE(test, uid_eq(pts_budget_payer(&cred), inner.owner));
	inner.owner = GLOBAL_ROOT_UID;
	KUNIT_EXPECT_TRUE(test, uid_eq(pts_budget_payer(&cred), cred.fsuid));
}

static int set_default_budget(struct kunit_suite *suite)
{
	return pts_budget_init();
}

static struct kunit_case budget_cases[] = {
	KUNIT_CASE(each_user_has_a_budget),
	KUNIT_CASE(the_machine_budget_binds_exempt_users),
	KUNIT_CASE(skips_are_counted_by_reason),
	KUNIT_CASE(only_the_first_open_file_may_exceed_a_budget),
	KUNIT_CASE(the_default_budget_has_room_for_every_cpu),
	KUNIT_CASE(a_user_pays_for_the_uids_of_their_namespaces),
	{},
};

static struct kunit_suite budget_suite = {
	.name = "ptsnap_budget_kunit",
	.suite_init = set_default_budget,
	.test_cases = budget_cases,
};
kunit_test_suite(budget_suite);
