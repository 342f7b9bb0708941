import type { Config } from '../config/schema.ts';
import type { Change } from '../runtime/change.ts';
import type { Elasticity, ElasticParts } from './scaling/elasticity.ts';

/** Loads elasticity when the settings first ask for it, at the start or at a reload. Gives the function that stops it. */
export async function followElasticity(parts: ElasticParts): Promise<() => Promise<void> | undefined> {
  let elasticity: Elasticity | undefined;
  const prepare = async (config: Config): Promise<Change> => {
    if (config.jobs.some(({ elastic }) => elastic))
      elasticity ??= new (await import('./scaling/elasticity.ts')).Elasticity(parts);
    return elasticity?.prepare(config) ?? { apply: () => undefined };
  };
  (await prepare(parts.config)).apply();
  parts.settings.prepare(prepare);
  return () => elasticity?.stop();
}
