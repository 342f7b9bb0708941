import { nearest } from '../model/nearest.ts';
import { HttpError } from './route.ts';

/** A name that nobody has is a 404, which offers the nearest one. */
export function memberNamed<Named extends { readonly name: string }>(members: readonly Named[], name: string): Named {
  const member = members.find((each) => each.name === name);
  if (member) return member;
  const meant = nearest(
    name,
    members.map((each) => each.name),
  );
  const remedy = meant === undefined ? '`wattmesh members` lists them.' : `Did you mean ${meant}?`;
  throw new HttpError(404, `No member is named ${name}. ${remedy}`);
}

/** The `host` parameter, which must name a member or this agent; null if it is not given. */
export function hostParameter(
  query: URLSearchParams,
  self: string,
  members: readonly { readonly name: string }[],
): string | null {
  const name = query.get('host');
  return name === null || name === self ? name : memberNamed(members, name).name;
}
