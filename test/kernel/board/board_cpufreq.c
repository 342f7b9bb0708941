// SPDX-License-Identifier: GPL-2.0-only
/*
 * A cpufreq driver for the board, and a platform that can limit the frequency.
 * /proc/board_requests shows what was last written to each scaling_max_freq, which that file itself may hide.
 */
#include <linux/cpufreq.h>
#include <linux/module.h>
#include <linux/pm_qos.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include "board.h"

#define STEP_KHZ 200000
#define STEPS ((TOP_KHZ - BOTTOM_KHZ) / STEP_KHZ + 1)

static bool table;
module_param(table, bool, 0);
MODULE_PARM_DESC(table, "Offer a table of frequencies, like acpi-cpufreq, and not a range, like intel_pstate");

static struct cpufreq_frequency_table steps[STEPS + 1];
static struct cpufreq_policy *policies[SOCKETS];
static struct freq_qos_request platform_requests[SOCKETS];

static int set_platform_khz(const char *text, const struct kernel_param *unused)
{
	int cpu, khz, error = kstrtoint(text, 10, &khz);

	for (cpu = 0; cpu < SOCKETS && !error; cpu++)
		if (policies[cpu])
			freq_qos_update_request(&platform_requests[cpu], khz ?: FREQ_QOS_MAX_DEFAULT_VALUE);
	return error;
}
module_param_call(platform_khz, set_platform_khz, NULL, NULL, 0200);
MODULE_PARM_DESC(platform_khz, "The platform's own limit on every CPU; 0 lifts it");

/* A policy lasts while its CPU is offline, and so do its requests. */
static int policy_changed(struct notifier_block *unused, unsigned long event, void *data)
{
	struct cpufreq_policy *policy = data;
	struct freq_qos_request *request = &platform_requests[cpumask_first(policy->related_cpus)];

	policies[request - platform_requests] = event == CPUFREQ_CREATE_POLICY ? policy : NULL;
	if (event == CPUFREQ_CREATE_POLICY)
		freq_qos_add_request(&policy->constraints, request, FREQ_QOS_MAX, FREQ_QOS_MAX_DEFAULT_VALUE);
	else
		freq_qos_remove_request(request);
	return NOTIFY_OK;
}

static int init_policy(struct cpufreq_policy *policy)
{
	policy->min = policy->cpuinfo.min_freq = BOTTOM_KHZ;
	policy->max = policy->cpuinfo.max_freq = policy->cur = TOP_KHZ;
	policy->freq_table = table ? steps : NULL;
	return 0;
}

static int set_step(struct cpufreq_policy *policy, unsigned int index)
{
	board_set_khz(policy->cpu, steps[index].frequency);
	return 0;
}

static int verify_range(struct cpufreq_policy_data *policy)
{
	cpufreq_verify_within_cpu_limits(policy);
	return 0;
}

static int set_range(struct cpufreq_policy *policy)
{
	board_set_khz(policy->cpu, policy->max);
	return 0;
}

static struct cpufreq_driver table_driver = {
	.name = "board-table",
	/* Or a CPU that comes back would keep the clock that it left with. */
	.flags = CPUFREQ_NEED_UPDATE_LIMITS,
	.init = init_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_step,
	.attr = cpufreq_generic_attr,
};
static struct cpufreq_driver range_driver = {
	.name = "board-range",
	.init = init_policy,
	.verify = verify_range,
	.setpolicy = set_range,
};
static struct notifier_block policy_watcher = { .notifier_call = policy_changed };

/* A request starts unlimited, and the top frequency means the same. */
static int show(struct seq_file *file, void *unused)
{
	int cpu;

	for (cpu = 0; cpu < SOCKETS; cpu++)
		if (policies[cpu])
			seq_printf(file, "%d\n", min(policies[cpu]->max_freq_req->pnode.prio, TOP_KHZ));
	return 0;
}

static int __init board_cpufreq_init(void)
{
	int i, error;

	for (i = 0; i < STEPS; i++)
		steps[i].frequency = TOP_KHZ - i * STEP_KHZ;
	steps[STEPS].frequency = CPUFREQ_TABLE_END;

	cpufreq_register_notifier(&policy_watcher, CPUFREQ_POLICY_NOTIFIER);
	error = cpufreq_register_driver(table ? &table_driver : &range_driver);
	if (error)
		cpufreq_unregister_notifier(&policy_watcher, CPUFREQ_POLICY_NOTIFIER);
	else
		proc_create_single("board_requests", 0444, NULL, show);
	return error;
}

static void __exit board_cpufreq_exit(void)
{
	remove_proc_entry("board_requests", NULL);
	cpufreq_unregister_driver(table ? &table_driver : &range_driver);
	cpufreq_unregister_notifier(&policy_watcher, CPUFREQ_POLICY_NOTIFIER);
}

module_init(board_cpufreq_init);
module_exit(board_cpufreq_exit);
MODULE_DESCRIPTION("cpufreq driver of the imitated board");
MODULE_LICENSE("GPL");
