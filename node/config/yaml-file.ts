// YAML that a person wrote, checked against a schema. Every error names its line and key.
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type * as z from 'zod';
import { messageOf, UserError } from '../model/errors.ts';
import { check, formatKey, type SettingProblem } from './explain.ts';
import { checkSize, checkTokens, type Refuse } from './yaml-limits.ts';

export const MAX_YAML_BYTES = 1 << 20;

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
function offsetOf(document: Document, keyPath: SettingProblem['path']): number | undefined {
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
  const refuse: Refuse = (offset, cause, remedy) =>
    new UserError(`${file}:${text.slice(0, offset).split('\n').length}: ${cause}`, remedy);
  if (text.includes('\0')) throw new UserError(`${file}: not a text file`, 'Check that it is the right file');
  checkTokens(text, refuse);
  // The library's own checks of keys and aliases take quadratic time, so `checkSize` makes them.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false });
  const [error] = document.errors;
  if (error) {
    // They come with text that is pasted from a web page, and no editor shows them.
    const noBreak = text.indexOf('\u00a0', text.lastIndexOf('\n', error.pos[0]));
    if (noBreak >= 0 && noBreak <= error.pos[1])
      throw refuse(noBreak, 'this line has a no-break space', 'Type its spaces again');
    const fence = text.search(/^```/m);
    if (fence >= 0) throw refuse(fence, 'this line is a fence of Markdown', 'Delete the lines with ```');
    const remedy = error.code === 'TAB_AS_INDENT' ? 'Indent with spaces' : 'Correct the YAML there';
    throw refuse(error.pos[0], error.message.slice(0, 200), remedy);
  }
  checkSize(document.contents, refuse);
  // A key with nothing after it, as when a section's lines are all commented out, takes its default.
  visit(document, {
    Map: (_, section) => {
      section.items = section.items.filter(({ value }) => !isScalar(value) || value.value !== null);
    },
  });
  try {
    return { document, settings: document.toJS({ maxAliasCount: -1 }) ?? {} };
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
  const lines = result.problems.map((problem) => {
    const offset = offsetOf(document, problem.path);
    const line = offset === undefined ? '' : `:${lineCounter.linePos(offset).line}`;
    const override = overrides.find(({ path }) => path.every((key, index) => problem.path[index] === key));
    return `${override?.origin ?? file + line}: ${formatKey(problem.path) || 'the whole file'}: ${problem.message}`;
  });
  throw new UserError(lines.join('\n'));
}
