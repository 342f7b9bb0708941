/** Milliseconds on a clock that never steps back. Only differences mean anything. */
export type Clock = () => number;

export const monotonicMs: Clock = () => performance.now();
