// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hands the local port a trap by directed route, which no firmware ever sends. */

#include <arpa/inet.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>

#include "check.h"

#define MAD_SIZE	256
#define PERMISSIVE_LID	0xffff

/* Offsets in the packet. Its hop count and its source LID stay zero. */
enum { BASE_VERSION, CLASS, CLASS_VERSION, METHOD, HOP_POINTER = 6, DIRECTED_DLID = 34 };

int main(void)
{
	struct ib_user_mad_reg_req2 agent = { 0 };
	struct {
		struct ib_user_mad_hdr header;
		uint8_t mad[MAD_SIZE];
	} packet = {
		.header.lid = htons(PERMISSIVE_LID),
		.mad = {
			[BASE_VERSION] = 1, [CLASS] = 0x81, [CLASS_VERSION] = 1, [METHOD] = 0x05,
			[HOP_POINTER] = 1, [DIRECTED_DLID] = 0xff, 0xff,
		},
	};
	int port = open("/dev/infiniband/umad0", O_RDWR);

	require(port >= 0);
	require(!ioctl(port, IB_USER_MAD_REGISTER_AGENT2, &agent));
	packet.header.id = agent.id;
	require_equal(write(port, &packet, sizeof(packet)), sizeof(packet));
	return 0;
}
