// SPDX-License-Identifier: GPL-2.0-only
/* Takes the place of intel_rapl_msr: it hands the board's registers to the kernel's own intel_rapl_common. */
#include <linux/cpuhotplug.h>
#include <linux/intel_rapl.h>
#include <linux/module.h>
#include <linux/version.h>
#include "board.h"

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
#define NUMBER(reg) (reg)
#define BOTH_LIMITS 2
#define add_package(cpu, interface) rapl_add_package(cpu, interface)
#define remove_package rapl_remove_package
#else
#define NUMBER(reg) ((reg).val)
#define BOTH_LIMITS BIT(POWER_LIMIT2)
#define add_package(cpu, interface) rapl_add_package_cpuslocked(cpu, interface, true)
#define remove_package rapl_remove_package_cpuslocked
#endif

static int read_raw(int cpu, struct reg_action *action)
{
	int error = board_read(cpu, NUMBER(action->reg), &action->value);

	action->value &= action->mask;
	return error;
}

static int write_raw(int cpu, struct reg_action *action)
{
	return board_write(cpu, NUMBER(action->reg), action->mask, action->value);
}

/* Its type, where it has one, is 0: RAPL_IF_MSR. */
static struct rapl_if_priv interface = {
	.limits[RAPL_DOMAIN_PACKAGE] = BOTH_LIMITS,
	.read_raw = read_raw,
	.write_raw = write_raw,
};
static struct rapl_package *packages[SOCKETS];
static int hotplug_state;

static int cpu_came(unsigned int cpu)
{
	packages[cpu] = add_package(cpu, &interface);
	return PTR_ERR_OR_ZERO(packages[cpu]);
}

/* A package's zone goes with its last CPU. */
static int cpu_went(unsigned int cpu)
{
	remove_package(packages[cpu]);
	return 0;
}

static int __init board_rapl_init(void)
{
	NUMBER(interface.reg_unit) = REGISTER_UNITS;
	NUMBER(interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_LIMIT]) = REGISTER_LIMIT;
	NUMBER(interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_STATUS]) = REGISTER_ENERGY;
	NUMBER(interface.regs[RAPL_DOMAIN_PACKAGE][RAPL_DOMAIN_REG_INFO]) = REGISTER_INFO;

	interface.control_type = powercap_register_control_type(NULL, "intel-rapl", NULL);
	if (IS_ERR(interface.control_type))
		return PTR_ERR(interface.control_type);
	hotplug_state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "board/rapl:online", cpu_came, cpu_went);
	if (hotplug_state >= 0)
		return 0;
	powercap_unregister_control_type(interface.control_type);
	return hotplug_state;
}

static void __exit board_rapl_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	powercap_unregister_control_type(interface.control_type);
}

module_init(board_rapl_init);
module_exit(board_rapl_exit);
MODULE_DESCRIPTION("RAPL interface of the imitated board");
MODULE_LICENSE("GPL");
