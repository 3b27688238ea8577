/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What ib_cx3 offers kernel consumers beyond the verbs. */
#ifndef RDMA_CX3_H
#define RDMA_CX3_H

struct ib_cq;

int cx3_resize_cq(struct ib_cq *ibcq, int entries);

#endif
