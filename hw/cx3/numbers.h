/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Allocation of object numbers. */
#ifndef CX3_NUMBERS_H
#define CX3_NUMBERS_H

#include <linux/idr.h>

/**
 * struct cx3_numbers - the numbers of one kind of object
 * @ida: the indexes in use
 * @first: the lowest index that is not firmware's
 * @limit: one above the highest index
 * @index_mask: the bits of a number that are its index
 * @generation_mask: the bits above those that count the uses of an index
 * @generations: the last number that each index had
 * @cursor: where the search for a free index starts
 */
struct cx3_numbers {
	struct ida ida;
	u32 first;
	u32 limit;
	u32 index_mask;
	u32 generation_mask;
	struct xarray generations;
	u32 cursor;
};

void cx3_numbers_init(struct cx3_numbers *numbers, u32 first, u32 limit);
void cx3_numbers_vary(struct cx3_numbers *numbers, u32 table_size, u32 bits);
void cx3_numbers_cleanup(struct cx3_numbers *numbers);
int cx3_number_alloc(struct cx3_numbers *numbers, u32 *number);
void cx3_number_free(struct cx3_numbers *numbers, u32 number);

static inline u32 cx3_numbers_total(const struct cx3_numbers *numbers)
{
	return numbers->limit - numbers->first;
}

#endif
