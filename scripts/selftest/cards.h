/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The guest's two cards, and the making of their queues. With LOOPBACK_DEVICE
 * and LOOPBACK_PORT in the environment, that one port plays both.
 */
#ifndef CARDS_H
#define CARDS_H

#include <fcntl.h>
#include <infiniband/verbs.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define PORT		atoi(getenv("LOOPBACK_PORT") ?: "1")
#define QUEUE_DEPTH	64
#define RNR_FOREVER	7
#define PATTERNS	251
#define SLOTS		2048
#define MULTICAST_LID	0xc123

/* No page is registered twice, since the kernel's DMA checks would warn. */
struct __attribute__((aligned(4096))) card_memory {
	uint64_t patterns[PATTERNS];
	uint64_t slots[SLOTS];
};

struct card {
	struct card_memory memory;
	atomic_int slots_used;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint16_t lid;
	enum ibv_mtu mtu;
	struct ibv_ah_attr address;
};

static struct card near, far;
static bool in_loopback;
static const union ibv_gid group_gid = { .raw = { 0xff, 0x12, [15] = 1 } };

static inline struct card *card_of(const struct ibv_context *context)
{
	return context == near.context ? &near : &far;
}

static inline void never_block(int fd)
{
	require(!fcntl(fd, F_SETFL, O_NONBLOCK));
}

static inline bool readable(int fd, int seconds)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, seconds * 1000) == 1;
}

/* A RoCE port's first GID is made from its MAC address, so no neighbour has to answer. */
static inline struct ibv_ah_attr address_of(struct ibv_context *context,
					    const struct ibv_port_attr *port)
{
	struct ibv_ah_attr address = { .dlid = port->lid, .port_num = PORT };

	if (port->link_layer == IBV_LINK_LAYER_ETHERNET) {
		address.is_global = 1;
		address.grh.hop_limit = 1;
		require(!ibv_query_gid(context, PORT, 0, &address.grh.dgid));
	}
	return address;
}

static inline struct ibv_ah_attr at_level(const struct card *card, uint8_t sl)
{
	struct ibv_ah_attr address = card->address;

	address.sl = sl;
	return address;
}

static inline struct ibv_ah *create_ah(struct ibv_ah_attr *path)
{
	struct ibv_ah *ah = ibv_create_ah(near.pd, path);

	require(ah);
	return ah;
}

/*
 * On RoCE, libibverbs reaches a group only from an IPv6 address of the port's interface,
 * which the first GID need not be. Returns NULL if the interface has none.
 */
static inline struct ibv_ah *create_group_ah(void)
{
	struct ibv_ah_attr path = {
		.grh.dgid = group_gid, .dlid = MULTICAST_LID, .is_global = 1, .port_num = PORT,
	};
	struct ibv_ah *ah = NULL;
	struct ibv_port_attr port;
	union ibv_gid source;

	require(!ibv_query_port(near.context, PORT, &port));
	if (port.link_layer != IBV_LINK_LAYER_ETHERNET)
		return create_ah(&path);
	for (int i = 0; i < port.gid_tbl_len && !ah; i++) {
		require(!ibv_query_gid(near.context, PORT, i, &source));
		path.grh.sgid_index = i;
		/* An empty entry has no prefix, and neither has an IPv4 address. */
		if (source.global.subnet_prefix)
			ah = ibv_create_ah(near.pd, &path);
	}
	return ah;
}

static inline void open_card(struct card *card, struct ibv_device *device)
{
	struct ibv_port_attr port;

	card->context = ibv_open_device(device);
	require(card->context);
	never_block(card->context->async_fd);
	require(!ibv_query_port(card->context, PORT, &port));
	card->lid = port.lid;
	card->mtu = port.active_mtu;
	card->address = address_of(card->context, &port);
	card->pd = ibv_alloc_pd(card->context);
	require(card->pd);
	for (int i = 0; i < PATTERNS; i++)
		card->memory.patterns[i] = 0x0101010101010101ull * (i + 1);
	card->mr = ibv_reg_mr(card->pd, &card->memory, sizeof(card->memory),
			      IBV_ACCESS_LOCAL_WRITE);
	require(card->mr);
}

static inline void open_cards(void)
{
	const char *loopback = getenv("LOOPBACK_DEVICE");
	struct ibv_device **devices = ibv_get_device_list(NULL), **first = devices;

	require(devices);
	in_loopback = loopback;
	while (loopback && *first && strcmp(ibv_get_device_name(*first), loopback))
		first++;
	require(first[0] && first[!loopback]);
	open_card(&near, first[0]);
	open_card(&far, first[!loopback]);
	ibv_free_device_list(devices);
}

/* mlx4 crashes if a destroyed CQ's event meets the next CQ with that number half built. */
static inline bool survives_stale_events(const struct card *card)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/device/driver/module/drivers/pci:mlx4_core",
		 card->context->device->ibdev_path);
	return access(path, F_OK);
}

static inline struct ibv_comp_channel *create_channel(struct card *card)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(card->context);

	require(channel);
	never_block(channel->fd);
	return channel;
}

static inline struct ibv_cq *create_cq(struct card *card, int entries,
				       struct ibv_comp_channel *channel)
{
	static atomic_uint created;
	struct ibv_cq *cq = ibv_create_cq(card->context, entries, NULL, channel,
					  created++ % card->context->num_comp_vectors);

	require(cq);
	return cq;
}

/* @entries is one less than a power of two, so that the CQ gets just that. */
static inline void resize_cq(struct ibv_cq *cq, int entries)
{
	require_equal(ibv_resize_cq(cq, entries), 0);
	require_equal(cq->cqe, entries);
}

static inline struct ibv_srq *create_srq(struct card *card)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = QUEUE_DEPTH, .max_sge = 1 } };
	struct ibv_srq *srq = ibv_create_srq(card->pd, &init);

	require(srq);
	return srq;
}

static inline struct ibv_qp *create_qp_of_type(enum ibv_qp_type type, struct ibv_cq *send_cq,
					       struct ibv_cq *receive_cq, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr init = {
		.qp_type = type,
		.send_cq = send_cq,
		.recv_cq = receive_cq,
		.srq = srq,
		.cap = { .max_send_wr = QUEUE_DEPTH, .max_send_sge = 1,
			 .max_recv_wr = QUEUE_DEPTH, .max_recv_sge = 1,
			 .max_inline_data = sizeof(uint64_t) },
		.sq_sig_all = 1,
	};
	struct ibv_qp *qp = ibv_create_qp(card_of(send_cq->context)->pd, &init);

	require(qp);
	return qp;
}

static inline struct ibv_qp *create_qp(struct ibv_cq *send_cq, struct ibv_cq *receive_cq,
				       struct ibv_srq *srq)
{
	return create_qp_of_type(IBV_QPT_RC, send_cq, receive_cq, srq);
}

static inline void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, int rnr_retries)
{
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.ah_attr = card_of(peer->context)->address,
		.min_rnr_timer = 14,	/* 1.28 ms */
		.rnr_retry = rnr_retries,
		.timeout = 20,		/* 4.3 s */
		.retry_cnt = 7,
	};

	attr.qp_state = IBV_QPS_INIT;
	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
			       IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			       IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			       IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
			       IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static inline void connect_pair(struct ibv_qp *one, struct ibv_qp *other, int rnr_retries)
{
	connect_qp(one, other, rnr_retries);
	connect_qp(other, one, rnr_retries);
}

static inline void move_to_error(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}

#endif
