import type { RouteParts } from '../http/route-parts.ts';
import type { Mesh } from '../mesh/mesh.ts';
import type { Log } from '../runtime/log.ts';
import type { LiveSettings } from './live-settings.ts';

/** What the agent's loops are made of. Each names the parts that it needs. */
export interface Parts extends RouteParts {
  readonly settings: LiveSettings;
  readonly mesh: Mesh;
  readonly log: Log;
}
