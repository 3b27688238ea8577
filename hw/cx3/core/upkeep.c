// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Giving an EQ a new ring: because the asynchronous one has the wrong size, or
 * because it has overrun, after which the card never writes to it again.
 *
 * The card cannot resize or revive an EQ. So the new ring is another EQ to it,
 * under the spare EQN, and the event types or the CQs are moved over. The
 * interrupt turns to the new ring only when it has emptied the old one, which
 * keeps the events in order.
 */
#include <linux/sched/mm.h>

#include "core/cmd_forms.h"
#include "core/cq.h"
#include "core/event.h"
#include "core/health.h"
#include "core/restore.h"
#include "core/upkeep.h"

/* While eq_sem is held exclusively, no CQ enters or leaves firmware. */
static int move_cqs(struct cx3_eq *eq, u32 eqn)
{
	struct cx3_cq *cq;
	u32 index = 0;
	int err = 0;

	lockdep_assert_held_write(&eq->dev->eq_sem);
	while (!err && (cq = cx3_cq_get_next(eq->dev, &index))) {
		if (cq->eq == eq && cx3_in_firmware(eq->dev, &cq->object))
			err = cx3_cq_change_eq(cq, eqn);
		cx3_cq_put(cq);
		cond_resched();
	}
	return err;
}

/*
 * Puts @ring in the place of the EQ's ring. On return the EQ is frozen, and
 * @ring is the old one.
 */
static void switch_rings(struct cx3_eq *eq, struct cx3_eq_ring *ring)
{
	struct cx3_dev *dev = eq->dev;
	int err;

	guard(rwsem_write)(&dev->eq_sem);
	err = eq == cx3_async_eq(dev) ? cx3_map_async_events(dev, ring->eqn) :
					move_cqs(eq, ring->eqn);
	if (err)
		cx3_fail(dev, "firmware would not move events to another EQ");
	cx3_eq_drain_locked(eq);

	WRITE_ONCE(eq->frozen, true);
	dev->bus.ops->sync_irq(dev, eq->vector);
	scoped_guard(spinlock_irqsave, &dev->doorbell_lock)
		swap(eq->ring, *ring);
	if (eq != cx3_async_eq(dev))
		cx3_find_lost_completions(eq);
}

/* The overrun event is not known to name its EQ, so each EQ has to be asked. */
static int query_overrun(struct cx3_dev *dev, const struct cx3_eq_ring *ring,
			 bool *overrun)
{
	struct cx3_eq_context context = {};
	int err = cx3_cmd_read(dev, CX3_CMD_QUERY_EQ, ring->eqn, &context,
			       sizeof(context));

	*overrun = be32_get_bits(context.flags, CX3_EQC_STATUS);
	return err;
}

/*
 * The old ring is checked for an overrun only at the end, since even one that
 * is merely being resized can overrun at the last moment.
 */
static int replace_ring(struct cx3_eq *eq, u32 size)
{
	bool is_async = eq == cx3_async_eq(eq->dev), overrun;
	struct cx3_dev *dev = eq->dev;
	struct cx3_eq_ring ring;
	int err;

	err = cx3_eq_ring_create(eq, &ring, dev->spare_eqn, size);
	if (err)
		return err;
	switch_rings(eq, &ring);
	if (!is_async)
		cx3_replay_completions(dev);
	cx3_eq_thaw(eq);

	err = query_overrun(dev, &ring, &overrun);
	cx3_eq_ring_destroy(dev, &ring);
	dev->spare_eqn = ring.eqn;
	if (overrun)
		dev_warn_ratelimited(dev->bus.device,
				     "%s EQ %u has overrun, and was replaced\n",
				     is_async ? "asynchronous" : "completion",
				     ring.eqn);
	/* A replay repeats no event of a queue, so a needless one is harmless. */
	if (is_async && (overrun || err))
		cx3_replay_events(dev);
	return 0;
}

static int repair_if_overrun(struct cx3_eq *eq)
{
	bool overrun;
	int err = query_overrun(eq->dev, &eq->ring, &overrun);

	return overrun ? replace_ring(eq, eq->ring.slots.size) : err;
}

/* What cannot be repaired now is left for the next health check to ask for. */
static void repair_overruns(struct cx3_dev *dev)
{
	unsigned int i;

	if (!xchg(&dev->eq_overrun, false))
		return;
	for (i = CX3_ASYNC_EQ; i < dev->eq_count; i++)
		if (repair_if_overrun(&dev->eq_array[i]))
			WRITE_ONCE(dev->eq_overrun, true);
}

static int resize_async_eq(struct cx3_dev *dev)
{
	u32 size = cx3_async_size(dev);
	int err;

	if (size == dev->async_size)
		return 0;
	err = replace_ring(cx3_async_eq(dev), size);
	if (!err)
		WRITE_ONCE(dev->async_size, size);
	return err;
}

static void flush_frontends(struct cx3_dev *dev, bool for_good)
{
	struct cx3_frontend *frontend;

	cx3_for_each_frontend(frontend, dev)
		frontend->ops->flush(frontend, for_good);
}

/**
 * cx3_upkeep_work() - tend the EQs of a running card, or flush a lost one
 * @work: the work item
 *
 * A replay and a flush both call completion handlers. As parts of one work item
 * they cannot call the same handler twice at once.
 *
 * Context: The card's workqueue.
 */
void cx3_upkeep_work(struct work_struct *work)
{
	struct cx3_dev *dev = cx3_from_gated_work(work, struct cx3_dev, upkeep_work);

	if (!cx3_has_failed(dev) && READ_ONCE(dev->interrupts_on)) {
		/* The disks that would free memory may be waiting for this. */
		unsigned int flags = memalloc_noio_save();

		repair_overruns(dev);
		WRITE_ONCE(dev->async_error, resize_async_eq(dev));
		memalloc_noio_restore(flags);
	}
	if (cx3_has_failed(dev)) {
		/* A post can ask for the flush while the card is still being stopped. */
		cx3_halt(dev);
		if (!cx3_is_recovering(dev))
			flush_frontends(dev, true);
	} else if (xchg(&dev->flush_wanted, false)) {
		flush_frontends(dev, false);
	}
}

/**
 * cx3_upkeep_start() - let the upkeep work run, now that the tables exist
 * @dev: the card
 *
 * Context: Process context. May sleep.
 * Return: 0.
 */
int cx3_upkeep_start(struct cx3_dev *dev)
{
	cx3_gated_open(&dev->upkeep_work);
	return 0;
}

/**
 * cx3_upkeep_stop() - undo cx3_upkeep_start(), and wait for the work
 * @dev: the card
 *
 * Context: Process context. May sleep.
 */
void cx3_upkeep_stop(struct cx3_dev *dev)
{
	cx3_gated_close(&dev->upkeep_work);
}
