import { useEffect, useState } from 'preact/hooks';

/** A frozen agent accepts a connection and never answers. */
const TIMEOUT_MS = 4000;

export interface Polled<Answer> {
  /** The last answer for this path, which stays while the agent is away. */
  readonly answer: Answer | null;
  readonly atMs: number;
  readonly failing: boolean;
}

const NOTHING = { answer: null, atMs: 0, failing: false };

/** Asks again `everyMs` after each answer, and not at all while the tab is hidden or `path` is null. */
export function usePolled<Answer>(path: string | null, everyMs: number): Polled<Answer> {
  const [polled, setPolled] = useState<Polled<Answer> & { path: string | null }>({ ...NOTHING, path });
  useEffect(() => {
    if (path === null) return;
    let [timer, ended, busy] = [0, false, false];
    const poll = async (): Promise<void> => {
      clearTimeout(timer);
      if (document.hidden || busy) return;
      busy = true;
      const answer = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) })
        .then((response) => (response.ok ? (response.json() as Promise<Answer>) : null))
        .catch(() => null);
      busy = false;
      if (ended) return;
      setPolled((last) =>
        answer
          ? { path, answer, atMs: Date.now(), failing: false }
          : { ...(last.path === path ? last : NOTHING), path, failing: true },
      );
      timer = window.setTimeout(wake, everyMs);
    };
    const wake = (): void => void poll();
    wake();
    document.addEventListener('visibilitychange', wake);
    return () => {
      ended = true;
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', wake);
    };
  }, [path, everyMs]);
  return polled.path === path ? polled : NOTHING;
}
