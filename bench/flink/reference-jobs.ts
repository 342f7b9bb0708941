/** The jobs of examples/. */
export interface ReferenceJob {
  /** Its class, and the name that it runs under. */
  readonly name: string;
  /** A job with two lanes runs each on one host, and the feed and the join on the third. */
  readonly lanes: 1 | 2;
  /** How many records reach the last stage for each that is offered. */
  readonly fanOut: number;
}

export const WORD_COUNT: ReferenceJob = { name: 'SentenceWordCount', lanes: 1, fanOut: 10 };

export const REFERENCE_JOBS: readonly ReferenceJob[] = [
  WORD_COUNT,
  { name: 'BargainIndex', lanes: 1, fanOut: 1 },
  { name: 'TweetAnalysis', lanes: 2, fanOut: 2 },
  { name: 'ClickAnalysis', lanes: 2, fanOut: 2 },
];
