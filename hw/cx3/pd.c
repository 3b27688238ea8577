// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains and XRC domains. */
#include "pd.h"
#include "ucontext.h"

static int cx3_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	cx3_number_free(&to_cx3_dev(ibpd->device)->pd_numbers,
			cx3_pd_number(ibpd));
	return 0;
}

static int cx3_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct cx3_pd *pd = container_of(ibpd, struct cx3_pd, ibpd);
	struct mlx4_ib_alloc_pd_resp response = {};
	int err;

	err = cx3_number_alloc(&to_cx3_dev(ibpd->device)->pd_numbers,
			       &pd->number);
	if (err || !udata)
		return err;
	response.pdn = pd->number;
	err = cx3_write_response(udata, &response, sizeof(response));
	if (err)
		cx3_dealloc_pd(ibpd, udata);
	return err;
}

const struct ib_device_ops cx3_pd_ops = {
	.alloc_pd = cx3_alloc_pd,
	.dealloc_pd = cx3_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, cx3_pd, ibpd),
};

static int cx3_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	const struct ib_cq_init_attr smallest = { .cqe = 1 };
	struct cx3_dev *dev = to_cx3_dev(ibxrcd->device);
	struct cx3_xrcd *xrcd = to_cx3_xrcd(ibxrcd);
	int err;

	err = cx3_number_alloc(&dev->xrcd_numbers, &xrcd->number);
	if (err)
		return err;
	err = cx3_number_alloc(&dev->pd_numbers, &xrcd->idle_pd);
	if (err)
		goto free_number;
	xrcd->idle_cq = ib_create_cq(&dev->ibdev, NULL, NULL, NULL, &smallest);
	err = PTR_ERR_OR_ZERO(xrcd->idle_cq);
	if (err)
		goto free_pd;
	return 0;

free_pd:
	cx3_number_free(&dev->pd_numbers, xrcd->idle_pd);
free_number:
	cx3_number_free(&dev->xrcd_numbers, xrcd->number);
	return err;
}

static int cx3_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct cx3_dev *dev = to_cx3_dev(ibxrcd->device);
	struct cx3_xrcd *xrcd = to_cx3_xrcd(ibxrcd);

	ib_destroy_cq(xrcd->idle_cq);
	cx3_number_free(&dev->pd_numbers, xrcd->idle_pd);
	cx3_number_free(&dev->xrcd_numbers, xrcd->number);
	return 0;
}

const struct ib_device_ops cx3_xrcd_ops = {
	.alloc_xrcd = cx3_alloc_xrcd,
	.dealloc_xrcd = cx3_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, cx3_xrcd, ibxrcd),
};
