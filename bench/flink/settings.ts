export type FlinkSettings = Readonly<Record<string, string | number | boolean>>;

/** Addresses and memory sizes, without which Flink does not start on loopback. All else is Flink's default. */
export const REQUIRED_SETTINGS: FlinkSettings = {
  ...Object.fromEntries(
    [
      'jobmanager.rpc.address',
      'jobmanager.bind-host',
      'rest.address',
      'rest.bind-address',
      'taskmanager.host',
      'taskmanager.bind-host',
    ].map((key) => [key, '127.0.0.1']),
  ),
  // Flink's start scripts would work these out.
  'taskmanager.cpu.cores': 1,
  'taskmanager.memory.task.heap.size': '256m',
  'taskmanager.memory.task.off-heap.size': '0m',
  'taskmanager.memory.framework.heap.size': '128m',
  'taskmanager.memory.framework.off-heap.size': '128m',
  'taskmanager.memory.managed.size': '32m',
  'taskmanager.memory.network.min': '32m',
  'taskmanager.memory.network.max': '32m',
  'taskmanager.memory.jvm-metaspace.size': '256m',
  'taskmanager.memory.jvm-overhead.min': '192m',
  'taskmanager.memory.jvm-overhead.max': '192m',
};

/** For figures that are fresh, and jobs that can be rescaled. */
export const TUNED_SETTINGS: FlinkSettings = {
  'jobmanager.scheduler': 'adaptive',
  'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling': '1 s',
  'metrics.fetcher.update-interval': '250 ms',
  'execution.buffer-timeout.interval': '20 ms',
  'execution.checkpointing.interval': '10 s',
  // A checkpoint need not queue behind the records of a host that is held back.
  'execution.checkpointing.unaligned.enabled': true,
  'execution.checkpointing.aligned-checkpoint-timeout': '1 s',
};

export function reporterSettings(port: number): FlinkSettings {
  return {
    'metrics.reporter.prom.factory.class': 'org.apache.flink.metrics.prometheus.PrometheusReporterFactory',
    'metrics.reporter.prom.port': port,
  };
}
