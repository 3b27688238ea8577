// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RoCE: its frames, its tables, QP1, groups, and the rules for its QPs. */
#include <arpa/inet.h>
#include "tests/ethernet.h"

#define SPECIAL_BASE	0x80
#define SOURCE_UDP_PORT	0xc219
#define PRIORITY	5
#define VLAN		10
#define TAG		(PRIORITY << 13 | VLAN)

/* The indexes of the GIDs that every port has. */
enum form { V1, V2_IPV4, V2_IPV6, FORMS };

static const char *const addresses[FORMS][2] = {
	[V1] = { "::ffff:15.0.0.2", "::ffff:15.0.0.3" },
	[V2_IPV4] = { "::ffff:192.0.2.1", "::ffff:192.0.2.2" },
	[V2_IPV6] = { "2001:db8::1", "2001:db8::2" },
};

static const u32 header_sizes[FORMS] = { 40, 28, 48 };
static struct host *first;

static u64 mac_of(const struct host *host)
{
	return host == first ? MAC_A : MAC_B;
}

static void put_gid(u8 *gid, const struct host *host, enum form form)
{
	g_assert_true(inet_pton(AF_INET6, addresses[form][host != first], gid));
}

static enum cx3_status set_gids(struct host *host, unsigned int count)
{
	struct cx3_typed_gid gids[FORMS] = {};

	for (enum form form = 0; form < count; form++) {
		put_gid(gids[form].gid, host, form);
		gids[form].version = form == V1 ? CX3_ROCE_V1 : CX3_ROCE_V2;
		gids[form].is_ipv6 = form == V2_IPV6;
	}
	return eth_set_port(host, 1, CX3_PORT_TYPED_GIDS, gids, sizeof(gids));
}

static void set_vlans(struct host *host, u32 entry)
{
	const __be32 table[] = { 0, 0, cpu_to_be32(entry) };

	assert_ok(eth_set_port(host, 1, CX3_PORT_VLAN_TABLE, table, sizeof(table)));
}

static enum cx3_status set_mode(struct host *host, enum cx3_roce_version mode)
{
	return eth_set_general(host, (struct cx3_port_general) {
		.apply = cpu_to_be32(CX3_APPLY_ROCE_MODE),
		.frame = be32_encode_bits(mode, CX3_GENERAL_ROCE_MODE),
	});
}

static enum cx3_status set_udp_port(struct host *host, u16 port)
{
	const struct cx3_dev_config config = {
		.apply = cpu_to_be32(CX3_APPLY_ROCE_PORT),
		.roce_port = cpu_to_be32(port),
	};

	return host_mail(host, CX3_CMD_CONFIG_DEV, 0, &config, sizeof(config));
}

static void set_up(struct host *a, struct host *b)
{
	first = a;
	for (struct host *host = a; host; host = host == a ? b : NULL) {
		eth_set_macs(host, MAC_C, mac_of(host));
		set_vlans(host, CX3_VLAN_VALID | VLAN);
		assert_ok(set_gids(host, FORMS));
		assert_ok(set_mode(host, CX3_ROCE_V2));
		assert_ok(set_udp_port(host, CX3_ROCE_UDP_PORT));
	}
}

static void use_roce(struct host_qp *qp, enum form form)
{
	struct cx3_qp_context *context = &qp->context;

	context->geometry |= be32_encode_bits(form == V1 ? 0 : CX3_ROCE_V2, CX3_QPC_ROCE_VERSION);
	context->entropy = be32_encode_bits(SOURCE_UDP_PORT, CX3_QPC_UDP_PORT);
	context->primary.addr.link = cpu_to_be32(CX3_PATH_HAS_GRH) |
				     be32_encode_bits(1, CX3_PATH_MAC_INDEX);
	context->primary.addr.hop |= cpu_to_be32(CX3_PATH_ETHERNET);
}

static void route_to(struct cx3_address_path *addr, const struct host *peer, enum form form)
{
	addr->hop |= cpu_to_be32(FIELD_PREP(CX3_PATH_GID_INDEX, form) | 64);
	put_gid(addr->dgid, peer, form);
}

static void aim(struct host_qp *qp, const struct host *peer, enum form form)
{
	use_roce(qp, form);
	route_to(&qp->context.primary.addr, peer, form);
	put_mac(qp->context.primary.dmac, mac_of(peer));
	qp->context.primary.force = CX3_PATH_FORCE_PRIORITY;
}

static void add_tag(struct cx3_qp_path *path)
{
	path->pkey_index |= cpu_to_be32(CX3_PATH_TAGGED);
	path->vlan_index = 2;
	path->force |= CX3_PATH_FORCE_VLAN;
	path->schedule |= FIELD_PREP(CX3_SCHEDULE_PRIORITY, PRIORITY);
}

static struct pair prepare_pair(struct host *a, struct host *b, enum form form)
{
	struct pair pair = pair_prepare(a, b, CX3_SERVICE_RC);

	aim(pair.a, b, form);
	aim(pair.b, a, form);
	return pair;
}

static struct frame *from_hex(const char *text)
{
	struct frame *frame = FRAME();

	frame->length = 0;
	for (; *text; text += *text == ' ' ? 1 : 2)
		if (*text != ' ')
			frame->bytes[frame->length++] = g_ascii_xdigit_value(text[0]) << 4 |
							g_ascii_xdigit_value(text[1]);
	return frame;
}

static u32 bad_icrcs(const struct host *host)
{
	return eth_config(host->port)->bad_icrcs;
}

/* Soft-RoCE accepts these two, which send "cx3" to QP 0x11. */
static void frames_match_known_ones(struct host *a, struct host *b)
{
	static const char *const known[FORMS] = {
		[V2_IPV4] = "02000000000b 02000000000a 0800 45000030 00004000 4011b6b9 c0000201 "
			    "c0000202 c21912b7 001c0000 0450ffff 00000011 80000001 63783300 5c94b767",
		[V2_IPV6] = "02000000000b 02000000000a 86dd 60000000 001c1140 "
			    "20010db8000000000000000000000001 20010db8000000000000000000000002 "
			    "c21912b7 001c0000 0450ffff 00000011 80000001 63783300 a89b808a",
	};
	struct span data = region_new(a, 3);

	set_up(a, b);
	memcpy(data.bytes, "cx3", data.length);
	for (enum form form = V2_IPV4; form < FORMS; form++) {
		struct host_qp *qp = prepare_pair(a, b, form).a;

		qp->context.peer_qpn = cpu_to_be32(0x11);
		qp->context.send_psn = cpu_to_be32(1);
		qp_start(qp);
		wire.count = 0;
		post(qp, CX3_WQE_SEND, .data = { data });
		host_wait(a, 0);
		assert_sent(0, from_hex(known[form]));
	}
}

/* The frame is an acknowledgement from a real card, in the captures of Scapy's tests. */
static void the_icrc_is_checked(struct host *a, struct host *b)
{
	struct frame *frame = from_hex("02000000000b 02000000000a 8915 60200000 00141b40 "
				       "00000000000000000000ffff0f000002 "
				       "00000000000000000000ffff0f000002 "
				       "1140ffff 00000109 00a788c0 00000005 25f0c038");
	struct eth_ring *ring = eth_listen(eth_ring_prepare(b));

	set_up(a, b);
	g_assert_null(eth_arrive(ring, frame));
	/* A router may change the hop limit, but not an address. */
	frame->bytes[ETH_HLEN + 7]--;
	g_assert_null(eth_arrive(ring, frame));
	g_assert_cmpuint(bad_icrcs(b), ==, 0);
	frame->bytes[ETH_HLEN + 8]++;
	g_assert_null(eth_arrive(ring, frame));
	g_assert_cmpuint(bad_icrcs(b), ==, 1);

	/* For another station, it is a frame like any other. */
	frame->bytes[ETH_ALEN - 1] = 0x99;
	g_assert_nonnull(eth_arrive(ring, frame));
}

static void write_and_read(struct pair pair)
{
	struct span here = region_new(pair.a->host, 5000), there = region_new(pair.b->host, 5000);
	struct span back = region_new(pair.a->host, 5000);

	assert_done(perform(pair.a, CX3_WQE_RDMA_WRITE, .remote = there, .data = { here }));
	assert_done(perform(pair.a, CX3_WQE_RDMA_READ, .remote = there, .data = { back }));
	assert_same(here, back);
}

static void each_form_carries_data(struct host *a, struct host *b)
{
	set_up(a, b);
	for (enum form form = 0; form < FORMS; form++) {
		struct pair pair = prepare_pair(a, b, form);

		add_tag(&pair.a->context.primary);
		pair.a->context.primary.addr.flow = be32_encode_bits(0x68, CX3_PATH_TRAFFIC_CLASS);
		pair_start(pair);
		wire.count = 0;
		write_and_read(pair);
		g_assert_cmphex(word_at(wire.frames[0].bytes + 14), ==, TAG);
		g_assert_cmphex(word_at(wire.frames[0].bytes + 18), ==,
				form == V2_IPV4 ? 0x4568 : 0x6680);

		pair = prepare_pair(a, a, form);
		pair_start(pair);
		wire.count = 0;
		write_and_read(pair);
		g_assert_cmpuint(wire.count, ==, 0);
	}
}

static bool gets_through(struct pair pair)
{
	post(pair.a, CX3_WQE_RDMA_WRITE, .remote = region_new(pair.b->host, 1000),
	     .data = { region_new(pair.a->host, 1000) });
	host_wait(pair.a->host, 2 * (TEST_RETRIES + 2) * TEST_TIMEOUT);
	return next_syndrome(pair.a->cq) == CX3_SYNDROME_NONE;
}

static struct pair started(struct pair pair)
{
	pair_start(pair);
	return pair;
}

static void what_keeps_frames_from_a_qp(struct host *a, struct host *b)
{
	struct pair pair;

	set_up(a, b);
	assert_ok(set_mode(b, CX3_ROCE_V1));
	g_assert_false(gets_through(started(prepare_pair(a, b, V2_IPV4))));
	g_assert_true(gets_through(started(prepare_pair(a, b, V1))));

	set_up(a, b);
	assert_ok(set_udp_port(b, 0));
	g_assert_false(gets_through(started(prepare_pair(a, b, V2_IPV4))));

	for (struct host *host = a; host; host = host == a ? b : NULL) {
		set_up(a, b);
		pair = started(prepare_pair(a, b, V2_IPV6));
		assert_ok(set_gids(host, V2_IPV6));
		g_assert_false(gets_through(pair));
	}

	set_up(a, b);
	pair = prepare_pair(a, b, V2_IPV6);
	pair.b->context.primary.addr.dgid[15]++;
	g_assert_false(gets_through(started(pair)));

	assert_ok(eth_set_frame_size(a, 1, 1000));
	g_assert_false(gets_through(started(prepare_pair(a, b, V1))));
}

static struct host_qp *datagram_qp(struct host *host, enum form form, struct span received)
{
	struct host_qp *qp = qp_prepare(host, CX3_SERVICE_UD);

	use_roce(qp, form);
	qp_start(qp);
	post_receive(qp, received);
	return qp;
}

static struct cx3_datagram_seg vector_to(const struct host_qp *qp, enum form form)
{
	struct cx3_datagram_seg address = address_of(qp);

	address.av.port_pd |= cpu_to_be32(CX3_AV_TAGGED);
	address.av.addr.link = cpu_to_be32(CX3_PATH_HAS_GRH);
	address.av.addr.flow = be32_encode_bits(PRIORITY, CX3_PATH_PRIORITY);
	route_to(&address.av.addr, qp->host, form);
	address.eth.tag = cpu_to_be16(TAG);
	put_mac(address.eth.dmac, mac_of(qp->host));
	return address;
}

static void a_datagram_tells_its_source(struct host *a, struct host *b)
{
	struct span data = region_new(a, 100), received = region_new(b, GRH_SIZE + 100);

	set_up(a, b);
	for (enum form form = 0; form < FORMS; form++) {
		struct host_qp *from = datagram_qp(a, form, data);
		struct host_qp *to = datagram_qp(b, form, received);
		struct cx3_datagram_seg address = vector_to(to, form);
		size_t header = form == V2_IPV4 ? 20 : GRH_SIZE;
		const struct cx3_cqe *cqe;

		wire.count = 0;
		assert_done(perform(from, CX3_WQE_SEND, SEGMENTS(address), .data = { data }));
		cqe = next_success(to->cq, CX3_CQE_RECV_SEND);
		g_assert_cmphex(be32_to_cpu(cqe->qpn), ==, CX3_CQE_C_TAG | to->qpn);
		g_assert_cmphex(be32_to_cpu(cqe->source), ==, 0x81000000 | from->qpn);
		g_assert_cmphex(be16_to_cpu(cqe->sl), ==, TAG);
		g_assert_cmphex((u64)be16_to_cpu(cqe->slid) << 32 | be32_to_cpu(cqe->ip_status), ==,
				MAC_A);
		g_assert_cmpmem(received.bytes + GRH_SIZE - header, header,
				wire.frames[0].bytes + 18, header);
		assert_same(span_part(received, GRH_SIZE, data.length), data);

		address = vector_to(to, form == V1 ? V2_IPV4 : V1);
		assert_done(perform(from, CX3_WQE_SEND, SEGMENTS(address), .data = { data }));
		assert_broke("roce-version");
		address = vector_to(to, form);
		address.eth.tag = cpu_to_be16(VLAN);
		assert_done(perform(from, CX3_WQE_SEND, SEGMENTS(address), .data = { data }));
		assert_broke("send-reserved");
	}
}

static void send_wide_label(struct host_qp *from, struct host_qp *to, enum form form,
			    struct span data)
{
	struct cx3_datagram_seg address = vector_to(to, form);

	address.av.addr.flow = cpu_to_be32(UINT32_MAX);
	assert_done(perform(from, CX3_WQE_SEND, SEGMENTS(address), .data = { data }));
}

static void a_wide_flow_label_needs_its_allowance(struct host *a, struct host *b)
{
	struct span data = region_new(a, 100), received = region_new(b, GRH_SIZE + 100);

	set_up(a, b);
	for (enum form form = 0; form < FORMS; form++) {
		send_wide_label(datagram_qp(a, form, data), datagram_qp(b, form, received),
				form, data);
		assert_broke("send-reserved");
	}
	host_allow(a, ALLOW_WIDE_LABEL);
	for (enum form form = 0; form < FORMS; form++)
		send_wide_label(datagram_qp(a, form, data), datagram_qp(b, form, received),
				form, data);
}

static void join(struct host_qp *qp, enum cx3_mcg_protocol protocol, const u8 *mgid)
{
	union {
		struct cx3_mcg group;
		u8 bytes[GROUP_ENTRY_SIZE];
	} entry = {};

	memcpy(entry.group.mgid, mgid, sizeof(entry.group.mgid));
	entry.group.count = be32_encode_bits(protocol, CX3_MCG_PROTOCOL) | cpu_to_be32(1);
	entry.group.members[0] = cpu_to_be32(qp->qpn | CX3_MCG_BLOCK_LOOPBACK);
	assert_ok(host_mail(qp->host, CX3_CMD_MGID_HASH, 0, mgid, sizeof(entry.group.mgid)));
	assert_ok(host_mail(qp->host, CX3_CMD_WRITE_MCG, qp->host->result, &entry, sizeof(entry)));
}

static void a_group_has_its_protocol(struct host *a, struct host *b)
{
	struct span data = region_new(a, 10), received = region_new(a, GRH_SIZE + 10);
	struct cx3_datagram_seg address;
	struct host_qp *qp;

	set_up(a, b);
	qp = datagram_qp(a, V2_IPV4, received);
	address = vector_to(qp, V2_IPV4);
	address.qpn = cpu_to_be32(QPN_MULTICAST);
	inet_pton(AF_INET6, "::ffff:224.0.0.1", address.av.addr.dgid);
	put_mac(address.eth.dmac, MAC_GROUP);

	join(qp, CX3_MCG_INFINIBAND, address.av.addr.dgid);
	post(qp, CX3_WQE_SEND, .unsignalled = true, SEGMENTS(address), .data = { data });
	g_assert_null(cq_poll(qp->cq));
	/* The member's bit does not block the copy. */
	join(qp, CX3_MCG_ROCE_IPV4, address.av.addr.dgid);
	post(qp, CX3_WQE_SEND, .unsignalled = true, SEGMENTS(address), .data = { data });
	next_success(qp->cq, CX3_CQE_RECV_SEND);
	g_assert_cmpuint(wire.count, ==, 2);

	qp = qp_prepare(a, CX3_SERVICE_UD);
	use_roce(qp, V2_IPV4);
	qp->context.primary.pkey_index = cpu_to_be32(CX3_PATH_CHECK_MULTICAST |
						     CX3_PATH_CHECK_BY_COUNTER);
	qp_start(qp);
	post_receive(qp, received);
	join(qp, CX3_MCG_ROCE_IPV4, address.av.addr.dgid);
	post(qp, CX3_WQE_SEND, .unsignalled = true, SEGMENTS(address), .data = { data });
	g_assert_null(cq_poll(qp->cq));
}

static struct host_qp *mlx_qp(struct host *host, u32 qpn, enum cx3_roce_version version)
{
	struct host_qp *qp = qp_prepare(host, CX3_SERVICE_MLX);

	qp->qpn = qpn ?: qp->qpn;
	be32p_replace_bits(&qp->context.geometry, MAX_MTU_CODE, CX3_QPC_MTU);
	qp->context.geometry |= be32_encode_bits(version, CX3_QPC_ROCE_VERSION);
	qp->context.primary.force = CX3_PATH_KEEP_SMAC;
	qp_start(qp);
	return qp;
}

/* A UD QP's frame serves as the one that a driver would build. */
static struct span frame_for_qp1(struct host_qp *qp1, struct host *host, enum form form)
{
	struct span data = region_new(host, 256), frame;
	struct cx3_datagram_seg address = vector_to(qp1, form);
	u8 *deth;

	address.av.port_pd &= ~cpu_to_be32(CX3_AV_TAGGED);
	address.qpn = cpu_to_be32(0);
	wire.count = 0;
	assert_done(perform(datagram_qp(host, form, data), CX3_WQE_SEND, SEGMENTS(address),
			    .data = { data }));
	frame = region_new(host, wire.frames[0].length);
	memcpy(frame.bytes, wire.frames[0].bytes, frame.length);
	deth = frame.bytes + ETH_HLEN + header_sizes[form] + sizeof(struct bth);
	deth[-5] = 1;
	memcpy(deth + 4, &(__be32) { cpu_to_be32(1) }, sizeof(__be32));
	return frame;
}

static enum cx3_syndrome send_frame(struct host_qp *qp, struct span frame, u64 mac)
{
	return perform(qp, CX3_WQE_SEND, FIELD_PREP(CX3_WQE_LOOPBACK_MAC, mac >> 32),
		       .immediate = mac, .data = { frame });
}

static void qp1_sends_in_its_own_version(struct host *a, struct host *b)
{
	struct host_qp *senders[2], *receiver;

	set_up(a, b);
	assert_ok(host_command(a, CX3_CMD_CONF_SPECIAL_QP, SPECIAL_BASE, 0));
	assert_ok(host_command(b, CX3_CMD_CONF_SPECIAL_QP, SPECIAL_BASE, 0));
	senders[0] = mlx_qp(a, SPECIAL_BASE + 2, CX3_ROCE_V1);
	senders[1] = mlx_qp(a, 0, CX3_ROCE_V2);
	receiver = mlx_qp(b, SPECIAL_BASE + 2, CX3_ROCE_V1);
	for (enum form form = 0; form < FORMS; form++) {
		post_receive(receiver, region_new(b, GRH_SIZE + 256));
		assert_done(send_frame(senders[form != V1], frame_for_qp1(receiver, a, form), MAC_B));
		next_success(receiver->cq, CX3_CQE_RECV_SEND_IMM);
	}

	assert_fails(send_frame(senders[0], frame_for_qp1(receiver, a, V2_IPV6), MAC_B), LOC_QP_OP);
	assert_broke("raw-packet");
	assert_fails(send_frame(senders[1], frame_for_qp1(receiver, a, V2_IPV6), MAC_C), LOC_QP_OP);
	assert_broke("raw-packet");
}

static void assert_path_refused(struct host_qp *qp)
{
	assert_ok(qp_command(qp, CX3_CMD_RST2INIT_QP, 0));
	assert_refused(qp_command(qp, CX3_CMD_INIT2RTR_QP, 0), CX3_STATUS_BAD_PARAMETER,
		       "qp-context");
}

#define assert_spoils(change) do {				\
	struct host_qp *qp = prepare_pair(a, b, V2_IPV4).a;	\
	struct cx3_qp_path *path = &qp->context.primary;	\
								\
	add_tag(path);						\
	change;							\
	assert_path_refused(qp);				\
} while (0)

static void a_path_must_be_whole(struct host *a, struct host *b)
{
	struct host_qp *low;

	set_up(a, b);
	assert_spoils(path->addr.hop &= ~cpu_to_be32(CX3_PATH_ETHERNET));
	assert_spoils(path->addr.link &= ~cpu_to_be32(CX3_PATH_HAS_GRH));
	assert_spoils(path->force &= ~CX3_PATH_FORCE_PRIORITY);
	assert_spoils(path->force &= ~CX3_PATH_FORCE_VLAN);
	assert_spoils(path->force |= CX3_PATH_KEEP_SMAC);
	assert_spoils(path->schedule |= BIT(2));
	assert_spoils(path->vlan_index++);
	assert_spoils(path->dmac[0] |= 1);
	assert_spoils(path->addr.dgid[10] = 0);
	assert_spoils(be32p_replace_bits(&path->addr.link, 2, CX3_PATH_MAC_INDEX));
	assert_spoils(be32p_replace_bits(&path->addr.hop, V1, CX3_PATH_GID_INDEX));
	assert_spoils(be32p_replace_bits(&path->addr.hop, FORMS, CX3_PATH_GID_INDEX));

	low = prepare_pair(a, b, V2_IPV4).a;
	low->context.entropy = 0;
	add_tag(&low->context.primary);
	assert_ok(qp_command(low, CX3_CMD_RST2INIT_QP, 0));
	assert_ok(qp_command(low, CX3_CMD_INIT2RTR_QP, 0));
	assert_refused(qp_command(low, CX3_CMD_RTR2RTS_QP, 0), CX3_STATUS_BAD_PARAMETER,
		       "qp-context");

	set_vlans(a, 0);
	assert_broke("roce-tables");
	set_vlans(a, CX3_VLAN_VALID | VLAN);
	eth_set_macs(a, MAC_A, 0);
	assert_broke("roce-tables");
}

static void the_table_has_the_form_of_the_card(struct host *a, struct host *b)
{
	struct cx3_typed_gid entry = { .version = CX3_ROCE_V2 };

	put_gid(entry.gid, a, V2_IPV6);
	assert_refused(eth_set_port(a, 1, CX3_PORT_TYPED_GIDS, &entry, sizeof(entry)),
		       CX3_STATUS_BAD_PARAMETER, "gid-table");
	assert_refused(eth_set_port(a, 1, CX3_PORT_GIDS, entry.gid, sizeof(entry.gid)),
		       CX3_STATUS_BAD_PARAMETER, "gid-table");
}

static void a_plain_card_has_only_v1(struct host *a, struct host *b)
{
	u8 gid[CX3_GID_SIZE];

	first = a;
	for (struct host *host = a; host; host = host == a ? b : NULL) {
		eth_set_macs(host, MAC_C, mac_of(host));
		put_gid(gid, host, V1);
		assert_ok(eth_set_port(host, 1, CX3_PORT_GIDS, gid, sizeof(gid)));
	}
	write_and_read(started(prepare_pair(a, b, V1)));
	assert_refused(set_gids(a, FORMS), CX3_STATUS_UNSUPPORTED, "not-offered");
	assert_refused(set_mode(a, CX3_ROCE_V2), CX3_STATUS_UNSUPPORTED, "not-offered");
	assert_refused(set_udp_port(a, CX3_ROCE_UDP_PORT), CX3_STATUS_UNSUPPORTED, "not-offered");
	assert_path_refused(prepare_pair(a, b, V2_IPV4).a);
}

static void infiniband_takes_no_field_of_roce(struct host *a, struct host *b)
{
	struct host_qp *qp = pair_prepare(a, b, CX3_SERVICE_RC).a;

	qp->context.primary.dmac[5] = 1;
	assert_path_refused(qp);
	assert_path_refused(prepare_pair(a, b, V1).a);
}

#define add_pro_test(name, test)	eth_add_test("/roce/" name, test, .profile = "connectx3-pro")

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_pro_test("known-frames", frames_match_known_ones);
	add_pro_test("icrc", the_icrc_is_checked);
	add_pro_test("forms", each_form_carries_data);
	add_pro_test("drops", what_keeps_frames_from_a_qp);
	add_pro_test("datagrams", a_datagram_tells_its_source);
	add_pro_test("wide-label", a_wide_flow_label_needs_its_allowance);
	add_pro_test("groups", a_group_has_its_protocol);
	add_pro_test("qp1", qp1_sends_in_its_own_version);
	add_pro_test("paths", a_path_must_be_whole);
	add_pro_test("gid-table", the_table_has_the_form_of_the_card);
	eth_add_test("/roce/plain-card", a_plain_card_has_only_v1, .profile = "connectx3");
	host_add_test("/roce/infiniband", infiniband_takes_no_field_of_roce);
	return g_test_run();
}
