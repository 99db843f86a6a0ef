// SPDX-License-Identifier: GPL-2.0
/* The accounting of buffer memory, with the default budgets.  Nothing is really allocated. */
#include <kunit/test.h>
#include <linux/sizes.h>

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

static struct kunit_case budget_cases[] = {
	KUNIT_CASE(each_user_has_a_budget),
	KUNIT_CASE(the_machine_budget_binds_exempt_users),
	KUNIT_CASE(skips_are_counted_by_reason),
	{},
};

static struct kunit_suite budget_suite = {
	.name = "ptsnap_budget_kunit",
	.test_cases = budget_cases,
};
kunit_test_suite(budget_suite);
