// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Allocation of object numbers. */
#include "numbers.h"

/*
 * Varied numbers take turns among the indexes below this, which keeps a number
 * from coming back soon. Going round the whole table would map and unmap
 * context memory all the time.
 */
#define CX3_ROTATING_INDEXES	512

void cx3_numbers_init(struct cx3_numbers *numbers, u32 first, u32 limit)
{
	*numbers = (struct cx3_numbers) {
		.first = first,
		.limit = max(first, limit),
		.index_mask = U32_MAX,
	};
	ida_init(&numbers->ida);
	xa_init(&numbers->generations);
}

/*
 * Makes a reused index yield a new number of @bits bits, so that a late packet
 * or a stale key does not reach the next owner.
 */
void cx3_numbers_vary(struct cx3_numbers *numbers, u32 table_size, u32 bits)
{
	numbers->index_mask = table_size - 1;
	numbers->generation_mask = GENMASK(bits - 1, 0) & ~numbers->index_mask;
}

void cx3_numbers_cleanup(struct cx3_numbers *numbers)
{
	xa_destroy(&numbers->generations);
	ida_destroy(&numbers->ida);
}

static int take_index(struct cx3_numbers *numbers)
{
	u32 end = min_t(u32, numbers->limit, CX3_ROTATING_INDEXES);
	u32 start = max(READ_ONCE(numbers->cursor), numbers->first);
	int index = -ENOSPC;

	if (numbers->generation_mask && start < end)
		index = ida_alloc_range(&numbers->ida, start, end - 1,
					GFP_KERNEL);
	if (index == -ENOSPC && numbers->first < numbers->limit)
		index = ida_alloc_range(&numbers->ida, numbers->first,
					numbers->limit - 1, GFP_KERNEL);
	if (index >= 0)
		WRITE_ONCE(numbers->cursor, index + 1);
	return index;
}

int cx3_number_alloc(struct cx3_numbers *numbers, u32 *number)
{
	int index = take_index(numbers);
	void *last;

	if (index < 0)
		return -ENOMEM;
	*number = index;
	if (!numbers->generation_mask)
		return 0;

	last = xa_load(&numbers->generations, index);
	if (last)
		*number |= (xa_to_value(last) + numbers->index_mask + 1) &
			   numbers->generation_mask;
	if (xa_is_err(xa_store(&numbers->generations, index,
			       xa_mk_value(*number), GFP_KERNEL))) {
		ida_free(&numbers->ida, index);
		return -ENOMEM;
	}
	return 0;
}

void cx3_number_free(struct cx3_numbers *numbers, u32 number)
{
	ida_free(&numbers->ida, number & numbers->index_mask);
}
