// The three searches of C. Gulden, "Towards Energy-Efficient Distributed Data-Stream Processing" (FAU, 2017).
// Each sets caps, then yields for one wait, and is told whether the throughput held.
import type { Subject } from './subject.ts';

export type Search = Generator<void, void, boolean>;

/** Host after host, one step at a time. It takes wait x (sum of the savings) / step, and one failed step a host. */
function* linear(hosts: readonly Subject[], stepWatts: number): Search {
  for (const host of hosts) {
    while (host.canGoLower(stepWatts)) {
      host.try(host.heldWatts - stepWatts);
      if (!(yield)) break;
      host.confirm();
    }
    host.finish();
  }
}

/** Puts hosts back one at a time until the throughput returns, and finishes the last. Without a return, all. */
function* blame(hosts: readonly Subject[]): Search {
  for (const [index, host] of hosts.entries()) {
    host.putBack();
    if (!(yield)) continue;
    host.finish();
    for (const innocent of hosts.slice(index + 1)) innocent.confirm();
    return;
  }
  for (const host of hosts) host.finish();
}

/** All hosts at once. It takes at most wait x (largest saving / step + N(N+1)/2), and one failed step a host. */
function* parallel(hosts: readonly Subject[], stepWatts: number): Search {
  for (;;) {
    for (const host of hosts) if (!host.finished && !host.canGoLower(stepWatts)) host.finish();
    const going = hosts.filter((host) => !host.finished);
    if (going.length === 0) return;
    for (const host of going) host.try(host.heldWatts - stepWatts);
    if (yield) for (const host of going) host.confirm();
    else yield* blame(going);
  }
}

/** Host after host, from half its power. The thesis only proposes it; we bisect until the gap is one step. */
function* binary(hosts: readonly Subject[], stepWatts: number): Search {
  for (const host of hosts) {
    let failedWatts = 0;
    while (host.canGoLower(failedWatts + stepWatts)) {
      host.try((failedWatts + host.heldWatts) / 2);
      if (yield) host.confirm();
      else failedWatts = host.triedWatts;
    }
    host.finish();
  }
}

export const SEARCHES = { linear, parallel, binary };
