// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Raw-packet QPs, flows and RSS: the first card sends UDP frames, and the second receives. */

#include <errno.h>
#include <infiniband/mlx4dv.h>

#include "cases.h"
#include "remote.h"

#define FRAME_WORDS	8
#define UDP_SOURCE_AT	34
#define UDP_PORT	0x1234
#define QUEUES		4
#define FRAMES		32
#define HASH_UDP	(IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4 | \
			 IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)

static uint8_t frame[FRAME_WORDS * 8] = {
	2, 0, 0, 0, 0, 0x42, 2, 0, 0, 0, 0, 0x41, 8, 0,
	0x45, 0, 0, 50, 0, 0, 0x40, 0, 64, 17, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2,
	0, 0, UDP_PORT >> 8, UDP_PORT & 0xff, 0, 30, 0, 0, 'c', 'x', '3',
};

struct __attribute__((packed, aligned(4))) rule {
	struct ibv_flow_attr attr;
	struct ibv_flow_spec_eth eth;
	struct ibv_flow_spec_ipv4 ipv4;
	struct ibv_flow_spec_tcp_udp udp;
};

static struct rule rule_for(uint16_t udp_port, uint16_t priority)
{
	return (struct rule) {
		.attr = { .size = sizeof(struct rule), .num_of_specs = 3, .priority = priority,
			  .port = PORT },
		.eth = { IBV_FLOW_SPEC_ETH, sizeof(struct ibv_flow_spec_eth),
			 .val.dst_mac = { 2, 0, 0, 0, 0, 0x42 },
			 .mask.dst_mac = { [0 ... 5] = 0xff } },
		.ipv4 = { .type = IBV_FLOW_SPEC_IPV4, .size = sizeof(struct ibv_flow_spec_ipv4) },
		.udp = { IBV_FLOW_SPEC_UDP, sizeof(struct ibv_flow_spec_tcp_udp),
			 .val.dst_port = htobe16(udp_port), .mask.dst_port = 0xffff },
	};
}

static struct ibv_flow *steer(struct ibv_qp *qp, struct rule rule)
{
	struct ibv_flow *flow = ibv_create_flow(qp, &rule.attr);

	require(flow);
	return flow;
}

static void make_ready(struct ibv_qp *qp)
{
	const struct ibv_qp_attr attr = { .port_num = PORT };

	move(qp, attr, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_PORT);
	move(qp, attr, IBV_QPS_RTR, IBV_QP_STATE);
}

static struct ibv_sge frame_buffer(struct card *card)
{
	return (struct ibv_sge) { (uintptr_t)allocate_slots(card, FRAME_WORDS), sizeof(frame),
				  card->mr->lkey };
}

static struct ibv_qp *open_with_flags(struct card *card, uint32_t flags)
{
	struct ibv_cq *cq = create_cq(card, 127, NULL);
	struct ibv_qp *qp = ibv_create_qp_ex(card->context, &(struct ibv_qp_init_attr_ex) {
		.qp_type = IBV_QPT_RAW_PACKET, .pd = card->pd, .send_cq = cq, .recv_cq = cq,
		.cap = { .max_send_wr = QUEUE_DEPTH, .max_send_sge = 1,
			 .max_recv_wr = QUEUE_DEPTH, .max_recv_sge = 1 },
		.sq_sig_all = 1, .create_flags = flags,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS });

	require(qp);
	require_equal(qp->qp_num & 0xc0, 0);
	make_ready(qp);
	move(qp, (struct ibv_qp_attr) {}, IBV_QPS_RTS, IBV_QP_STATE);
	for (int i = 0; i < 4; i++) {
		struct ibv_sge sge = frame_buffer(card);
		struct ibv_recv_wr *bad, wr = { sge.addr, NULL, &sge, 1 };

		require(!ibv_post_recv(qp, &wr, &bad));
	}
	return qp;
}

static struct ibv_qp *open_raw_qp(struct card *card)
{
	return open_with_flags(card, 0);
}

static void send_frame(struct ibv_qp *qp, uint8_t source_port)
{
	struct ibv_sge sge = frame_buffer(&near);
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	uint8_t *bytes = memcpy((void *)sge.addr, frame, sizeof(frame));

	bytes[UDP_SOURCE_AT] = source_port;
	require_equal(run_request(qp, &wr), IBV_WC_SUCCESS);
}

static void expect_frame(struct ibv_qp *qp)
{
	struct ibv_wc wc = next_completion(qp->recv_cq);

	require_equal(wc.status, IBV_WC_SUCCESS);
	require_equal(wc.byte_len, sizeof(frame));
	require(!memcmp((void *)wc.wr_id, frame, sizeof(frame)));
}

static void the_first_matching_flow_takes_a_frame(void)
{
	struct ibv_qp *sender = open_raw_qp(&near), *other = open_raw_qp(&far);
	struct ibv_qp *first = open_raw_qp(&far), *second = open_raw_qp(&far);
	struct ibv_qp *sniffer = open_raw_qp(&far);
	struct ibv_flow *winner = steer(first, rule_for(UDP_PORT, 1));

	steer(second, rule_for(UDP_PORT, 2));
	steer(other, rule_for(UDP_PORT + 1, 0));
	steer(sniffer, (struct rule) { .attr = { .type = IBV_FLOW_ATTR_SNIFFER, .port = PORT,
						 .size = sizeof(struct ibv_flow_attr) } });
	send_frame(sender, 0);
	expect_frame(first);
	require_equal(next_completion(sniffer->recv_cq).status, IBV_WC_SUCCESS);
	require(is_empty(second->recv_cq));
	require(!ibv_destroy_flow(winner));
	send_frame(sender, 0);
	expect_frame(second);
	require(is_empty(first->recv_cq) && is_empty(other->recv_cq));
}

/* This broadcasts, since mlx4_en has the port filter out groups that it has not joined. */
static void a_qp_can_block_its_own_multicast(void)
{
	struct ibv_qp *blocking = open_with_flags(&near, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB);
	struct ibv_qp *neighbour = open_raw_qp(&near);
	struct rule group = rule_for(UDP_PORT, 0);

	memset(frame, 0xff, sizeof(group.eth.val.dst_mac));
	memcpy(group.eth.val.dst_mac, frame, sizeof(group.eth.val.dst_mac));
	steer(blocking, group);
	send_frame(blocking, 1);
	send_frame(neighbour, 0);
	expect_frame(blocking);
	require(is_empty(blocking->recv_cq));
}

static struct ibv_wq *create_wq(struct ibv_cq *cq)
{
	struct ibv_wq *wq = ibv_create_wq(far.context, &(struct ibv_wq_init_attr) {
		.wq_type = IBV_WQT_RQ, .max_wr = FRAMES, .max_sge = 1, .pd = far.pd, .cq = cq });
	struct ibv_wq_attr ready = { .attr_mask = IBV_WQ_ATTR_STATE, .wq_state = IBV_WQS_RDY };

	require(wq && !ibv_modify_wq(wq, &ready));
	for (int i = 0; i < FRAMES; i++) {
		struct ibv_sge sge = frame_buffer(&far);
		struct ibv_recv_wr *bad, wr = { wq->wq_num, NULL, &sge, 1 };

		require(!ibv_post_wq_recv(wq, &wr, &bad));
	}
	return wq;
}

static void rss_spreads_frames(void)
{
	struct ibv_qp *sender = open_raw_qp(&near), *qp;
	struct ibv_cq *cq = create_cq(&far, 255, NULL);
	struct ibv_rwq_ind_table_init_attr init = { .log_ind_tbl_size = 2 };
	struct ibv_rwq_ind_table *table;
	struct ibv_wq *wqs[QUEUES];
	unsigned int used = 0;
	uint8_t key[40];

	require(!mlx4dv_set_context_attr(far.context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
					 &(uint8_t) { 2 }));
	for (int i = 0; i < QUEUES; i++)
		wqs[i] = create_wq(cq);
	init.ind_tbl = (struct ibv_wq *[]) { wqs[0], wqs[2], wqs[1], wqs[3] };
	require(!ibv_create_rwq_ind_table(far.context, &init));
	init.ind_tbl = wqs;
	table = ibv_create_rwq_ind_table(far.context, &init);
	require(table);
	for (size_t i = 0; i < sizeof(key); i++)
		key[i] = 0x6d + 73 * i;
	qp = ibv_create_qp_ex(far.context, &(struct ibv_qp_init_attr_ex) {
		.qp_type = IBV_QPT_RAW_PACKET, .pd = far.pd, .rwq_ind_tbl = table,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key, HASH_UDP } });
	require(qp);
	make_ready(qp);
	steer(qp, rule_for(UDP_PORT, 0));
	/* Under mlx4, an RSS QP makes the whole list fail. */
	require(!system("test -e /sys/module/mlx4_ib || rdma -dd resource show qp >/dev/null"));

	for (int i = 0; i < FRAMES; i++) {
		send_frame(sender, i);
		used |= 1 << (next_completion(cq).wr_id - wqs[0]->wq_num);
	}
	require_equal(used, (1 << QUEUES) - 1);
}

/* mlx4 ignores the first field, and passes the second on to firmware. */
static void what_the_card_cannot_match_is_refused(void)
{
	struct ibv_qp *qp = open_raw_qp(&far);
	struct rule by_type = rule_for(UDP_PORT, 0), by_prefix = by_type;

	by_type.eth.mask.ether_type = 0xffff;
	by_prefix.ipv4.mask.dst_ip = htobe32(0xffffff00);
	require(!ibv_create_flow(qp, &by_type.attr) && errno == EOPNOTSUPP);
	require(!ibv_create_flow(qp, &by_prefix.attr) && errno == EOPNOTSUPP);
}

static void a_full_table_is_a_plain_error(void)
{
	struct ibv_qp *qp = open_raw_qp(&far);
	struct ibv_flow *last = NULL, *flow;
	struct rule rule = rule_for(0, 0);

	for (int port = 1; (flow = ibv_create_flow(qp, &rule.attr)); port++) {
		rule = rule_for(port, 0);
		last = flow;
	}
	require_equal(errno, ENOMEM);
	require(last && !ibv_destroy_flow(last));
	steer(qp, rule);
}

static void processes_cannot_fill_a_group(void)
{
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 3 } };
	struct ibv_cq *cq = create_cq(&far, 1, NULL);
	struct ibv_device_attr device;
	int members = 0;

	require(!ibv_query_device(far.context, &device));
	while (!ibv_attach_mcast(create_qp_of_type(IBV_QPT_UD, cq, cq, NULL), &group, 0))
		members++;
	require_equal(members, device.max_mcast_qp_attach - device.max_mcast_qp_attach / 16);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(the_first_matching_flow_takes_a_frame), CASE(rss_spreads_frames),
		CASE(what_the_card_cannot_match_is_refused), CASE(a_full_table_is_a_plain_error),
		CASE(processes_cannot_fill_a_group), CASE(a_qp_can_block_its_own_multicast), {}
	};

	ports_may_change = true;
	return run_case(cases, argc, argv);
}
