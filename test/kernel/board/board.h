/* SPDX-License-Identifier: GPL-2.0-only */
#include <linux/types.h>

/* Each socket has one CPU, so a CPU's number is its socket's. */
#define SOCKETS 2
#define BOTTOM_KHZ 800000
#define TOP_KHZ 3000000

/* Intel's numbers, and the layouts of its Software Developer's Manual, volume 3B, "Package RAPL Domain". */
enum board_register {
	REGISTER_UNITS = 0x606,
	REGISTER_LIMIT = 0x610,
	REGISTER_ENERGY = 0x611,
	REGISTER_INFO = 0x614,
};

int board_read(int socket, u64 number, u64 *value);
int board_write(int socket, u64 number, u64 mask, u64 value);
void board_set_khz(int socket, unsigned int khz);
