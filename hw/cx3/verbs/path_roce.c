// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The path of a QP on a RoCE port.
 *
 * The card takes a packet's source from the port's tables, so a QP holds its entries
 * there for as long as firmware has the QP. An interface that changes its address or
 * loses its VLAN therefore takes nothing from under a connection but the GID.
 */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>

#include "core/port_tables.h"
#include "core/traffic.h"
#include "verbs/ah.h"
#include "verbs/qp.h"

static int set_version(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, 2);
}

static const struct kernel_param_ops version_ops = {
	.set = set_version,
	.get = param_get_uint,
};

/* A UD QP gets its version before any address handle has named a GID. */
static unsigned int ud_roce_version = 1;
module_param_cb(ud_roce_version, &version_ops, &ud_roce_version, 0644);
MODULE_PARM_DESC(ud_roce_version,
		 "The RoCE version in which new UD QPs of a ConnectX-3 Pro send: 1 (default) or 2");

void cx3_roce_source_put(struct cx3_roce_source *source)
{
	if (source->mac)
		cx3_port_remove_mac(source->port, source->mac);
	if (source->vlan_index)
		cx3_port_remove_vlan(source->port, source->vlan);
	if (source->own_counter_set)
		cx3_counter_set_free(source->port, source->own_counter_set);
	*source = (struct cx3_roce_source) {};
}

static int hold_mac(struct cx3_roce_source *source, const u8 *address)
{
	u64 mac = ether_addr_to_u64(address);
	int index = mac ? cx3_port_add_mac(source->port, mac) : -EADDRNOTAVAIL;

	if (index < 0)
		return index;
	source->mac = mac;
	source->mac_index = index;
	return 0;
}

static int hold_vlan(struct cx3_roce_source *source)
{
	int index = source->vlan < VLAN_N_VID ? cx3_port_add_vlan(source->port, source->vlan) : 0;

	if (index < 0)
		return index;
	source->vlan_index = index;
	return 0;
}

/* The version and the UDP port are settled on the way to RTR, and stay. */
static int choose_for_connection(const struct cx3_ib_qp *qp, const struct ib_qp_attr *attr,
				 struct cx3_roce_source *source)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&attr->ah_attr);
	bool is_v2 = cx3_gid_version(grh->sgid_attr) == CX3_ROCE_V2;
	u8 address[ETH_ALEN] __aligned(2);

	if (qp->source.port && is_v2 != !!qp->source.udp_port)
		return -EINVAL;
	if (is_v2)
		source->udp_port = qp->source.udp_port ?:
			rdma_get_udp_sport(grh->flow_label, qp->ibqp.qp_num, attr->dest_qp_num);
	return rdma_read_gid_l2_fields(grh->sgid_attr, &source->vlan, address) ?:
	       hold_mac(source, address) ?: hold_vlan(source);
}

/* Firmware without the source check cannot keep a QP's multicasts from it. */
static int hold_counter_set(const struct cx3_ib_qp *qp, struct cx3_roce_source *source)
{
	const struct cx3_caps *caps = &qp->hw.dev->caps;
	int set;

	if (!(qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK) ||
	    !caps->eth.source_check || !caps->eth.counter_sets)
		return 0;
	set = cx3_counter_set_alloc(source->port);
	if (set < 0)
		return set;
	source->own_counter_set = set;
	return 0;
}

static int choose_for_datagrams(const struct cx3_ib_qp *qp, struct cx3_roce_source *source)
{
	u8 address[ETH_ALEN] __aligned(2);

	if (cx3_has_roce_v2(qp->hw.dev) && READ_ONCE(ud_roce_version) == 2)
		source->udp_port = rdma_get_udp_sport(0, qp->ibqp.qp_num, qp->ibqp.qp_num);
	ether_addr_copy(address, source->port->netdev->dev_addr);
	return hold_counter_set(qp, source) ?: hold_mac(source, address);
}

/* Takes what a transition needs, if it gives a RoCE QP a path. The caller holds restore_sem. */
int cx3_roce_source_get(struct cx3_ib_qp *qp, u32 port, const struct ib_qp_attr *attr, int mask,
			struct cx3_roce_source *source)
{
	bool starts = mask & IB_QP_STATE && attr->qp_state == IB_QPS_RTR;
	int err = 0;

	if (!cx3_port_runs_roce(qp->hw.dev, port) || !(starts || mask & IB_QP_AV))
		return 0;
	source->port = cx3_port(qp->hw.dev, port);
	if (qp->hw.kind == CX3_QP_CONNECTED)
		err = choose_for_connection(qp, attr, source);
	else if (qp->hw.kind == CX3_QP_DATAGRAM)
		err = choose_for_datagrams(qp, source);
	else if (qp->hw.kind == CX3_QP_ETHERNET)
		err = hold_counter_set(qp, source);
	else if (cx3_ib_qp_is_twin(qp))
		source->udp_port = CX3_ROCE_FIRST_SOURCE_PORT;
	if (err)
		cx3_roce_source_put(source);
	return err;
}

/* Adds what InfiniBand's path lacks. @dmac is the peer's, for a connected QP. */
void cx3_roce_describe_path(const struct cx3_ib_qp *qp, const struct cx3_roce_source *source,
			    const u8 *dmac, struct cx3_qp_path *path)
{
	if (source->own_counter_set)
		path->pkey_index |= cpu_to_be32(CX3_PATH_CHECK_MULTICAST |
						CX3_PATH_CHECK_BY_COUNTER);
	if (qp->hw.kind == CX3_QP_ETHERNET)
		return;
	if (qp->hw.kind == CX3_QP_GSI) {
		path->force = CX3_PATH_KEEP_SMAC;
		return;
	}
	path->addr.link |= cpu_to_be32(CX3_PATH_HAS_GRH) |
			   be32_encode_bits(source->mac_index, CX3_PATH_MAC_INDEX);
	path->addr.hop |= cpu_to_be32(CX3_PATH_ETHERNET);
	if (qp->hw.kind != CX3_QP_CONNECTED)
		return;

	memcpy(path->dmac, dmac, ETH_ALEN);
	path->force = CX3_PATH_FORCE_PRIORITY;
	if (source->vlan_index) {
		path->pkey_index |= cpu_to_be32(CX3_PATH_TAGGED);
		path->vlan_index = source->vlan_index;
		path->force |= CX3_PATH_FORCE_VLAN;
	}
}
