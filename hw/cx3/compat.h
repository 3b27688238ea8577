/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What differs between kernels. Kbuild looks for each feature in the headers. */
#ifndef CX3_COMPAT_H
#define CX3_COMPAT_H

#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef CX3_HAVE_BLOCK_ITER_HEADER
#include <rdma/iter.h>
#endif

#endif
