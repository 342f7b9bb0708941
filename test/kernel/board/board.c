// SPDX-License-Identifier: GPL-2.0-only
/*
 * Two CPU packages under a steady load: their RAPL registers, their clocks and the power that follows from those.
 * /proc/board shows them. They outlast the two drivers, as hardware does.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/spinlock.h>
#include "board.h"

/* 1/8 W, 61 uJ and 976 us. */
#define UNITS 0xa0e03
#define NANOJOULES_PER_UNIT 61035
#define RATED_WATTS 100
#define IDLE_MILLIWATTS 10000
#define FULL_MILLIWATTS 80000

#define LIMIT_POWER 0x7fff
#define LIMIT_ENABLED BIT(15)
#define LIMIT_LOCKED BIT_ULL(63)

static unsigned long long limits[SOCKETS];
module_param_array(limits, ullong, NULL, 0);
MODULE_PARM_DESC(limits, "Each package's limit register, as the firmware left it");

static DEFINE_SPINLOCK(lock);
static unsigned int clock_khz[SOCKETS] = { TOP_KHZ, TOP_KHZ };
/* The kernel takes a counter at 0 for no counter. */
static u64 nanojoules[SOCKETS] = { NSEC_PER_SEC, NSEC_PER_SEC };
static u64 counted_until_us;

/* The register's lower half is the long-term limit, and its upper half the short-term one. */
static u64 held_by(u32 half, u64 milliwatts)
{
	return half & LIMIT_ENABLED ? min_t(u64, milliwatts, (half & LIMIT_POWER) * 125) : milliwatts;
}

static u64 milliwatts(int socket)
{
	u64 wanted = IDLE_MILLIWATTS + (u64)(FULL_MILLIWATTS - IDLE_MILLIWATTS) * clock_khz[socket] / TOP_KHZ;

	return max_t(u64, IDLE_MILLIWATTS, held_by(limits[socket], held_by(limits[socket] >> 32, wanted)));
}

/* Call it under the lock, before anything that changes the power. */
static void count_energy(void)
{
	u64 now_us = ktime_to_us(ktime_get());
	int socket;

	for (socket = 0; socket < SOCKETS; socket++)
		nanojoules[socket] += milliwatts(socket) * (now_us - counted_until_us);
	counted_until_us = now_us;
}

int board_read(int socket, u64 number, u64 *value)
{
	int error = 0;

	spin_lock(&lock);
	count_energy();
	if (number == REGISTER_UNITS)
		*value = UNITS;
	else if (number == REGISTER_LIMIT)
		*value = limits[socket];
	else if (number == REGISTER_ENERGY)
		*value = (u32)(nanojoules[socket] / NANOJOULES_PER_UNIT);
	else if (number == REGISTER_INFO)
		*value = RATED_WATTS * 8;
	else
		error = -EIO;
	spin_unlock(&lock);
	return error;
}
EXPORT_SYMBOL_GPL(board_read);

int board_write(int socket, u64 number, u64 mask, u64 value)
{
	if (number != REGISTER_LIMIT || limits[socket] & LIMIT_LOCKED)
		return -EIO;
	spin_lock(&lock);
	count_energy();
	limits[socket] = (limits[socket] & ~mask) | value;
	spin_unlock(&lock);
	return 0;
}
EXPORT_SYMBOL_GPL(board_write);

void board_set_khz(int socket, unsigned int khz)
{
	spin_lock(&lock);
	count_energy();
	clock_khz[socket] = khz;
	spin_unlock(&lock);
}
EXPORT_SYMBOL_GPL(board_set_khz);

static int show(struct seq_file *file, void *unused)
{
	int socket;

	spin_lock(&lock);
	for (socket = 0; socket < SOCKETS; socket++)
		seq_printf(file, "{\"register\": \"0x%016llx\", \"khz\": %u, \"milliwatts\": %llu}\n",
			   limits[socket], clock_khz[socket], milliwatts(socket));
	spin_unlock(&lock);
	return 0;
}

static int __init board_init(void)
{
	counted_until_us = ktime_to_us(ktime_get());
	return proc_create_single("board", 0444, NULL, show) ? 0 : -ENOMEM;
}

static void __exit board_exit(void)
{
	remove_proc_entry("board", NULL);
}

module_init(board_init);
module_exit(board_exit);
MODULE_DESCRIPTION("Imitated CPU packages for wattmesh's tests");
MODULE_LICENSE("GPL");
