// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Owns an object of each kind on the second card, and rings its doorbells while that
 * card is reset. With "destroy" it then destroys them, and with "exit" it just ends.
 */

#include <errno.h>

#include "pinned.h"
#include "remote.h"

static const union ibv_gid group = { .raw = { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 1 } };

static struct {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *first_mr, *mr;
	struct ibv_mw *mw;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp, *unused_qp, *datagram_qp;
} old;

static atomic_bool finished;

static void *ring_doorbells(void *unused)
{
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_RDMA_WRITE };
	struct ibv_values_ex clock;
	struct ibv_wc wc;

	(void)unused;
	while (!finished) {
		ibv_post_send(old.qp, &wr, &bad);
		ibv_req_notify_cq(old.cq, 0);
		ibv_poll_cq(old.cq, 1, &wc);
		clock.comp_mask = IBV_VALUES_MASK_RAW_CLOCK;
		ibv_query_rt_values_ex(old.context, &clock);
		usleep(2000);
	}
	return NULL;
}

static void create_objects(void)
{
	struct ibv_qp_attr attr = { .port_num = PORT };
	struct pair pair = open_pair();

	exchange(pair, 1);
	old.context = far.context;
	old.pd = far.pd;
	old.first_mr = far.mr;
	old.mr = new_region(&far, FULL_ACCESS);
	old.mw = ibv_alloc_mw(far.pd, IBV_MW_TYPE_1);
	require(old.mw);
	old.qp = pair.far;
	old.cq = pair.far->send_cq;
	old.srq = create_srq(&far);
	old.unused_qp = create_qp(old.cq, old.cq, old.srq);
	old.datagram_qp = create_qp_of_type(IBV_QPT_UD, old.cq, old.cq, NULL);
	move(old.datagram_qp, attr, IBV_QPS_INIT,
	     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	require(!ibv_attach_mcast(old.datagram_qp, &group, 0xc001));
}

static struct ibv_async_event next_event(struct ibv_context *context)
{
	struct ibv_async_event event;

	require(readable(context->async_fd, WAIT_SECONDS));
	require(!ibv_get_async_event(context, &event));
	ibv_ack_async_event(&event);
	return event;
}

static void wait_for_the_fatal_event(void)
{
	while (next_event(old.context).event_type != IBV_EVENT_DEVICE_FATAL)
		;
}

static bool is_active(struct card *card)
{
	struct ibv_port_attr port;

	require(!ibv_query_port(card->context, PORT, &port));
	card->lid = port.lid;
	card->address = address_of(card->context, &port);
	return port.state == IBV_PORT_ACTIVE;
}

static void expect_only_destroy_to_work(void)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = PORT };
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = old.cq,
		.recv_cq = old.cq,
		.cap = { 1, 1, 1, 1, 0 },
	};
	struct ibv_xrcd_init_attr xrcd = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	union ibv_gid other = group;

	other.raw[15]++;
	require(!ibv_alloc_pd(old.context) && errno == EIO);
	require(!ibv_open_xrcd(old.context, &xrcd) && errno == EIO);
	require(!ibv_reg_mr(old.pd, new_page(), PAGE, 0) && errno == EIO);
	require(!ibv_alloc_mw(old.pd, IBV_MW_TYPE_1) && errno == EIO);
	require(!ibv_create_cq(old.context, 1, NULL, NULL, 0) && errno == EIO);
	require(!ibv_create_srq(old.pd, &srq) && errno == EIO);
	require(!ibv_create_qp(old.pd, &init) && errno == EIO);
	require_equal(ibv_modify_qp(old.unused_qp, &attr, TO_INIT), EIO);
	require_equal(ibv_modify_srq(old.srq, &srq.attr, IBV_SRQ_LIMIT), EIO);
	require_equal(ibv_attach_mcast(old.datagram_qp, &other, 0xc002), EIO);
	require_equal(ibv_resize_cq(old.cq, 1023), EIO);
	require_equal(query(old.qp).qp_state, IBV_QPS_ERR);
}

static void expect_old_names_to_miss(void)
{
	struct pair pair = open_pair();
	struct ibv_async_event event;

	exchange(pair, 2);
	require(pair.far->qp_num != old.qp->qp_num);
	require_equal(write_word(pair.near, old.mr->addr, old.mr->rkey), IBV_WC_REM_ACCESS_ERR);
	/* A context that opens as the restore ends may still hear that the port is down. */
	do {
		event = next_event(far.context);
	} while (event.event_type == IBV_EVENT_PORT_ERR ||
		 comes_from_the_manager(event.event_type));
	require_equal(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
	require(event.element.qp == pair.far);
	require_equal(*(uint64_t *)old.mr->addr, 0);
}

static void destroy_objects(void)
{
	long before = pinned_kib();

	move_to_error(old.qp);
	require(!ibv_detach_mcast(old.datagram_qp, &group, 0xc001));
	require(!ibv_destroy_qp(old.datagram_qp));
	require(!ibv_destroy_qp(old.unused_qp));
	require(!ibv_destroy_qp(old.qp));
	require(!ibv_destroy_srq(old.srq));
	require(!ibv_destroy_cq(old.cq));
	require(!ibv_dealloc_mw(old.mw));
	require(!ibv_dereg_mr(old.mr));
	require(!ibv_dereg_mr(old.first_mr));
	require(!ibv_dealloc_pd(old.pd));
	require(!ibv_close_device(old.context));
	require(pinned_kib() < before);
	exchange(open_pair(), 3);
}

int main(int argc, char **argv)
{
	pthread_t ringer;

	require(argc == 2);
	open_cards();
	create_objects();
	/* The kernel's DMA checks would warn if the same pages were registered twice. */
	require(!ibv_rereg_mr(far.mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, new_page(), PAGE, 0));

	require(!system("cx3ctl fatal card1"));
	ringer = start_thread(ring_doorbells, NULL);
	wait_for_the_fatal_event();
	open_card(&far, old.context->device);
	wait_until(is_active(&far));

	expect_old_names_to_miss();
	finished = true;
	join_threads(&ringer, 1);
	expect_only_destroy_to_work();
	if (!strcmp(argv[1], "destroy"))
		destroy_objects();
	return 0;
}
