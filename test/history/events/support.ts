import { EventStore } from '../../../node/history/events/event-store.ts';
import { recordingLog, scratchDir } from '../../support/helpers.ts';

const inputs = {
  ...Object.fromEntries(
    [
      'watts',
      'throughput',
      'delaySeconds',
      'maxDelaySeconds',
      'backlog',
      'busy',
      'health',
      'floorWatts',
      'allowanceWatts',
      'ceilingWatts',
    ].map((key) => [key, null]),
  ),
  wattsOrigin: 'modelled',
  tokenSpent: false,
};

export const event = (more) => ({
  host: 'a',
  kind: 'lower',
  oldWatts: 80,
  newWatts: 70,
  reason: 'testing',
  leader: 'a',
  term: 1,
  learnedLater: false,
  inputs,
  ...more,
});

export const openStore = (dir = scratchDir()) => EventStore.open(dir, recordingLog().log);
