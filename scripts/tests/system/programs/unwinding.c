// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each create verb, with each of its allocations, commands or replies failing in turn. */

#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "cases.h"
#include "pinned.h"
#include "remote.h"

#define FAIL_NTH	"/proc/thread-self/fail-nth"
#define MOST_STEPS	1000

struct verb {
	const char *name;
	void *(*create)(void);
	int (*destroy)(void *object);
};

struct fault {
	void (*arm)(int nth);
	/* Returns whether it had struck. */
	bool (*disarm)(void);
};

static struct ibv_cq *shared_cq;
static struct ibv_qp *member;
static struct ibv_xrcd *domain;
static const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };

static void *make_context(void)
{
	return ibv_open_device(far.context->device);
}

static void *make_pd(void)
{
	return ibv_alloc_pd(far.context);
}

static void *make_cq(void)
{
	return ibv_create_cq(far.context, 255, NULL, NULL, 0);
}

static void *make_resized_cq(void)
{
	struct ibv_cq *cq = make_cq();

	if (cq && ibv_resize_cq(cq, 511)) {
		require(!ibv_destroy_cq(cq));
		return NULL;
	}
	return cq;
}

static void *make_srq(void)
{
	return ibv_create_srq(far.pd, &(struct ibv_srq_init_attr){ .attr = { 64, 1, 0 } });
}

/* The card hears of a QP only when it leaves RESET. */
static void *start_qp(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = PORT };

	if (qp && ibv_modify_qp(qp, &attr, TO_INIT)) {
		require(!ibv_destroy_qp(qp));
		return NULL;
	}
	return qp;
}

static void *make_qp(void)
{
	return start_qp(ibv_create_qp(far.pd, &(struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC, .send_cq = shared_cq, .recv_cq = shared_cq,
		.cap = { 16, 16, 1, 1, 0 } }));
}

static void *make_xrcd(void)
{
	return ibv_open_xrcd(far.context, &(struct ibv_xrcd_init_attr){
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1, .oflags = O_CREAT });
}

static void *make_xrc_target(void)
{
	return start_qp(ibv_create_qp_ex(far.context, &(struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = domain }));
}

static void *make_region(void)
{
	return ibv_reg_mr(far.pd, new_page(), PAGE, FULL_ACCESS);
}

static void *make_window(void)
{
	return ibv_alloc_mw(far.pd, IBV_MW_TYPE_2);
}

static void *join_group(void)
{
	return ibv_attach_mcast(member, &group, 0xc001) ? NULL : member;
}

static int leave_group(void *qp)
{
	return ibv_detach_mcast(qp, &group, 0xc001);
}

#define DESTROYER(function) \
	static int function##_any(void *object) \
	{ \
		return function(object); \
	}

DESTROYER(ibv_close_device)
DESTROYER(ibv_dealloc_pd)
DESTROYER(ibv_destroy_cq)
DESTROYER(ibv_destroy_srq)
DESTROYER(ibv_destroy_qp)
DESTROYER(ibv_close_xrcd)
DESTROYER(ibv_dereg_mr)
DESTROYER(ibv_dealloc_mw)

static const struct verb verbs[] = {
	{ "context", make_context, ibv_close_device_any },
	{ "PD", make_pd, ibv_dealloc_pd_any },
	{ "CQ", make_cq, ibv_destroy_cq_any },
	{ "resized CQ", make_resized_cq, ibv_destroy_cq_any },
	{ "SRQ", make_srq, ibv_destroy_srq_any },
	{ "QP", make_qp, ibv_destroy_qp_any },
	{ "XRC domain", make_xrcd, ibv_close_xrcd_any },
	{ "XRC target", make_xrc_target, ibv_destroy_qp_any },
	{ "region", make_region, ibv_dereg_mr_any },
	{ "window", make_window, ibv_dealloc_mw_any },
	{ "group", join_group, leave_group },
};

/* As late as can be, since a CQ would spare the next one its doorbell page. */
static void make_what_is_needed(const struct verb *verb)
{
	if (verb->create == make_qp)
		shared_cq = create_cq(&far, 15, NULL);
	if (verb->create == make_xrc_target)
		require((domain = make_xrcd()));
	if (verb->create == join_group)
		member = create_qp_of_type(IBV_QPT_UD, shared_cq, shared_cq, NULL);
}

/* Reports how many steps each verb has. The first attempt without a fault must work. */
static void sweep(struct fault fault)
{
	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		int step = 0, failures = 0;
		bool struck;
		long pinned;

		make_what_is_needed(verb);
		pinned = pinned_kib();
		do {
			void *object;

			require(++step < MOST_STEPS);
			fault.arm(step);
			object = verb->create();
			struck = fault.disarm();
			if (!object && !struck)
				fail("no %s, even without a fault", verb->name);
			failures += !object;
			require(!object || !verb->destroy(object));
			require_equal(pinned_kib(), pinned);
		} while (struck);
		printf("%s: %d of %d\n", verb->name, failures, step - 1);
	}
}

static void fail_allocation(int nth)
{
	int fd = open(FAIL_NTH, O_WRONLY);

	require(dprintf(fd, "%d", nth) > 0);
	close(fd);
}

static bool spare_allocations(void)
{
	int fd = open(FAIL_NTH, O_RDONLY);
	char left;

	require(read(fd, &left, 1) == 1);
	close(fd);
	fail_allocation(0);
	return left == '0';
}

static void fail_command(int nth)
{
	char command[64];

	snprintf(command, sizeof(command), "cx3ctl fail-command card1 %d", nth);
	require(!system(command));
}

static bool spare_commands(void)
{
	bool struck = system("cx3ctl dump | grep -q 'commands_until_fault\": [1-9]'");

	require(!system("cx3ctl heal"));
	return struck;
}

static int buffers_until_fault;

/* The library keeps its requests and replies on the stack. */
static bool is_buffer(const struct ib_uverbs_attr *attr)
{
	return attr->data - (uintptr_t)__builtin_frame_address(0) < 16 * PAGE;
}

static uintptr_t read_only_copy(const struct ib_uverbs_attr *attr)
{
	void *copy = memcpy(new_page(), (void *)(uintptr_t)attr->data, attr->len);

	require(!mprotect(copy, PAGE, PROT_READ));
	return (uintptr_t)copy;
}

/* Stands in for the C library's, so that libibverbs calls it. */
int ioctl(int fd, unsigned long request, ...)
{
	struct ib_uverbs_ioctl_hdr *call;
	va_list arguments;

	va_start(arguments, request);
	call = va_arg(arguments, void *);
	va_end(arguments);
	for (int i = 0; request == RDMA_VERBS_IOCTL && i < call->num_attrs; i++)
		if (buffers_until_fault && is_buffer(&call->attrs[i]) && !--buffers_until_fault)
			call->attrs[i].data = read_only_copy(&call->attrs[i]);
	return syscall(SYS_ioctl, fd, request, call);
}

static void fail_reply(int nth)
{
	buffers_until_fault = nth;
}

static bool spare_replies(void)
{
	bool struck = !buffers_until_fault;

	buffers_until_fault = 0;
	return struck;
}

static void allocations(void)
{
	sweep((struct fault){ fail_allocation, spare_allocations });
}

static void commands(void)
{
	sweep((struct fault){ fail_command, spare_commands });
}

static void replies(void)
{
	sweep((struct fault){ fail_reply, spare_replies });
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(allocations), CASE(commands), CASE(replies), {}
	};

	return run_case(cases, argc, argv);
}
