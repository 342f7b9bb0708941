const mangled = (text) => text.replace(/[^\w:]/g, '_');

/** A TaskManager's page as Flink's reporter writes it. A task with a `source` has those gauges on its source operator. */
export function page(tasks) {
  const lines = tasks.flatMap((task) => {
    const { job = 'clicks', vertex = 'feed', index = 0, attempt = 0, ageMs, records, busyMs, source } = task;
    const { backPressuredMs = 0, queued = 0 } = task;
    const labels = `job_id="${mangled(job)}0f",task_id="${vertex}",task_attempt_id="${vertex}_${index}_${attempt}",job_name="${mangled(job)}",subtask_index="${index}",`;
    const ofTask = {
      accumulateBusyTimeMs: busyMs,
      accumulateBackPressuredTimeMs: backPressuredMs,
      accumulateIdleTimeMs: ageMs - backPressuredMs - busyMs || 0,
      busyTimeMsPerSecond: (1000 * busyMs) / ageMs,
      numRecordsIn: source ? 0 : records,
      numBytesIn: source ? 0 : 100 * records,
      Shuffle_Netty_Input_Buffers_inputQueueSize: 100 * queued,
    };
    const ofOperator = Object.entries({ numRecordsIn: records, numRecordsOut: records, ...source });
    const operator = `operator_name="${source ? 'Source:_clicks_1_' : 'Calc_2_'}",`;
    return [
      ...Object.entries(ofTask).map(([name, value]) => `flink_taskmanager_job_task_${name}{${labels}} ${value}`),
      ...ofOperator.map(
        ([name, value]) => `flink_taskmanager_job_task_operator_${name}{${labels}${operator}} ${value}`,
      ),
    ];
  });
  return ['flink_taskmanager_Status_JVM_CPU_Time{host="a",} 1.5E9', ...lines, ''].join('\n');
}
