// YAML that a person wrote, checked against a schema. Every error names its line and key.
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type * as z from 'zod';
import { messageOf, UserError } from '../model/errors.ts';
import { check, formatKey, type Problem } from './explain.ts';

export const MAX_YAML_BYTES = 1 << 20;
const MAX_PROBLEMS_SHOWN = 20;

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
export function parseChecked<Output>(schema: z.ZodType<Output>, text: string, file: string): Output {
  const lineCounter = new LineCounter();
  const { document, settings } = parseYaml(text, file, lineCounter);
  const result = check(schema, settings);
  if ('value' in result) return result.value;
  const lines = result.problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => {
    const offset = offsetOf(document, problem.path);
    const line = offset === undefined ? '' : `:${lineCounter.linePos(offset).line}`;
    return `${file}${line}: ${formatKey(problem.path) || 'the whole file'}: ${problem.message}`;
  });
  throw new UserError(lines.join('\n'));
}
