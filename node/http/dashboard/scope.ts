import { useEffect, useState } from 'preact/hooks';

/** What the charts and the decisions are about: `host=NAME` or `job=NAME` as in a query, or empty for the cluster. */
export type Scope = string;

export const scopeOf = (kind: 'host' | 'job', name: string): Scope => new URLSearchParams({ [kind]: name }).toString();
export const nameIn = (scope: Scope, kind: 'host' | 'job'): string | null => new URLSearchParams(scope).get(kind);

/** It lives in the address, so that a view can be linked to. One that is not in `known` counts as the cluster. */
export function useScope(known: readonly Scope[]): [Scope, (scope: Scope) => void] {
  const [scope, setScope] = useState(location.hash.slice(1));
  useEffect(() => {
    const follow = (): void => setScope(location.hash.slice(1));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const choose = (next: Scope): void => {
    history.replaceState(null, '', next === '' ? location.pathname : `#${next}`);
    setScope(next);
  };
  return [known.includes(scope) ? scope : '', choose];
}
