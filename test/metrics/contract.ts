// What every source must do, whatever it reads. Time is virtual, and the engine is a stand-in that the test steers.
import { describe, expect, test } from 'vitest';
import { recordingLog } from '../support/helpers.ts';
import { expectWithin, fileWith, never, open, readingOf, serve } from './support.ts';

export const WALL_START_MS = 1_800_000_000_000;
const MAX_AGE_SECONDS = 20;

/** The job `clicks` on `host-1`. A stand-in shows `report`, or the `history` of reports, in its engine's format. */
export class Engine {
  nowMs = 0;
  rate = 1000;
  /** Records a second by which the backlog grows. */
  shortfall = 0;
  /** The job goes on, but no new report comes. */
  frozen = false;
  /** 'down', 'hung', 'garbage', or 'empty' for an engine that does not know the job. */
  fault = null;
  history = [];
  /** A function for each request that hangs, which ends it. */
  hangs = [];
  #totals;

  constructor() {
    this.restart();
    this.#totals.processed = 5_000_000;
    this.advance(0);
  }

  get report() {
    return this.history.at(-1);
  }

  restart() {
    this.#totals = { startedMs: this.nowMs, processed: 0, backlog: 0, busySeconds: 0, backPressureSeconds: 0 };
  }

  advance(ms) {
    const [totals, seconds] = [this.#totals, ms / 1000];
    this.nowMs += ms;
    totals.processed += this.rate * seconds;
    totals.backlog += this.shortfall * seconds;
    totals.busySeconds += (this.rate / 2000) * seconds;
    totals.backPressureSeconds += (this.rate / 10_000) * seconds;
    if (!this.frozen) this.history.push({ ...totals, atMs: this.nowMs, wallMs: WALL_START_MS + this.nowMs });
  }
}

/** Serves `answer(url)`, text or JSON, and plays every fault but 'empty'. An answer of undefined is a 404. */
export function serveEngine(engine, answer) {
  return serve((request, response) => {
    engine.authorization = request.headers.authorization;
    response.setHeader('date', new Date(WALL_START_MS + engine.nowMs).toUTCString());
    if (engine.fault === 'hung') return void engine.hangs.push(() => response.writeHead(503).end());
    if (engine.fault === 'down') return response.writeHead(503).end(`refused ${request.headers.authorization}`);
    if (engine.fault === 'garbage') return response.end('{"html": "<h1>Welcome</h1>"}');
    const body = answer(new URL(request.url, 'http://engine'));
    response.writeHead(body === undefined ? 404 : 200).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}

/**
 * `connect(engine)` gives the source's settings, without `maxAge`. `beforeRead(engine, source)` is for a source that is
 * told its figures. `signals` lists which of backlog, busy and backPressure it has. `http` says that it uses the shared
 * client. `settleSeconds` is how long it may take to show a change.
 */
export function sourceContract(name, { connect, beforeRead, signals, http = true, settleSeconds = 8 }) {
  async function start(moreSettings = {}) {
    const engine = new Engine();
    const { log, lines } = recordingLog();
    const context = { clock: () => engine.nowMs, cpuBusy: () => engine.rate / 2000, log };
    const source = await open({ ...(await connect(engine)), maxAge: `${MAX_AGE_SECONDS}s`, ...moreSettings }, context);
    const results = [];
    async function run(seconds) {
      for (let i = 0; i < seconds; i++) {
        engine.advance(1000);
        await beforeRead?.(engine, source);
        results.push(await source.read(never));
      }
      return results.at(-1);
    }
    const readings = () => results.flatMap((result) => result.readings ?? []);
    await run(settleSeconds);
    return { engine, source, run, results, readings, lines };
  }

  describe(`the ${name} source keeps the contract`, () => {
    test('it gives the true rate from its first reading on, over windows that are past', async () => {
      const { engine, run, readings } = await start();
      const last = readingOf(await run(5));
      expect(last).not.toHaveProperty('hold');
      expect(engine.nowMs - last.toMs).toBeLessThanOrEqual(settleSeconds * 1000);
      for (const { job, throughput, fromMs, toMs } of readings()) {
        expect(job).toBe('clicks');
        expectWithin(throughput, 1000, 0.01);
        expect(fromMs).toBeLessThan(toMs);
        expect(toMs).toBeLessThanOrEqual(engine.nowMs);
      }
    });

    test('it follows the load, and leaves unknown what it cannot see', async () => {
      const { engine, run } = await start();
      Object.assign(engine, { rate: 1500, shortfall: signals.includes('backlog') ? 2000 : 0 });
      const reading = readingOf(await run(settleSeconds));
      expectWithin(reading.throughput, 1500, 0.01);
      const truth = { backlog: engine.report.backlog, backlogGrowth: 2000, busy: 0.75, backPressure: 0.15 };
      for (const [key, wanted] of Object.entries(truth)) {
        if (!signals.includes(key.replace('Growth', ''))) expect(reading[key]).toBeNull();
        else expectWithin(reading[key], wanted, key === 'backlog' ? 0.5 : 0.02);
      }
    });

    test('input that stops becomes a throughput of 0, and comes back without a burst', async () => {
      const { engine, run, readings } = await start();
      engine.rate = 0;
      expect(readingOf(await run(settleSeconds)).throughput).toBe(0);
      engine.rate = 1000;
      expectWithin(readingOf(await run(settleSeconds)).throughput, 1000, 0.01);
      for (const { throughput } of readings()) expect(throughput).toBeLessThan(1010);
    });

    test('a restart shows as neither a negative rate, nor zero, nor a burst', async () => {
      const { engine, run, readings } = await start();
      engine.restart();
      readingOf(await run(settleSeconds));
      for (const { throughput } of readings()) expectWithin(throughput, 1000, 0.01);
    });

    test('figures that freeze for good are never zero, and are unknown after maxAge', async () => {
      const { engine, run, readings } = await start();
      engine.frozen = true;
      expect((await run(MAX_AGE_SECONDS + 2)).kind).toBe('unknown');
      expect((await run(MAX_AGE_SECONDS)).kind).toBe('unknown');
      for (const { throughput } of readings()) expectWithin(throughput, 1000, 0.01);
    });

    test.for(['down', 'garbage', 'empty'])('an engine that is %s is unknown, until it is back', async (fault) => {
      const { engine, run, readings } = await start();
      engine.fault = fault;
      const result = await run(MAX_AGE_SECONDS + 2);
      expect(result).toEqual({ kind: 'unknown', reason: expect.stringMatching(/\w+ \w+/) });
      engine.fault = null;
      readingOf(await run(settleSeconds));
      for (const { throughput } of readings()) expectWithin(throughput, 1000, 0.01);
    });

    test('a read ends when it is aborted, and the next one works', async () => {
      const { engine, source, run } = await start(beforeRead ? {} : { timeout: '10m' });
      engine.fault = 'hung';
      engine.advance((MAX_AGE_SECONDS + 1) * 1000);
      expect((await source.read(AbortSignal.timeout(20))).kind).toBe('unknown');
      expect((await source.read(AbortSignal.abort())).kind).toBe('unknown');
      engine.fault = null;
      for (const end of engine.hangs) end();
      readingOf(await run(settleSeconds));
    });

    test('a secret file that is missing ends the start, naming the key', async () => {
      const settings = { ...(await connect(new Engine())), tokenFile: '/nonexistent/token' };
      await expect(open(settings)).rejects.toMatchObject({ name: 'SettingError', key: 'jobs[0].source.tokenFile' });
    });

    if (!http) return;

    test('it sends its token, and shows it in no reason or log', async () => {
      const { engine, run, results, lines } = await start({ tokenFile: fileWith('s3cr3t\n') });
      expect(engine.authorization).toBe('Bearer s3cr3t');
      engine.fault = 'down';
      expect((await run(MAX_AGE_SECONDS + 2)).kind).toBe('unknown');
      expect(JSON.stringify([results, lines])).not.toContain('s3cr3t');
    });
  });
}
