/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. */
#ifndef CX3_VERBS_QP_H
#define CX3_VERBS_QP_H

#include "core/qp.h"
#include "core/wqe.h"
#include "verbs/cq.h"
#include "verbs/srq.h"

/* Room for an LSO segment: its first dword, and the headers to repeat. */
#define CX3_LSO_SEGMENT_SIZE	128

/**
 * struct cx3_ib_wq - a send queue or a receive queue
 * @lock: serialises posting; guards @head and @capacity
 * @head: how many WQEs have been posted
 * @tail: how many have been retired; written under the lock of @cq
 * @capacity: @max_wr while the queue is open, and 0 while it is closed or @held
 * @max_sge: the entries of a WQE
 * @ring: the WQEs; of size 0 if the QP has no such queue
 * @wr_ids: by slot
 * @max_wr: how many WQEs may be outstanding
 * @qp: the QP
 * @cq: where it completes
 * @cq_link: in that CQ's list, while the queue is open
 * @held: a restore keeps sends from the ring; under @lock
 * @owed: how many of the oldest requests the card has lost in a reset. Polls make
 *	up their completions, under the lock of @cq.
 * @owed_status: that of the next such completion
 */
struct cx3_ib_wq {
	spinlock_t lock;	/* CX3_RANK_QUEUE */
	u32 head;
	u32 tail;
	u32 capacity;
	u32 max_sge;
	struct cx3_ring ring;
	u64 *wr_ids;
	u32 max_wr;
	struct cx3_ib_qp *qp;
	struct cx3_ib_cq *cq;
	struct list_head cq_link;
	bool held;
	u32 owed;
	enum ib_wc_status owed_status;
};

/**
 * struct cx3_roce_source - what a QP holds of its RoCE port's tables
 * @port: the port, or NULL if the QP holds nothing
 * @mac: the source address, or 0 for QP1, which has it in its frames
 * @vlan: the ID, if @vlan_index is set
 * @mac_index: of @mac
 * @vlan_index: of @vlan, or 0 for no tag
 * @own_counter_set: or 0 if it shares the port's
 * @udp_port: the source port under version 2, and 0 under version 1
 */
struct cx3_roce_source {
	struct cx3_port *port;
	u64 mac;
	u16 vlan;
	u8 mac_index;
	u8 vlan_index;
	u8 own_counter_set;
	u16 udp_port;
};

/**
 * struct cx3_ib_qp - a queue pair
 * @ibqp: ib_core's part
 * @sq: the send queue
 * @rq: the receive queue
 * @signal_all: the flags that every send WQE has
 * @headroom: how many slots of @sq stay unposted, for the card's prefetch
 * @needs_stamps: a WQE has run past its first chunk; under the lock of @sq
 * @is_roce: @port runs RoCE
 * @send_psn: the next PSN of QP0 or QP1; under the lock of @sq
 * @hw: the hardware half, whose mutex guards the members down to @qkey
 * @state: as it was last set or seen
 * @dying: it stays in RESET, whatever a handler that is still running asks
 * @port: as given for INIT, since the card takes it only at RTR
 * @max_dest_rd_atomic: as given, since the card knows only its logarithm
 * @access: the remote access that the consumer allows
 * @pkey_index: for the headers of QP0, and for a restore
 * @source: of a RoCE QP, from RTR until it is reset
 * @qkey: for the headers of QP0 and QP1, and for a restore
 * @twin: sends for a QP1 under RoCE v2, since a QP has one kind of ICRC
 * @groups_mutex: guards @groups
 * @groups: the multicast groups that it is attached to
 * @create_flags: as given at creation
 * @uar: the UAR whose doorbell may ring the send queue
 * @pdn: the protection domain
 * @xrcdn: the domain of an XRC target
 * @is_user: a process owns the rings
 * @never_sends: a work queue or an RSS QP, whose SQ is one idle slot
 * @range: where its number is from, if not just any would do
 * @rss: if it is an RSS QP
 * @pins: the memory of those rings
 * @owned: in its owner's list
 */
struct cx3_ib_qp {
	struct ib_qp ibqp;
	struct cx3_ib_wq sq;
	struct cx3_ib_wq rq;
	__be32 signal_all;
	u32 headroom;
	bool needs_stamps;
	bool is_roce;
	u32 send_psn;

	struct cx3_qp hw;
	enum ib_qp_state state;
	bool dying;
	u8 port;
	u8 max_dest_rd_atomic;
	int access;
	u16 pkey_index;
	struct cx3_roce_source source;
	u32 qkey;
	struct cx3_ib_qp *twin;

	struct mutex groups_mutex;	/* CX3_RANK_GROUPS */
	struct list_head groups;

	u32 create_flags;
	u32 uar;
	u32 pdn;
	u32 xrcdn;
	bool is_user;
	bool never_sends;
	struct cx3_qp_range *range;
	struct cx3_ib_rss *rss;
	struct cx3_pins pins;
	struct cx3_owned owned;
};

static inline struct cx3_ib_qp *to_cx3_ib_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct cx3_ib_qp, ibqp);
}

/*
 * Raises "last WQE reached" in a failed card's place. As from the card, it
 * comes only once, and only for a QP that could receive. IPoIB counts on both.
 */
static inline void cx3_ib_qp_raise_owed(struct cx3_ib_qp *qp)
{
	if (READ_ONCE(qp->state) >= IB_QPS_RTR)
		cx3_object_raise_awaited(&qp->hw.object, CX3_QP_LAST_WQE,
					 qp->hw.dev->wq);
}

/*
 * Whether the kernel posts to the QP and polls for it. An XRC target is neither
 * the kernel's in this sense nor a process's, since nobody posts to it.
 */
static inline bool cx3_ib_qp_is_kernel(const struct cx3_ib_qp *qp)
{
	return !qp->is_user && qp->hw.service != CX3_SERVICE_XRC;
}

/* The special QPNs have no room for a twin, so it has an ordinary one. */
static inline bool cx3_ib_qp_is_twin(const struct cx3_ib_qp *qp)
{
	return qp->hw.kind == CX3_QP_GSI && qp->hw.owns_qpn;
}

/* The card has failed, or has been reset since it got this QP of a process. */
static inline bool cx3_ib_qp_is_lost(const struct cx3_ib_qp *qp)
{
	return cx3_has_failed(qp->hw.dev) ||
	       (qp->hw.owner_epoch != CX3_ANY_EPOCH &&
		qp->hw.owner_epoch != cx3_epoch(qp->hw.dev));
}

/* An XRC target's rings are kernel memory, but only processes create one. */
static inline enum cx3_share cx3_ib_qp_share(const struct cx3_ib_qp *qp)
{
	return cx3_ib_qp_is_kernel(qp) ? CX3_FOR_KERNEL : CX3_FOR_PROCESS;
}

static inline u32 cx3_max_qp_wr(const struct cx3_dev *dev)
{
	return dev->caps.qp_wqes - cx3_headroom(ilog2(CX3_CHUNK_SIZE));
}

static inline u32 cx3_max_sge(const struct cx3_dev *dev)
{
	return min(dev->caps.send_sges, dev->caps.recv_sges);
}

/* Chip revision A0 gets large send offload (LSO) wrong. */
static inline bool cx3_can_lso(const struct cx3_ib_dev *ib)
{
	return ib->dev->caps.log_lso_size && ib->revision != 0xa0 &&
	       ib->dev->caps.flags & CX3_CAP_LONG_LSO_HEADERS;
}

/* The errno with which the queue refuses WQE number @head, or 0 if it has room. */
static __always_inline int cx3_wq_refusal(const struct cx3_ib_wq *queue, u32 head, int num_sge)
{
	/* Pairs with the release in cx3_wq_retire(), which has finished with the slot. */
	if (unlikely(head - smp_load_acquire(&queue->tail) >= queue->capacity))
		return queue->capacity ? -ENOMEM : -EINVAL;
	return unlikely((u32)num_sge > queue->max_sge) ? -EINVAL : 0;
}

/* Retires the WQE @skipped places after the oldest, and those before it. */
static __always_inline bool cx3_wq_retire(struct cx3_ib_wq *queue, u32 skipped,
					  u64 *wr_id)
{
	u32 tail = queue->tail;

	/* Pairs with the release in posting. */
	if (unlikely(skipped >= smp_load_acquire(&queue->head) - tail))
		return false;
	tail += skipped;
	*wr_id = queue->wr_ids[cx3_ring_index(&queue->ring, tail)];
	/* Pairs with the acquire in cx3_wq_refusal(). */
	smp_store_release(&queue->tail, tail + 1);
	return true;
}

static __always_inline void cx3_write_buffer(struct cx3_data_seg *data,
					     const struct ib_sge *sge)
{
	data->lkey = cpu_to_be32(sge->lkey);
	data->address = cpu_to_be64(sge->addr);
}

/* qp.c */
struct cx3_ib_qp *cx3_ib_qp_of(struct cx3_qp *hw);
int cx3_ib_qp_create_receiver(struct cx3_ib_qp *qp, const struct ib_qp_init_attr *init,
			      struct cx3_ib_ucontext *ucontext,
			      const struct mlx4_ib_create_wq *request);
int cx3_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

extern const struct ib_device_ops cx3_qp_ops;

/* qp_range.c */
int cx3_ib_qp_alloc_raw(struct cx3_ib_qp *qp, struct cx3_ib_ucontext *ucontext);
int cx3_ib_qp_alloc_next(struct cx3_ib_qp *qp, struct cx3_ib_ucontext *ucontext, u32 log_count);
void cx3_ib_qp_leave_range(struct cx3_ib_qp *qp);

/* qp_rings.c */
int cx3_ib_qp_size_rings(struct cx3_ib_qp *qp, const struct ib_qp_cap *cap,
			 const struct mlx4_ib_create_qp *request);
int cx3_ib_qp_get_memory(struct cx3_ib_qp *qp, struct cx3_ib_ucontext *ucontext,
			 const struct mlx4_ib_create_qp *request);
void cx3_ib_qp_clear_rings(struct cx3_ib_qp *qp);

/* qp_cq.c */
void cx3_ib_qp_lend_to_cqs(struct cx3_ib_qp *qp);
void cx3_ib_qp_stop_posting(struct cx3_ib_qp *qp);
void cx3_ib_qp_recall_from_cqs(struct cx3_ib_qp *qp);
void cx3_ib_qp_sync_cqs(struct cx3_ib_qp *qp);

/* qp_modify.c */
void cx3_ib_qp_reset(struct cx3_ib_qp *qp);
int cx3_ib_qp_step(struct cx3_ib_qp *qp, enum ib_qp_state from,
		   const struct ib_qp_attr *attr, int mask);
int cx3_ib_qp_change(struct cx3_ib_qp *qp, const struct ib_qp_attr *attr, int mask);
int cx3_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata);

/* qp_query.c */
void cx3_ib_qp_report_cap(const struct cx3_ib_qp *qp, struct ib_qp_cap *cap);
int cx3_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init);

static inline u32 cx3_schedule_port(u8 schedule)
{
	return schedule & CX3_SCHEDULE_PORT_2 ? 2 : 1;
}

/* link_ib.c */
int cx3_ib_link_up(struct cx3_ib_qp *qp);
void cx3_ib_link_down(struct cx3_ib_qp *qp);

/* path_roce.c */
int cx3_roce_source_get(struct cx3_ib_qp *qp, u32 port, const struct ib_qp_attr *attr, int mask,
			struct cx3_roce_source *source);
void cx3_roce_source_put(struct cx3_roce_source *source);
void cx3_roce_describe_path(const struct cx3_ib_qp *qp, const struct cx3_roce_source *source,
			    const u8 *dmac, struct cx3_qp_path *path);

/* mcast.c */
void cx3_ib_mcast_detach_all(struct cx3_ib_qp *qp);
int cx3_ib_mcast_restore(struct cx3_ib_qp *qp);

extern const struct ib_device_ops cx3_mcast_ops;

/* rewind.c */
void cx3_ib_qp_rewind(struct cx3_ib_qp *qp);
int cx3_ib_hold_sends(struct cx3_ib_qp *qp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);
void cx3_ib_qp_resume(struct cx3_ib_qp *qp);

/* send.c, recv.c and poll.c */
int cx3_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);
int cx3_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr);
int cx3_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);
int cx3_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);

#endif
