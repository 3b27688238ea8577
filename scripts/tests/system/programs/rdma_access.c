// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Writes and reads an unaligned range between two cards, checks every byte in
 * and around it, and then tries a key that the target never handed out.
 */

#include <err.h>
#include <infiniband/verbs.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PORT		1
#define BUFFER_SIZE	65536
#define OFFSET		4093
#define LENGTH		20011
#define WAIT_SECONDS	60
#define ACCESS		(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | \
			 IBV_ACCESS_REMOTE_READ)

#define require(condition) \
	do { \
		if (!(condition)) \
			errx(1, "line %d: %s", __LINE__, #condition); \
	} while (0)

/* The kernel's DMA checks would warn if the two ends shared a page. */
struct __attribute__((aligned(4096))) end {
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint16_t lid;
	uint8_t buffer[BUFFER_SIZE];
};

static void open_end(struct end *end, struct ibv_device *device)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_send_sge = 1,
			 .max_recv_wr = 1, .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};
	struct ibv_context *context = ibv_open_device(device);
	struct ibv_port_attr port;
	struct ibv_pd *pd;

	require(context);
	require(!ibv_query_port(context, PORT, &port));
	end->lid = port.lid;
	pd = ibv_alloc_pd(context);
	require(pd);
	end->mr = ibv_reg_mr(pd, end->buffer, BUFFER_SIZE, ACCESS);
	require(end->mr);
	end->cq = ibv_create_cq(context, 2, NULL, NULL, 0);
	require(end->cq);
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	end->qp = ibv_create_qp(pd, &init);
	require(end->qp);
}

static void connect_end(struct end *end, const struct end *peer)
{
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.ah_attr = { .dlid = peer->lid, .port_num = PORT },
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 18,
		.retry_cnt = 7,
	};

	attr.qp_state = IBV_QPS_INIT;
	require(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_PORT |
			       IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	require(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_AV |
			       IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			       IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			       IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	require(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT |
			       IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			       IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

/* Moves data between the start of @local and OFFSET in @remote. */
static enum ibv_wc_status transfer(struct end *local, struct end *remote,
				   enum ibv_wr_opcode opcode, uint32_t key)
{
	struct ibv_sge sge = {
		.addr = (uintptr_t)local->buffer,
		.length = LENGTH,
		.lkey = local->mr->lkey,
	};
	struct ibv_send_wr *bad, wr = {
		.opcode = opcode,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)remote->buffer + OFFSET, key },
	};
	time_t deadline = time(NULL) + WAIT_SECONDS;
	struct ibv_wc wc;
	int polled;

	require(!ibv_post_send(local->qp, &wr, &bad));
	while (!(polled = ibv_poll_cq(local->cq, 1, &wc)))
		require(time(NULL) < deadline);
	require(polled == 1);
	return wc.status;
}

int main(void)
{
	static uint8_t expected[BUFFER_SIZE], blank[BUFFER_SIZE];
	static struct end local, remote;
	struct ibv_device **devices;
	enum ibv_wc_status status;
	int count;

	devices = ibv_get_device_list(&count);
	require(devices && count == 2);
	open_end(&local, devices[0]);
	open_end(&remote, devices[1]);
	connect_end(&local, &remote);
	connect_end(&remote, &local);

	for (int i = 0; i < BUFFER_SIZE; i++)
		local.buffer[i] = random();
	memcpy(expected + OFFSET, local.buffer, LENGTH);
	require(!transfer(&local, &remote, IBV_WR_RDMA_WRITE, remote.mr->rkey));
	require(!memcmp(remote.buffer, expected, BUFFER_SIZE));
	puts("write: ok");

	memset(local.buffer, 0, BUFFER_SIZE);
	require(!transfer(&local, &remote, IBV_WR_RDMA_READ, remote.mr->rkey));
	require(!memcmp(local.buffer, expected + OFFSET, LENGTH));
	require(!memcmp(local.buffer + LENGTH, blank, BUFFER_SIZE - LENGTH));
	puts("read: ok");

	memset(local.buffer, 0, BUFFER_SIZE);
	status = transfer(&local, &remote, IBV_WR_RDMA_WRITE,
			  remote.mr->rkey ^ 1);
	require(!memcmp(remote.buffer, expected, BUFFER_SIZE));
	printf("wrong key: %s\n", ibv_wc_status_str(status));
	return 0;
}
