// The installed agent in the guest, under the shipped unit.
import { expect } from 'vitest';
import { readBoard } from './board.ts';
import { eventually, run } from './guest.ts';

const JOB = {
  name: 'steady',
  slo: { maxDelay: '5m' },
  source: {
    type: 'exporter',
    url: 'http://127.0.0.1:9249/cgi-bin/metrics',
    processed: 'processed_total',
    backlog: 'backlog',
    busy: 'busy_seconds_total',
  },
};
const API = 'http://127.0.0.1:7401';
const ENDED = /inactive|failed/;

const systemctl = (command) => run(`systemctl ${command} wattmesh`);
const signalAgent = (name) => systemctl(`kill --kill-whom main --signal ${name}`);
const state = () => systemctl('show --value --property ActiveState');
const ended = () => eventually(async () => expect(await state()).toMatch(ENDED));

/** With no `job`, only a ceiling sets a cap. The usual lease is so long that it restores nothing within a test. */
export async function configure({ job = false, lease = '10m', power = {} } = {}) {
  const settings = {
    name: 'guest',
    mesh: { listen: '127.0.0.1:7400' },
    http: { tokenFile: 'token' },
    power,
    control: { mode: 'enforce', lease },
    jobs: job ? [JOB] : [],
  };
  await run(`echo '${JSON.stringify(settings)}' >/etc/wattmesh/wattmesh.yaml`);
}

export async function start(settings) {
  await configure(settings);
  await systemctl('start');
  await eventually(() => run(`wget -qO- ${API}/readyz`));
}

/** The agent refuses a pause until it leads, and a ceiling until it has a driver. */
async function post(route, body = {}) {
  const request = `--header "Authorization: Bearer $(</etc/wattmesh/token)" --post-data '${JSON.stringify(body)}'`;
  await eventually(() => run(`wget -qO- ${request} ${API}/v1/${route}`));
}

export const setCeiling = (watts) => post('ceiling', { watts });
export const pause = () => post('pause');

/** Freezes the agent while the board `isCapped`, so that it cannot lift the cap for a reason of its own. */
export async function freezeWhile(isCapped) {
  await eventually(async () => {
    expect(await readBoard()).toSatisfy(isCapped);
    await signalAgent('STOP');
    const frozen = await readBoard();
    if (!isCapped(frozen)) await signalAgent('CONT');
    expect(frozen).toSatisfy(isCapped);
  });
}

/** systemd thaws a frozen agent, just after it has told it to end. */
export async function stop() {
  await systemctl('stop');
  expect(await systemctl('show --value --property Result')).toBe('success');
}

/** The unit ends once the guardian has. */
export async function kill() {
  await signalAgent('KILL');
  await ended();
}

/** Kills the agent and its guardian, frozen so that neither sees the other die. */
export async function crash() {
  await systemctl('kill --signal STOP');
  await systemctl('kill --signal KILL');
  await ended();
}

/** Leaves no agent, and nothing that one has stored. */
export async function wipe() {
  if (!ENDED.test(await state())) await crash();
  await run('rm -rf /var/lib/wattmesh /run/wattmesh');
}
