import type { Accounts } from '../history/accounts/accounts.ts';
import type { Config } from '../config/schema.ts';
import type { Replica } from '../consensus/replica.ts';
import type { SharedCommand, SharedState } from '../control/shared-state.ts';
import type { EventStore } from '../history/events/event-store.ts';
import type { Mesh } from '../mesh/mesh.ts';
import type { View } from '../model/view.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Calls } from '../consensus/calls.ts';
import type { LiveSettings } from './live-settings.ts';

/** What the agent's loops are made of. Each names the parts that it needs. */
export interface Parts {
  /** `settings.config`, which a reload changes in place. */
  readonly config: Config;
  readonly settings: LiveSettings;
  readonly mesh: Mesh;
  readonly replica: Replica<SharedState, SharedCommand>;
  readonly calls: Calls;
  readonly events: EventStore;
  readonly accounts: Accounts;
  readonly view: View;
  readonly clock: Clock;
  readonly log: Log;
}
