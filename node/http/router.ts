import { HttpError, NO_SUCH_ROUTE, type Route } from '../api/route.ts';

type Params = Record<string, string>;

function decodePath(path: string): string[] {
  try {
    return path.split('/').map(decodeURIComponent);
  } catch {
    throw new HttpError(400, 'The path has a stray %. Write it as %25.');
  }
}

function match(pattern: string, parts: readonly string[]): Params | null {
  const expected = decodePath(pattern);
  if (expected.length !== parts.length) return null;
  const params: Params = {};
  for (const [index, name] of pattern.split('/').entries()) {
    const part = parts[index] ?? '';
    if (name.startsWith(':')) params[name.slice(1)] = part;
    else if (expected[index] !== part) return null;
  }
  return params;
}

export function findRoute(
  routes: readonly Route[],
  method: string | undefined,
  path: string,
): { route: Route; params: Params } {
  const parts = decodePath(path);
  let other: Route | undefined;
  for (const route of routes) {
    const params = match(route.path, parts);
    if (params && route.method === method) return { route, params };
    if (params) other = route;
  }
  if (other) throw new HttpError(405, `${other.path} takes ${other.method}.`);
  throw new HttpError(404, NO_SUCH_ROUTE);
}
