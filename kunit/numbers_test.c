// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The allocator of object numbers. */
#include <kunit/test.h>

#include "../hw/cx3/numbers.h"

KUNIT_DEFINE_ACTION_WRAPPER(clean_up, cx3_numbers_cleanup,
			    struct cx3_numbers *);

static struct cx3_numbers *make_numbers(struct kunit *test, u32 first,
					u32 limit)
{
	struct cx3_numbers *numbers =
		kunit_kzalloc(test, sizeof(*numbers), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, numbers);
	cx3_numbers_init(numbers, first, limit);
	KUNIT_ASSERT_EQ(test,
			kunit_add_action_or_reset(test, clean_up, numbers), 0);
	return numbers;
}

static u32 take(struct kunit *test, struct cx3_numbers *numbers)
{
	u32 number;

	KUNIT_ASSERT_EQ(test, cx3_number_alloc(numbers, &number), 0);
	return number;
}

static void numbers_run_out_and_come_back(struct kunit *test)
{
	struct cx3_numbers *numbers = make_numbers(test, 10, 14);
	u32 number;

	KUNIT_EXPECT_EQ(test, cx3_numbers_total(numbers), 4);
	for (number = 10; number < 14; number++)
		KUNIT_EXPECT_EQ(test, take(test, numbers), number);
	KUNIT_EXPECT_EQ(test, cx3_number_alloc(numbers, &number), -ENOMEM);
	cx3_number_free(numbers, 12);
	KUNIT_EXPECT_EQ(test, take(test, numbers), 12);
}

static void firmware_may_reserve_them_all(struct kunit *test)
{
	struct cx3_numbers *numbers = make_numbers(test, 20, 16);
	u32 number;

	KUNIT_EXPECT_EQ(test, cx3_numbers_total(numbers), 0);
	KUNIT_EXPECT_EQ(test, cx3_number_alloc(numbers, &number), -ENOMEM);
}

static void generations_count_up_within_their_bits(struct kunit *test)
{
	static const u32 expected[] = { 0x03, 0x13, 0x23, 0x33, 0x03 };
	struct cx3_numbers *numbers = make_numbers(test, 3, 4);
	int i;

	cx3_numbers_vary(numbers, 16, 6);
	for (i = 0; i < ARRAY_SIZE(expected); i++) {
		KUNIT_ASSERT_EQ(test, take(test, numbers), expected[i]);
		cx3_number_free(numbers, expected[i]);
	}
}

static void varied_numbers_take_turns_among_few_indexes(struct kunit *test)
{
	struct cx3_numbers *numbers = make_numbers(test, 500, 4096);
	u32 last = 0, i;

	cx3_numbers_vary(numbers, 4096, 23);
	for (i = 0; i < 50; i++) {
		u32 number = take(test, numbers);

		KUNIT_ASSERT_NE(test, number % 4096, last % 4096);
		KUNIT_ASSERT_GE(test, number % 4096, 500);
		KUNIT_ASSERT_LE(test, number % 4096, 512);
		cx3_number_free(numbers, number);
		last = number;
	}
}

static void varied_numbers_reach_the_whole_table(struct kunit *test)
{
	struct cx3_numbers *numbers = make_numbers(test, 500, 530);
	u32 number;

	cx3_numbers_vary(numbers, 1024, 23);
	for (number = 500; number < 530; number++)
		KUNIT_ASSERT_EQ(test, take(test, numbers), number);
	KUNIT_EXPECT_EQ(test, cx3_number_alloc(numbers, &number), -ENOMEM);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(numbers_run_out_and_come_back),
	KUNIT_CASE(firmware_may_reserve_them_all),
	KUNIT_CASE(generations_count_up_within_their_bits),
	KUNIT_CASE(varied_numbers_take_turns_among_few_indexes),
	KUNIT_CASE(varied_numbers_reach_the_whole_table),
	{}
};

static struct kunit_suite suite = {
	.name = "cx3_numbers",
	.test_cases = cases,
};

kunit_test_suite(suite);
