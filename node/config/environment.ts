// `WATTMESH_*` variables, which outrank the file. Each setting has one: `control.budgetWatts` is
// WATTMESH_CONTROL_BUDGET_WATTS.
import { parse } from 'yaml';
import * as z from 'zod';
import { UserError } from '../model/errors.ts';
import { nearest } from '../model/nearest.ts';
import { configSchema } from './schema.ts';
import type { Override } from './yaml-file.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

const PREFIX = 'WATTMESH_';

interface SettingSchema {
  readonly path: readonly string[];
  readonly schema: z.core.$ZodType;
}

function variableOf(path: readonly string[]): string {
  return (
    PREFIX +
    path
      .join('_')
      .replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')
      .toUpperCase()
  );
}

function unwrapped(schema: z.core.$ZodType): z.core.$ZodType {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrapped(schema.unwrap()) : schema;
}

function settingsOf(wrapped: z.core.$ZodType, path: readonly string[] = []): SettingSchema[] {
  const schema = unwrapped(wrapped);
  if (!(schema instanceof z.ZodObject)) return [{ path, schema }];
  return Object.entries<z.core.$ZodType>(schema.shape).flatMap(([key, inner]) => settingsOf(inner, [...path, key]));
}

const byVariable = (): Map<string, SettingSchema> =>
  new Map(settingsOf(configSchema).map((setting) => [variableOf(setting.path), setting]));

function valueOf(variable: string, text: string, { schema }: SettingSchema): unknown {
  if (schema instanceof z.ZodNumber) return /^[-+]?[\d.]+(e[-+]?\d+)?$/i.test(text) ? Number(text) : text;
  if (!(schema instanceof z.ZodArray)) return text;
  // An IPv6 address starts with a bracket too, but no list of them ends with one.
  if (!(schema.element instanceof z.ZodObject) && !/^\[.*\]$/s.test(text)) return text.split(/\s*,\s*/).filter(Boolean);
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    throw new UserError(`${variable} is not a list`, 'Write it in JSON or YAML, as in the file');
  }
}

/** An empty variable counts as unset, as a template that had nothing to fill in leaves it. */
export function overridesOf(environment: Environment): Override[] {
  return [...byVariable()].flatMap(([origin, setting]) => {
    const text = environment[origin]?.trim();
    return text ? [{ origin, path: setting.path, value: valueOf(origin, text, setting) }] : [];
  });
}

/** Only warnings, since Kubernetes makes variables such as WATTMESH_SERVICE_HOST for a service of this name. */
export function mistypedVariables(environment: Environment): string[] {
  const known = [...byVariable().keys(), `${PREFIX}CONFIG`].map((variable) => variable.slice(PREFIX.length));
  return Object.keys(environment).flatMap((variable) => {
    const typed = variable.slice(PREFIX.length);
    const meant = variable.startsWith(PREFIX) && !known.includes(typed) ? nearest(typed, known) : undefined;
    return meant ? [`${variable} is not a setting and is ignored; did you mean ${PREFIX}${meant}?`] : [];
  });
}
