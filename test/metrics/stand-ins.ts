// How each system shows the contract's engine. test/real/sources checks the sources against the systems themselves.
import { WALL_START_MS } from './contract.ts';

/** Each series is named after the field of the engine's report that it shows. */
export const SERIES = {
  processed: 'processed',
  backlog: 'backlog',
  busy: 'busySeconds',
  backPressure: 'backPressureSeconds',
};

export function exporterPage({ report, fault }) {
  const names = fault === 'empty' ? [] : Object.values(SERIES);
  return names.map((name) => `# HELP ${name} About ${name}.\n${name}{job="clicks"} ${report[name]}\n`).join('');
}

export function prometheusAnswer({ report, fault, nowMs }, url) {
  const [, computed, name] = /^\((sum\()?(\w+)/.exec(url.searchParams.get('query'));
  const now = (WALL_START_MS + nowMs + 7) / 1000;
  const result = [
    { metric: computed ? {} : { __name__: name, job: 'clicks' }, value: [now, String(report[name])] },
    { metric: { job: 'clicks', wattmesh_stamp: '1' }, value: [now, String(report.wallMs / 1000)] },
  ];
  return { status: 'success', data: { resultType: 'vector', result: fault === 'empty' ? [] : result } };
}

export function graphiteAnswer({ history, fault, nowMs }, url) {
  const target = url.searchParams.get('target');
  const seconds = -parseInt(url.searchParams.get('from'));
  const datapoints = Array.from({ length: seconds }, (_, i) => {
    const atMs = nowMs - (seconds - 1 - i) * 1000;
    const report = atMs === nowMs ? undefined : history.find((each) => each.atMs === atMs);
    return [report?.[target] ?? null, (WALL_START_MS + atMs) / 1000];
  });
  return fault === 'empty' ? [] : [{ target, tags: { name: target }, datapoints }];
}

/** The spout runs on another host and the bolt on ours. The fields are those of Storm 2's UIHelpers. */
export function stormAnswer({ report, fault, status = 'ACTIVE', failed = 0, capacity = '0.500' }, url) {
  const uptimeSeconds = (report.atMs - report.startedMs) / 1000;
  const spout = { id: '[2-2]', host: 'host-2.example.com', uptimeSeconds, emitted: report.processed / 10, failed };
  const bolt = { id: '[3-3]', host: 'host-1.example.com', uptimeSeconds, emitted: 0, executed: report.processed };
  return {
    summary: { topologies: fault === 'empty' ? [] : [{ id: 'clicks-1-1800000000', name: 'clicks', status }] },
    'clicks-1-1800000000': {
      spouts: [{ spoutId: 'lines' }],
      bolts: [{ boltId: 'count words/1' }],
      workers: [
        { host: spout.host, port: 6700, componentNumTasks: { lines: 1 } },
        { host: bolt.host, port: 6700, componentNumTasks: { 'count words/1': 1, __acker: 1 } },
      ],
    },
    'clicks-1-1800000000/component/lines': { executorStats: [spout] },
    'clicks-1-1800000000/component/count%20words%2F1': { executorStats: [{ ...bolt, failed: 0, capacity }] },
  }[url.pathname.replace('/api/v1/topology/', '')];
}
