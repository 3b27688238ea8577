/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A topology file with a switch, two cards and a router. */
#ifndef SIM_TESTS_DISCOVERED_H
#define SIM_TESTS_DISCOVERED_H

/* As ibnetdiscover --grouping --full prints it. */
#define DISCOVERED \
	"#\n# Topology file: generated on Thu Jan  1 00:00:00 1970\n#\n" \
	"\nChassis 1 (guid 0x8f10400400e00)\n" \
	"\nvendid=0x8f1\ndevid=0x5a5a\nsysimgguid=0x8f10400400e00\t\t# Chassis 1\n" \
	"switchguid=0x8f10400400e2a(8f10400400e2b)\t# Line 1\n" \
	"Switch\t24 \"S-0008f10400400e2a\"\t\t# \"a \"leaf\" #1\" base port 0 lid 6 lmc 0\n" \
	"[3][ext 9]\t\"H-0002c9030000abc0\"[2](2c9030000abc5) \t\t# \"lid 9 1xSDR\" lid 4 4xQDR\n" \
	"[24]\t\"R-0002c9030000def0\"[1](2c9030000def1) \t\t# \"gate\" lid 5 1xDDR s=2 w=1 v=4\n" \
	"[7]\t\"H-0002c9030000abd0\"[1](2c9030000abd1) \t\t# \"b\" lid 7 4xHDR\n" \
	"\nNon-Chassis Nodes\n" \
	"\nvendid=0x2c9\ndevid=0x1003\nsysimgguid=0x2c9030000abc3\ncaguid=0x2c9030000abc0\n" \
	"Ca\t2 \"H-0002c9030000abc0\"\t\t# \"lid 9 1xSDR\"\n" \
	"[2](2c9030000abc5) \t\"S-0008f10400400e2a\"[3][ext 9]\t\t# lid 4 lmc 0 \"x\" lid 6 4xQDR\n" \
	"\ncaguid=0x2c9030000abd0\n" \
	"Ca\t1 \"H-0002c9030000abd0\"\t\t# \"b\"\n" \
	"[1](2c9030000abd1) \t\"S-0008f10400400e2a\"[7]\t\t# lid 7 lmc 0 \"x\" lid 6 4xHDR\n" \
	"\nrtguid=0x2c9030000def0\n" \
	"Rt\t1 \"R-0002c9030000def0\"\t\t# \"gate\"\n" \
	"[1](2c9030000def1) \t\"S-0008f10400400e2a\"[24]\t\t# lid 5 lmc 0 \"x\" lid 6 1xDDR\n"

#endif
