/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Event queues. */
#ifndef CX3_CORE_EQ_H
#define CX3_CORE_EQ_H

#include "core/mtt.h"

/* The UARs below CX3_FIRST_QUEUE_UAR have doorbells for this many EQs. */
#define CX3_MAX_EQ_NUMBER	(CX3_FIRST_QUEUE_UAR * CX3_EQS_PER_UAR)

/* How many entries an interrupt handles before it tells the card. */
#define CX3_EQ_BUDGET		128

/*
 * Commands have an EQ of their own, which nothing can overrun. The driver needs
 * them to repair the others. The first two EQs share vector 0.
 */
enum cx3_eq_index {
	CX3_COMMAND_EQ,
	CX3_ASYNC_EQ,
	CX3_FIRST_COMPLETION_EQ,
};

/**
 * struct cx3_eq_ring - an EQ as the card knows it
 * @slots: its entries
 * @consumer: the consumer counter, which only the interrupt advances
 * @eqn: the card's number for it
 * @doorbell: in a UAR page
 * @buffer: the memory of @slots
 */
struct cx3_eq_ring {
	struct cx3_ring slots;
	u32 consumer;
	u32 eqn;
	void __iomem *doorbell;
	struct cx3_buffer buffer;
};

/**
 * struct cx3_eq - an event queue, which outlives its rings
 * @dev: the card
 * @frozen: the interrupt must leave it alone
 * @ring: exchanged while @frozen, under the device's eq_sem and doorbell_lock
 * @vector: its interrupt
 * @vacancies: how many more CQs it can take without the risk of an overrun
 * @last_waiting: the entry that the last health check found unhandled, if any
 * @object: numbered by its index, and referenced by each of those CQs
 */
struct cx3_eq {
	struct cx3_dev *dev;
	bool frozen;
	struct cx3_eq_ring ring;
	unsigned int vector;
	atomic_t vacancies;
	const struct cx3_eqe *last_waiting;
	struct cx3_object object;
};

int cx3_eq_ring_create(struct cx3_eq *eq, struct cx3_eq_ring *ring, u32 eqn,
		       u32 size);
void cx3_eq_ring_destroy(struct cx3_dev *dev, struct cx3_eq_ring *ring);
int cx3_eqs_create(struct cx3_dev *dev);
void cx3_eqs_destroy(struct cx3_dev *dev);
void cx3_eqs_rewind(struct cx3_dev *dev);
int cx3_eqs_restore(struct cx3_dev *dev);
void cx3_eq_thaw(struct cx3_eq *eq);
struct cx3_eq *cx3_eq_admit(struct cx3_dev *dev, enum cx3_share share,
			    unsigned int comp_vector, bool exact);
void cx3_eq_leave(struct cx3_eq *eq);
u32 cx3_async_size(const struct cx3_dev *dev);
int cx3_async_reserve(struct cx3_dev *dev, enum cx3_share share,
		      unsigned int events);
void cx3_async_release(struct cx3_dev *dev, unsigned int events);
void cx3_eq_drain_locked(struct cx3_eq *eq);
void cx3_eq_drain(struct cx3_eq *eq);
void cx3_eq_sync(struct cx3_eq *eq);

/**
 * cx3_async_eq() - find the EQ that takes asynchronous events
 * @dev: the card
 *
 * Context: Any context.
 * Return: the EQ.
 */
static inline struct cx3_eq *cx3_async_eq(const struct cx3_dev *dev)
{
	return &dev->eq_array[CX3_ASYNC_EQ];
}

/**
 * cx3_completion_eqs() - count the completion vectors
 * @dev: the card
 *
 * Context: Any context.
 * Return: their number, which is at least 1.
 */
static inline unsigned int cx3_completion_eqs(const struct cx3_dev *dev)
{
	return dev->eq_count - CX3_FIRST_COMPLETION_EQ;
}

/**
 * cx3_eq_get() - look an EQ up, and take a reference
 * @dev: the card
 * @index: an &enum cx3_eq_index
 *
 * Context: Any context. Takes the table lock.
 * Return: the EQ, or NULL.
 */
static inline struct cx3_eq *cx3_eq_get(struct cx3_dev *dev, u32 index)
{
	struct cx3_object *object = cx3_table_get(&dev->eqs, index);

	return object ? container_of(object, struct cx3_eq, object) : NULL;
}

/**
 * cx3_eq_put() - drop a reference to an EQ
 * @eq: the EQ
 *
 * Context: Any context.
 */
static inline void cx3_eq_put(struct cx3_eq *eq)
{
	cx3_object_put(&eq->object);
}

/**
 * cx3_eq_entry() - look at an entry
 * @eq: the EQ
 * @n: the entry's number, counted from the ring's creation
 *
 * Context: Any context in which the EQ's ring cannot be exchanged.
 * Return: the entry, or NULL if the card has not written it.
 */
static inline const struct cx3_eqe *cx3_eq_entry(const struct cx3_eq *eq, u32 n)
{
	const struct cx3_eqe *eqe = cx3_ring_slot(&eq->ring.slots, n);

	if (!!(READ_ONCE(eqe->owner) & CX3_EQE_OWNER) !=
	    cx3_ring_lap(&eq->ring.slots, n))
		return NULL;
	/* Pairs with the card, which writes the owner bit last. */
	dma_rmb();
	return eqe;
}

/**
 * cx3_eq_next() - look at the oldest entry that has not been handled
 * @eq: the EQ
 *
 * Context: Any context in which the EQ's ring cannot be exchanged.
 * Return: the entry, or NULL.
 */
static inline const struct cx3_eqe *cx3_eq_next(const struct cx3_eq *eq)
{
	return cx3_eq_entry(eq, READ_ONCE(eq->ring.consumer));
}

/**
 * cx3_eq_arm() - give handled entries back, and ask for the next interrupt
 * @ring: the EQ's ring
 * @consumer: the number of the first entry that has not been handled
 *
 * If that entry is there already, the interrupt comes at once.
 *
 * Context: Any context.
 */
static inline void cx3_eq_arm(const struct cx3_eq_ring *ring, u32 consumer)
{
	cx3_write_be32(cpu_to_be32(CX3_EQ_DOORBELL_ARM |
				   (consumer & CX3_COUNTER_MASK)),
		       ring->doorbell);
}

#endif
