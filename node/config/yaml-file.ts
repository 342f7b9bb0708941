// YAML that a person wrote, checked against a schema. Every error names its line and key.
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type * as z from 'zod';
import { messageOf, UserError } from '../model/errors.ts';
import { check, formatKey, type Problem } from './explain.ts';

export const MAX_YAML_BYTES = 1 << 20;
const MAX_PROBLEMS_SHOWN = 20;

/** A value from outside the file, which replaces the file's. */
export interface Override {
  /** Names it in errors. */
  readonly origin: string;
  readonly path: readonly string[];
  readonly value: unknown;
}

/** Where the file has something else in place of a section, it stays for the schema to refuse. */
function overridden(section: unknown = {}, [key, ...rest]: readonly string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (!(section instanceof Object) || Array.isArray(section)) return section;
  return Object.assign({}, section, { [key]: overridden(Reflect.get(section, key), rest, value) });
}

/** Where the deepest part of `keyPath` that the file has is written. */
function offsetOf(document: Document, keyPath: Problem['path']): number | undefined {
  let node: unknown = document.contents;
  let offset: number | undefined;
  for (const part of keyPath) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === part) : undefined;
    node = isSeq(node) && typeof part === 'number' ? node.items[part] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range?.[0];
  }
  return offset;
}

function parseYaml(text: string, file: string, lineCounter: LineCounter): { document: Document; settings: unknown } {
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) {
    // They come with text that is pasted from a web page, and no editor shows them.
    const noBreak = text.indexOf('\u00a0', text.lastIndexOf('\n', error.pos[0]));
    if (noBreak >= 0 && noBreak <= error.pos[1])
      throw new UserError(
        `${file}:${lineCounter.linePos(noBreak).line}: this line has a no-break space`,
        'Type its spaces again',
      );
    const remedy = error.code === 'TAB_AS_INDENT' ? 'Indent with spaces' : 'Correct the YAML there';
    throw new UserError(`${file}:${lineCounter.linePos(error.pos[0]).line}: ${error.message}`, remedy);
  }
  // A key with nothing after it, as when a section's lines are all commented out, takes its default.
  visit(document, { Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined) });
  try {
    return { document, settings: document.toJS() ?? {} };
  } catch (cause) {
    throw new UserError(`${file}: ${messageOf(cause)}`, 'Correct the aliases');
  }
}

/** `file` names the text in errors. */
export function parseChecked<Output>(
  schema: z.ZodType<Output>,
  text: string,
  file: string,
  overrides: readonly Override[] = [],
): Output {
  const lineCounter = new LineCounter();
  const { document, settings } = parseYaml(text, file, lineCounter);
  const result = check(
    schema,
    overrides.reduce((whole, { path, value }) => overridden(whole, path, value), settings),
  );
  if ('value' in result) return result.value;
  const lines = result.problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => {
    const offset = offsetOf(document, problem.path);
    const line = offset === undefined ? '' : `:${lineCounter.linePos(offset).line}`;
    const override = overrides.find(({ path }) => path.every((key, index) => problem.path[index] === key));
    return `${override?.origin ?? file + line}: ${formatKey(problem.path) || 'the whole file'}: ${problem.message}`;
  });
  throw new UserError(lines.join('\n'));
}
