import { serveEngine, sourceContract } from '../../metrics/contract.ts';
import { FakeFlink, vertex } from './fake-flink.ts';

sourceContract('flink', {
  signals: ['backlog', 'busy', 'backPressure'],
  async connect(engine) {
    const flink = Object.assign(new FakeFlink(), { hosts: ['host-1'] });
    const job = flink.run('clicks', [vertex('source', ['host-1'])]);
    const url = await serveEngine(engine, (asked) => {
      const { atMs, startedMs, processed, backlog, busySeconds, backPressureSeconds } = engine.report;
      Object.assign(flink, { nowMs: engine.nowMs, jobs: engine.fault === 'empty' ? [] : [job] });
      job.changedAtMs = startedMs || -600_000;
      Object.assign(job.vertices[0].tasks[0], {
        ageMs: atMs - startedMs,
        records: processed,
        pending: backlog,
        busyMs: busySeconds * 1000,
        backPressuredMs: backPressureSeconds * 1000,
      });
      return flink.answer(asked);
    });
    return { type: 'flink', url };
  },
});
