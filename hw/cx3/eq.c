// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating event queues, and sharing them among CQs. */
#include <linux/iopoll.h>
#include <linux/slab.h>

#include "eq.h"
#include "fw.h"

/* Enough for a burst. Room for an event from every QP would take 16 MiB. */
#define CX3_ASYNC_EQ_SIZE	8192
#define CX3_DRAIN_POLL_US	20

/* A ring holds one entry less than its size, and the card learns late of ours. */
#define CX3_EQ_SLACK		(CX3_EQ_BUDGET + 1)

static int eq_create(struct cx3_dev *dev, unsigned int index, u32 size)
{
	struct cx3_eq *eq = &dev->eq_array[index];
	u32 number = dev->caps.first_eq + index;
	struct cx3_eq_context context = {};
	int err;

	eq->dev = dev;
	eq->object.number = number;
	eq->vector = min(index, dev->vectors - 1);
	eq->doorbell = dev->uars + number / CX3_EQS_PER_UAR * CX3_PAGE_SIZE +
		       CX3_UAR_EQ +
		       number % CX3_EQS_PER_UAR * CX3_UAR_EQ_STRIDE;
	eq->ring.size = min(size, dev->caps.eqes);
	eq->ring.stride_shift = dev->profile.entry_shift;
	atomic_set(&eq->vacancies, eq->ring.size - CX3_EQ_SLACK);

	err = cx3_table_prepare(&dev->eqs, number);
	if (err)
		return err;
	err = cx3_buffer_alloc(dev, &eq->buffer, cx3_ring_bytes(&eq->ring));
	if (err)
		return err;
	cx3_ring_place(&eq->ring, &eq->buffer.area,
		       BIT(eq->ring.stride_shift) - sizeof(struct cx3_eqe));

	context.flags = be32_encode_bits(CX3_EQ_ARMED, CX3_EQC_STATE);
	context.size = be32_encode_bits(ilog2(eq->ring.size), CX3_EQC_LOG_SIZE);
	context.vector = be32_encode_bits(eq->vector, CX3_EQC_VECTOR);
	context.buffer = cx3_buffer_ref(&eq->buffer);
	err = cx3_fw_write(dev, CX3_CMD_SW2HW_EQ, number, &context,
			   sizeof(context));
	if (err) {
		cx3_buffer_free(dev, &eq->buffer);
		return err;
	}
	cx3_table_publish(&dev->eqs, &eq->object, NULL);
	return 0;
}

static void eq_destroy(struct cx3_dev *dev, struct cx3_eq *eq)
{
	cx3_table_unpublish(&dev->eqs, &eq->object);
	cx3_object_wait(&eq->object);
	cx3_fw_take_back(dev, CX3_CMD_HW2SW_EQ, eq->object.number);
	cx3_buffer_free(dev, &eq->buffer);
}

/*
 * A CQ has at most one event pending, and the EQs share that burden. Where an
 * equal share leaves no slack, only as many of them double as have to.
 */
static u32 next_eq_size(struct cx3_dev *dev, unsigned int count)
{
	int cqs = cx3_numbers_total(&dev->cq_numbers), left = cqs;
	int to_come = count - dev->eq_count;
	unsigned int i;

	for (i = 1; i < dev->eq_count; i++)
		left -= atomic_read(&dev->eq_array[i].vacancies);
	return roundup_pow_of_two(max_t(u32, DIV_ROUND_UP(cqs, count - 1),
					DIV_ROUND_UP(max(left, 1), to_come) + CX3_EQ_SLACK));
}

/* One EQ for commands and asynchronous events, and one for each CPU. */
int cx3_eqs_create(struct cx3_dev *dev)
{
	int limit = min3(dev->caps.eq_limit,
			 dev->profile.tables[CX3_ICM_EQC].count,
			 (u32)CX3_MAX_EQ_NUMBER);
	int wanted =
		min_t(int, num_online_cpus() + 1, limit - dev->caps.first_eq);
	unsigned int count;
	int err;

	if (wanted < 2)
		return -ENOSPC;
	err = dev->bus.ops->alloc_vectors(dev, wanted);
	if (err < 0)
		return err;
	dev->vectors = err;

	count = max(dev->vectors, 2U);
	dev->eq_array = kcalloc(count, sizeof(*dev->eq_array), GFP_KERNEL);
	if (!dev->eq_array) {
		err = -ENOMEM;
		goto destroy;
	}
	for (dev->eq_count = 0; dev->eq_count < count; dev->eq_count++) {
		err = eq_create(dev, dev->eq_count,
				dev->eq_count ? next_eq_size(dev, count) :
						CX3_ASYNC_EQ_SIZE);
		if (err)
			goto destroy;
	}
	return 0;

destroy:
	cx3_eqs_destroy(dev);
	return err;
}

void cx3_eqs_destroy(struct cx3_dev *dev)
{
	while (dev->eq_count)
		eq_destroy(dev, &dev->eq_array[--dev->eq_count]);
	kfree(dev->eq_array);
	dev->vectors = 0;
	dev->bus.ops->free_vectors(dev);
}

/* Finds a CQ its EQ: that of @comp_vector, or the next one with room. */
struct cx3_eq *cx3_eq_admit(struct cx3_dev *dev, unsigned int comp_vector)
{
	unsigned int count = dev->eq_count - 1, i;

	for (i = 0; i < count; i++) {
		struct cx3_eq *eq =
			&dev->eq_array[1 + (comp_vector + i) % count];

		if (atomic_dec_if_positive(&eq->vacancies) >= 0)
			return cx3_eq_get(dev, eq->object.number);
	}
	return NULL;
}

void cx3_eq_leave(struct cx3_eq *eq)
{
	atomic_inc(&eq->vacancies);
	cx3_eq_put(eq);
}

/* A busy EQ may never be seen empty, but a whole lap is as good. */
static bool eq_has_caught_up(const struct cx3_eq *eq, u32 start)
{
	/* Pairs with the release in eq_poll(). */
	u32 consumer = smp_load_acquire(&eq->consumer);

	if (cx3_has_failed(eq->dev) || consumer - start >= eq->ring.size)
		return true;
	if (cx3_eq_entry(eq, consumer))
		return false;
	/*
	 * The slot also looks empty once the card has reused it. That follows
	 * the doorbell in eq_poll(), and so the new counter.
	 */
	dma_rmb();
	return READ_ONCE(eq->consumer) == consumer;
}

/* Waits until every event that the card has written so far has been handled. */
void cx3_eq_drain(struct cx3_eq *eq)
{
	u32 start = READ_ONCE(eq->consumer);
	struct cx3_dev *dev = eq->dev;
	bool done;

	if (read_poll_timeout(eq_has_caught_up, done, done, CX3_DRAIN_POLL_US,
			      jiffies_to_usecs(dev->cmd.timeout), false, eq,
			      start))
		cx3_fail(dev, "a completion interrupt was lost");
}
