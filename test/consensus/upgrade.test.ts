import { encode } from 'cborg';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { Participant } from '../../node/consensus/core/participant.ts';
import { NO_SNAPSHOT } from '../../node/consensus/core/raft-log.ts';
import { blankStored } from '../../node/consensus/core/stored.ts';

const COMPACT_ENTRIES = 4;
const machineOf = (shape) => ({
  initial: {},
  stateSchema: z.object(shape).partial(),
  commandSchema: z.object(shape).partial(),
  apply: (state, command) => ({ ...state, ...command }),
});
const OLD = machineOf({ paused: z.boolean() });
const NEW = machineOf({ paused: z.union([z.boolean(), z.string()]), budget: z.number() });

/** Runs the old version on a committed log, and starts the new one on what it leaves. */
function upgradeAfter(snapshotState, commands) {
  const entries = commands.map((command, i) => ({
    index: i + 2,
    term: 1,
    payload: { kind: 'command', proposal: String(i), command: encode(command) },
  }));
  const head = { ...blankStored(Math.random).head, term: 1, commit: entries.length + 1 };
  const start = (machine, stored) => {
    const self = { id: 'a', name: 'a', address: 'a:1' };
    const options = { self, expect: 3, random: Math.random, seeds: () => [], compactEntries: COMPACT_ENTRIES };
    return new Participant({ ...options, machine }, stored, 0);
  };
  const old = start(OLD, { head, snapshot: { ...NO_SNAPSHOT, index: 1, state: encode(snapshotState) }, entries });
  const { notes } = old.drain(0);
  const { snapshot } = old.raft.log;
  const { state } = start(NEW, { head, snapshot, entries: old.raft.log.slice(snapshot.index) }).applier;
  return { state, notes, compacted: snapshot.index > 1 };
}
const filler = (count) => Array(count).fill({});

test.each([
  ['a command that it cannot read', {}, { paused: 'host-1' }],
  ['a field of a command that it does not know', {}, { budget: 300 }],
  ['a snapshot that it cannot read', { paused: 'host-1' }, {}],
  ['a field of a snapshot that it does not know', { budget: 300 }, {}],
])('an older agent keeps %s for its upgrade', (_, snapshotState, command) => {
  const { state, notes } = upgradeAfter(snapshotState, [command, ...filler(COMPACT_ENTRIES)]);
  expect(state).toEqual({ ...snapshotState, ...command });
  expect(notes).toEqual([{ level: 'error', text: expect.stringContaining('upgrade this agent') }]);
});

test('what it can read is compacted as usual, and the rest does not pile up for ever', () => {
  expect(upgradeAfter({ paused: true }, filler(COMPACT_ENTRIES))).toMatchObject({ compacted: true, notes: [] });
  const { compacted, notes } = upgradeAfter({ budget: 300 }, filler(16 * COMPACT_ENTRIES));
  expect([compacted, notes.at(-1).text]).toEqual([true, expect.stringContaining('delete dataDir/raft')]);
});
