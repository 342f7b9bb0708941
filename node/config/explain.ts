// Turns what the schema found into sentences that name the key, the cause and the remedy.
import * as z from 'zod';
import { nearest } from '../model/nearest.ts';

export interface SettingProblem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

const MOST_PROBLEMS = 20;
const LONGEST_KEY = 80;

const EXPECTED: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a section of settings',
};

export function formatKey(path: readonly PropertyKey[]): string {
  return path
    .map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part).slice(0, LONGEST_KEY)}`))
    .join('')
    .replace(/^\./, '');
}

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((value, key) => (value instanceof Object ? Reflect.get(value, key) : undefined), root);
}

/** Replaces zod's wording where a schema has none of its own. */
function describe(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is missing; add it';
      if (issue.expected === 'string' && typeof issue.input !== 'object') return 'expected text; put it in quotes';
      if (issue.expected === 'number' && typeof issue.input === 'string')
        return 'expected a number, with no quotes or unit';
      return `expected ${EXPECTED[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `expected one of ${issue.values.map(String).join(', ')}`;
    case 'too_small':
      if (issue.origin !== 'number') return issue.minimum === 1 ? 'must not be empty' : undefined;
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      return issue.origin === 'number'
        ? `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`
        : undefined;
    case 'invalid_union':
      return Array.isArray(issue.options) ? `expected one of ${issue.options.join(', ')}` : undefined;
    case 'unrecognized_keys':
      // The names that would be right, for `problemsOf` to choose from.
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : '';
    default:
      return undefined;
  }
}

function problemsOf(issue: z.core.$ZodIssue, input: unknown): SettingProblem[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, MOST_PROBLEMS).map((key) => {
      const meant = nearest(key, issue.message.split(', '));
      const remedy = meant ? `did you mean ${meant}?` : `the settings here are ${issue.message}`;
      return { path: [...issue.path, key], message: `is not a setting; ${remedy}` };
    });
  }
  const value = valueAt(input, issue.path);
  const mayBeSecret = issue.path.includes('url') || issue.path.includes('headers');
  const shown = value === undefined || value instanceof Object || mayBeSecret ? '' : JSON.stringify(value);
  return [{ path: issue.path, message: shown ? `${issue.message} (found ${shown.slice(0, 80)})` : issue.message }];
}

export function check<Output>(
  schema: z.ZodType<Output>,
  input: unknown,
): { value: Output } | { problems: SettingProblem[] } {
  const result = schema.safeParse(input, { error: describe, jitless: true });
  if (result.success) return { value: result.data };
  const problems = result.error.issues.slice(0, MOST_PROBLEMS).flatMap((issue) => problemsOf(issue, input));
  return { problems: problems.slice(0, MOST_PROBLEMS) };
}
