/** The lines of Flink's own configuration that serve its metrics at `url`. */
export function reporterSettings(url: string): string[] {
  return [
    'metrics.reporter.prom.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory',
    `metrics.reporter.prom.port: ${new URL(url).port || '9249'}`,
  ];
}
