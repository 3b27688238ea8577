// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Names the optional features that the card and its port offer to this process. */

#include "cards.h"

int main(void)
{
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_device_attr_ex attr;

	open_cards();
	require(!ibv_query_device_ex(far.context, NULL, &attr));
	if (attr.orig_attr.atomic_cap != IBV_ATOMIC_NONE)
		puts("atomics");
	if (attr.orig_attr.device_cap_flags &
	    (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B))
		puts("windows");
	if (attr.hca_core_clock && !ibv_query_rt_values_ex(far.context, &clock))
		puts("timestamps");
	if (create_group_ah())
		puts("multicast");
	return 0;
}
