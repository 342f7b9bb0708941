import type { JobName } from './testbed.ts';

export type SourceName = 'rest' | 'reporter';

/** How often the figures of each are new: by Flink's default, and by the agent's default interval. */
export const REFRESH_SECONDS: Readonly<Record<SourceName, number>> = { rest: 10, reporter: 1 };

export interface Case {
  readonly name: string;
  readonly jobs: readonly JobName[];
  /** An agent for each. */
  readonly sources: readonly SourceName[];
  readonly maxDelaySeconds: number;
  /** Null: the agents only observe, while the job is starved by hand and then left to drain. */
  readonly enforcedSeconds: number | null;
}

const jobs = ['datagen', 'kafka'] as const;

export const CASES: readonly Case[] = [
  { name: 'rest-2s', jobs, sources: ['rest'], maxDelaySeconds: 2, enforcedSeconds: 45 },
  { name: 'rest-30s', jobs, sources: ['rest'], maxDelaySeconds: 30, enforcedSeconds: 100 },
  { name: 'reporter-2s', jobs, sources: ['reporter'], maxDelaySeconds: 2, enforcedSeconds: 100 },
  { name: 'starved', jobs: ['kafka'], sources: ['rest', 'reporter'], maxDelaySeconds: 2, enforcedSeconds: null },
];
