// The JSON of the routes under /v1/cache. Programs depend on it: add fields, and change none.
import type { CacheAnswer } from './answers.ts';

/** What `POST /v1/cache/import` takes. No figure is rounded. */
export interface CacheFileAnswer {
  readonly format: 'wattmesh-cache';
  readonly version: 1;
  readonly entries: readonly (CacheAnswer['entries'][number] & { readonly peakThroughput: number | null })[];
}

export interface CacheChangeAnswer {
  /** The hosts that drop what they hold in memory, and start from the cache. */
  readonly hosts: readonly string[];
  /** How many entries were forgotten, or imported. */
  readonly entries: number;
  readonly warnings: readonly string[];
}
