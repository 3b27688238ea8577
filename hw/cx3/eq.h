/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Event queues. */
#ifndef CX3_DRIVER_EQ_H
#define CX3_DRIVER_EQ_H

#include "mtt.h"

/* The pages below the first queue doorbell have room for this many. */
#define CX3_MAX_EQ_NUMBER	(CX3_FIRST_QUEUE_UAR * CX3_EQS_PER_UAR)

/* How many entries an interrupt handles before it tells the card. */
#define CX3_EQ_BUDGET		128

/**
 * struct cx3_eq - an event queue
 * @dev: the device
 * @ring: its entries
 * @consumer: advanced by the interrupt alone
 * @doorbell: in a UAR page
 * @vector: its interrupt
 * @vacancies: how many more CQs it can take without the risk of an overrun
 * @last_waiting: the entry that the last health check found unhandled, if any
 * @object: referenced by each of those CQs
 * @buffer: the memory of @ring
 */
struct cx3_eq {
	struct cx3_dev *dev;
	struct cx3_ring ring;
	u32 consumer;
	void __iomem *doorbell;
	unsigned int vector;
	atomic_t vacancies;
	const struct cx3_eqe *last_waiting;
	struct cx3_object object;
	struct cx3_buffer buffer;
};

int cx3_eqs_create(struct cx3_dev *dev);
void cx3_eqs_destroy(struct cx3_dev *dev);
struct cx3_eq *cx3_eq_admit(struct cx3_dev *dev, unsigned int comp_vector);
void cx3_eq_leave(struct cx3_eq *eq);
void cx3_eq_drain(struct cx3_eq *eq);

static inline struct cx3_eq *cx3_eq_get(struct cx3_dev *dev, u32 number)
{
	struct cx3_object *object = cx3_table_get(&dev->eqs, number);

	return object ? container_of(object, struct cx3_eq, object) : NULL;
}

static inline void cx3_eq_put(struct cx3_eq *eq)
{
	cx3_object_put(&eq->object);
}

/* Entry number @n, if the card has written it. */
static inline const struct cx3_eqe *cx3_eq_entry(const struct cx3_eq *eq, u32 n)
{
	const struct cx3_eqe *eqe = cx3_ring_slot(&eq->ring, n);

	if (!!(READ_ONCE(eqe->owner) & CX3_EQE_OWNER) !=
	    cx3_ring_lap(&eq->ring, n))
		return NULL;
	/* Pairs with the card, which writes the owner bit last. */
	dma_rmb();
	return eqe;
}

static inline void cx3_eq_arm(const struct cx3_eq *eq, u32 consumer)
{
	cx3_write_be32(cpu_to_be32(CX3_EQ_DOORBELL_ARM |
				   (consumer & CX3_24_BITS)),
		       eq->doorbell);
}

/* event.c */
int cx3_interrupts_start(struct cx3_dev *dev);
void cx3_interrupts_stop(struct cx3_dev *dev);

#endif
