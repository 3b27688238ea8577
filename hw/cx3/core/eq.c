// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating event queues, and sharing them among CQs. */
#include <linux/iopoll.h>
#include <linux/slab.h>

#include "core/cmd_forms.h"
#include "core/eq.h"
#include "core/health.h"
#include "core/restore.h"

#define CX3_COMMAND_EQ_SIZE	512
#define CX3_MIN_ASYNC_EQ_SIZE	8192
#define CX3_DRAIN_POLL_US	20

/*
 * An EQ needs this many slots beyond its events. A ring holds one entry less
 * than its size, and the card learns of handled entries only after a whole
 * budget.
 */
#define CX3_EQ_SLACK		(CX3_EQ_BUDGET + 1)

/*
 * Extra room in the asynchronous EQ, for the events of ports, and for those of
 * the kernel's new queues while the EQ grows.
 */
#define CX3_ASYNC_EQ_SPARE	1024

/*
 * An Ethernet channel needs three CQs on exactly its vector. Each port can have an old
 * and a new channel there at once.
 */
#define CX3_KEPT_VACANCIES	(3 * 2 * CX3_MAX_PORTS)

static int hand_over_ring(const struct cx3_eq *eq, struct cx3_eq_ring *ring)
{
	const struct cx3_eq_context context = {
		.flags = be32_encode_bits(CX3_EQ_ARMED, CX3_EQC_STATE),
		.size = be32_encode_bits(ilog2(ring->slots.size), CX3_EQC_LOG_SIZE),
		.vector = be32_encode_bits(eq->vector, CX3_EQC_VECTOR),
		.buffer = cx3_buffer_enter(eq->dev, &ring->buffer),
	};

	return cx3_cmd_write(eq->dev, CX3_CMD_SW2HW_EQ, ring->eqn, &context,
			     sizeof(context));
}

/**
 * cx3_eq_ring_create() - allocate a ring for an EQ, and hand it to firmware
 * @eq: the EQ
 * @ring: where to put it
 * @eqn: a free EQN
 * @size: how many slots, a power of two; firmware's limit may lower it
 *
 * Context: Process context. May sleep.
 * Return: 0, or a negative errno.
 */
int cx3_eq_ring_create(struct cx3_eq *eq, struct cx3_eq_ring *ring, u32 eqn,
		       u32 size)
{
	struct cx3_dev *dev = eq->dev;
	int err;

	*ring = (struct cx3_eq_ring) {
		.slots.size = min(size, dev->caps.eqes),
		.slots.stride_shift = dev->profile.entry_shift,
		.eqn = eqn,
		.doorbell = dev->uars + eqn / CX3_EQS_PER_UAR * CX3_PAGE_SIZE +
			    CX3_UAR_EQ + eqn % CX3_EQS_PER_UAR * CX3_UAR_EQ_STRIDE,
	};
	err = cx3_buffer_alloc(dev, CX3_FOR_KERNEL, &ring->buffer,
			       cx3_ring_bytes(&ring->slots));
	if (err)
		return err;
	cx3_ring_place(&ring->slots, &ring->buffer.area,
		       BIT(ring->slots.stride_shift) - sizeof(struct cx3_eqe));

	err = hand_over_ring(eq, ring);
	if (err)
		cx3_buffer_free(dev, &ring->buffer);
	return err;
}

/**
 * cx3_eq_ring_destroy() - undo cx3_eq_ring_create()
 * @dev: the card
 * @ring: the ring
 *
 * Context: Process context. May sleep.
 */
void cx3_eq_ring_destroy(struct cx3_dev *dev, struct cx3_eq_ring *ring)
{
	cx3_cmd_hw2sw(dev, CX3_CMD_HW2SW_EQ, ring->eqn, CX3_ANY_EPOCH);
	cx3_buffer_free(dev, &ring->buffer);
}

static int eq_create(struct cx3_dev *dev, unsigned int index, u32 size)
{
	struct cx3_eq *eq = &dev->eq_array[index];
	int err;

	eq->dev = dev;
	eq->object.number = index;
	if (index >= CX3_FIRST_COMPLETION_EQ && dev->vectors > 1)
		eq->vector = 1 + index - CX3_FIRST_COMPLETION_EQ;

	err = cx3_table_prepare(&dev->eqs, index);
	if (err)
		return err;
	err = cx3_eq_ring_create(eq, &eq->ring, dev->caps.first_eq + index, size);
	if (err)
		return err;
	atomic_set(&eq->vacancies, eq->ring.slots.size - CX3_EQ_SLACK);
	cx3_table_publish(&dev->eqs, &eq->object, NULL);
	return 0;
}

static void eq_destroy(struct cx3_dev *dev, struct cx3_eq *eq)
{
	cx3_table_unpublish(&dev->eqs, &eq->object);
	cx3_object_wait(&eq->object);
	cx3_eq_ring_destroy(dev, &eq->ring);
}

/*
 * A CQ has at most one event pending, and the completion EQs share that burden.
 * Where an equal share leaves no slack, only as many of them double as have to.
 */
static u32 next_eq_size(struct cx3_dev *dev, unsigned int count)
{
	int cqs = cx3_numbers_total(&dev->cqns), left = cqs;
	int to_come = count - dev->eq_count;
	unsigned int i;

	if (dev->eq_count == CX3_COMMAND_EQ)
		return CX3_COMMAND_EQ_SIZE;
	if (dev->eq_count == CX3_ASYNC_EQ)
		return CX3_MIN_ASYNC_EQ_SIZE;
	for (i = CX3_FIRST_COMPLETION_EQ; i < dev->eq_count; i++)
		left -= atomic_read(&dev->eq_array[i].vacancies);
	return roundup_pow_of_two(max_t(u32, DIV_ROUND_UP(cqs, count - CX3_FIRST_COMPLETION_EQ),
					DIV_ROUND_UP(max(left, 1), to_come) + CX3_EQ_SLACK));
}

/**
 * cx3_eqs_create() - get interrupt vectors, and create all EQs
 * @dev: the card
 *
 * There is a completion EQ for each CPU, as far as vectors and EQNs go. One EQN
 * stays spare, for exchanging a ring.
 *
 * Context: Process context. May sleep.
 * Return: 0, or a negative errno.
 */
int cx3_eqs_create(struct cx3_dev *dev)
{
	int limit = min3(dev->caps.eq_limit,
			 dev->profile.tables[CX3_ICM_EQC].count,
			 (u32)CX3_MAX_EQ_NUMBER);
	int wanted = min_t(int, num_online_cpus(),
			   limit - dev->caps.first_eq - CX3_FIRST_COMPLETION_EQ - 1);
	unsigned int count;
	int err;

	if (wanted < 1)
		return -ENOSPC;
	err = dev->bus.ops->alloc_vectors(dev, 1 + wanted);
	if (err < 0)
		return err;
	dev->vectors = err;

	count = CX3_FIRST_COMPLETION_EQ + max(dev->vectors - 1, 1U);
	dev->spare_eqn = dev->caps.first_eq + count;
	dev->eq_array = kcalloc(count, sizeof(*dev->eq_array), GFP_KERNEL);
	if (!dev->eq_array) {
		err = -ENOMEM;
		goto destroy;
	}
	for (dev->eq_count = 0; dev->eq_count < count; dev->eq_count++) {
		err = eq_create(dev, dev->eq_count, next_eq_size(dev, count));
		if (err)
			goto destroy;
	}
	dev->async_size = cx3_async_eq(dev)->ring.slots.size;
	return 0;

destroy:
	cx3_eqs_destroy(dev);
	return err;
}

/**
 * cx3_eqs_destroy() - undo cx3_eqs_create()
 * @dev: the card
 *
 * Context: Process context. May sleep.
 */
void cx3_eqs_destroy(struct cx3_dev *dev)
{
	while (dev->eq_count)
		eq_destroy(dev, &dev->eq_array[--dev->eq_count]);
	kfree(dev->eq_array);
	dev->vectors = 0;
	dev->bus.ops->free_vectors(dev);
}

/**
 * cx3_eqs_rewind() - keep the interrupts from the EQs, and drop the events in them
 * @dev: a halted card
 *
 * Context: The task that restores the card.
 */
void cx3_eqs_rewind(struct cx3_dev *dev)
{
	unsigned int i;

	guard(rwsem_write)(&dev->eq_sem);
	for (i = 0; i < dev->eq_count; i++) {
		struct cx3_eq *eq = &dev->eq_array[i];

		/* Under INTx, another device can have the handler run at any time. */
		WRITE_ONCE(eq->frozen, true);
		dev->bus.ops->sync_irq(dev, eq->vector);
		WRITE_ONCE(eq->ring.consumer, 0);
		eq->last_waiting = NULL;
	}
}

/**
 * cx3_eqs_restore() - hand the EQs to firmware again, as new ones
 * @dev: a card that has been through cx3_eqs_rewind()
 *
 * Context: The task that restores the card.
 * Return: 0, or a negative errno.
 */
int cx3_eqs_restore(struct cx3_dev *dev)
{
	unsigned int i;

	dev->bus.ops->restore_vectors(dev);
	for (i = 0; i < dev->eq_count; i++) {
		struct cx3_eq *eq = &dev->eq_array[i];
		int err = hand_over_ring(eq, &eq->ring);

		if (err)
			return err;
		cx3_eq_thaw(eq);
	}
	return 0;
}

/**
 * cx3_eq_thaw() - give a frozen EQ back to its interrupt
 * @eq: the EQ
 *
 * An interrupt that came while the EQ was frozen was ignored. Arming repeats it.
 *
 * Context: Any context.
 */
void cx3_eq_thaw(struct cx3_eq *eq)
{
	/* Pairs with the acquire in eq_is_frozen(). */
	smp_store_release(&eq->frozen, false);
	guard(spinlock_irqsave)(&eq->dev->doorbell_lock);
	if (!cx3_has_failed(eq->dev))
		cx3_eq_arm(&eq->ring, READ_ONCE(eq->ring.consumer));
}

static bool take_vacancy(struct cx3_eq *eq, int kept)
{
	int vacancies = atomic_read(&eq->vacancies);

	while (vacancies > kept)
		if (atomic_try_cmpxchg(&eq->vacancies, &vacancies, vacancies - 1))
			return true;
	return false;
}

/**
 * cx3_eq_admit() - find a new CQ an EQ that has room for its event
 * @dev: the card
 * @share: a process cannot take the last few places of any EQ
 * @comp_vector: the completion vector that the CQ asks for
 * @exact: fail if that vector's EQ is full, rather than try the others
 *
 * Context: Any context.
 * Return: the EQ with a reference, or NULL.
 */
struct cx3_eq *cx3_eq_admit(struct cx3_dev *dev, enum cx3_share share,
			    unsigned int comp_vector, bool exact)
{
	unsigned int count = cx3_completion_eqs(dev), i;

	for (i = 0; i < (exact ? 1 : count); i++) {
		struct cx3_eq *eq =
			&dev->eq_array[CX3_FIRST_COMPLETION_EQ + (comp_vector + i) % count];

		if (take_vacancy(eq, share == CX3_FOR_PROCESS ? CX3_KEPT_VACANCIES : 0))
			return cx3_eq_get(dev, eq->object.number);
	}
	return NULL;
}

/**
 * cx3_eq_leave() - undo cx3_eq_admit()
 * @eq: the EQ
 *
 * Context: Any context.
 */
void cx3_eq_leave(struct cx3_eq *eq)
{
	atomic_inc(&eq->vacancies);
	cx3_eq_put(eq);
}

/**
 * cx3_async_size() - work out what size the asynchronous EQ should have
 * @dev: the card
 *
 * Room for the events of every possible queue would take 64 MiB, so the size
 * follows the queues that exist.
 *
 * Context: Any context.
 * Return: the number of slots.
 */
u32 cx3_async_size(const struct cx3_dev *dev)
{
	u32 needed = atomic_read(&dev->async_demand) + CX3_ASYNC_EQ_SPARE + CX3_EQ_SLACK;
	u32 size = READ_ONCE(dev->async_size);

	if (needed > size)
		size = roundup_pow_of_two(needed);
	else if (needed <= size / 4)
		size = roundup_pow_of_two(2 * needed);
	return min_t(u32, max_t(u32, size, CX3_MIN_ASYNC_EQ_SIZE), dev->caps.eqes);
}

/**
 * cx3_async_reserve() - make room in the asynchronous EQ for a new queue
 * @dev: the card
 * @share: a process waits until the EQ has grown, but the kernel does not
 * @events: how many the queue can have pending
 *
 * Context: Process context. May sleep.
 * Return: 0, or why the EQ cannot grow.
 */
int cx3_async_reserve(struct cx3_dev *dev, enum cx3_share share,
		      unsigned int events)
{
	atomic_add(events, &dev->async_demand);
	while (cx3_async_size(dev) > READ_ONCE(dev->async_size)) {
		int err;

		cx3_request_upkeep(dev);
		if (share == CX3_FOR_KERNEL)
			break;
		cx3_gated_flush(&dev->upkeep_work);
		err = cx3_is_down(dev) ? -EIO : READ_ONCE(dev->async_error);
		if (err) {
			cx3_async_release(dev, events);
			return err;
		}
	}
	return 0;
}

/**
 * cx3_async_release() - undo cx3_async_reserve()
 * @dev: the card
 * @events: as reserved
 *
 * Context: Any context.
 */
void cx3_async_release(struct cx3_dev *dev, unsigned int events)
{
	atomic_sub(events, &dev->async_demand);
	if (cx3_async_size(dev) < READ_ONCE(dev->async_size))
		cx3_request_upkeep(dev);
}

/*
 * Whether the entries that the EQ had at consumer counter @start are handled. A
 * busy EQ may never be seen empty, but a whole lap of the ring proves the same.
 */
static bool eq_has_caught_up(const struct cx3_eq *eq, u32 start)
{
	/* Pairs with the release in eq_poll(). */
	u32 consumer = smp_load_acquire(&eq->ring.consumer);

	if (cx3_has_failed(eq->dev) || consumer - start >= eq->ring.slots.size)
		return true;
	if (cx3_eq_entry(eq, consumer))
		return false;
	/*
	 * The slot also looks empty once the card has reused it. That follows
	 * the doorbell in eq_poll(), and so the new counter.
	 */
	dma_rmb();
	return READ_ONCE(eq->ring.consumer) == consumer;
}

/**
 * cx3_eq_drain_locked() - the same as cx3_eq_drain(), for a holder of eq_sem
 * @eq: the EQ
 *
 * Context: Process context. May sleep.
 */
void cx3_eq_drain_locked(struct cx3_eq *eq)
{
	u32 start = READ_ONCE(eq->ring.consumer);
	struct cx3_dev *dev = eq->dev;
	bool done;

	lockdep_assert_held(&dev->eq_sem);
	if (read_poll_timeout(eq_has_caught_up, done, done, CX3_DRAIN_POLL_US,
			      jiffies_to_usecs(dev->cmd.timeout), false, eq,
			      start))
		cx3_fail(dev, "an interrupt was lost");
}

/**
 * cx3_eq_drain() - wait until all events that are in an EQ now have been handled
 * @eq: the EQ
 *
 * If that takes as long as a command may, the card is halted.
 *
 * Context: Process context. Takes eq_sem, and sleeps.
 */
void cx3_eq_drain(struct cx3_eq *eq)
{
	guard(rwsem_read)(&eq->dev->eq_sem);
	cx3_eq_drain_locked(eq);
}

/**
 * cx3_eq_sync() - cx3_eq_drain(), and wait for the interrupt even if the card fails
 * @eq: the EQ
 *
 * Context: Process context. Takes eq_sem, and sleeps.
 */
void cx3_eq_sync(struct cx3_eq *eq)
{
	cx3_eq_drain(eq);
	eq->dev->bus.ops->sync_irq(eq->dev, eq->vector);
}
