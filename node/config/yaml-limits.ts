// Bounds on a YAML file's shape, far above any real one's, so that a wrong file is refused quickly.
import { CST, isAlias, isCollection, isNode, isPair, isScalar, Lexer } from 'yaml';

export type Refuse = (offset: number, cause: string, remedy: string) => Error;

const MOST_MARKS = 300_000;
const MOST_DEPTH = 64;
const MOST_ENTRIES = 10_000;
const MOST_ALIASES = 10_000;
const MOST_VALUES = 500_000;
const WRONG_FILE = 'Check that it is the right file';
const FREE_TOKENS = new Set(['space', 'newline', 'comment']);

const moreThan = (most: number, what: string): string => `more than ${most.toLocaleString('en-US')} ${what}`;

/** Before parsing, which takes a kilobyte or so for each bracket, colon or dash, and goes on after an error. */
export function checkTokens(text: string, refuse: Refuse): void {
  let [offset, marks, depth, lineDepth, aliases] = [0, 0, 0, 0, 0];
  let [isScalarText, isLineStart, indent] = [false, true, 0];
  const keysByIndent: number[] = [];
  for (const token of new Lexer().lex(text)) {
    const type: string | null = isScalarText ? null : CST.tokenType(token);
    isScalarText = type === 'scalar';
    if (type === 'scalar' || type === 'doc-mode' || type === 'flow-error-end') continue;
    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') depth--;
    if (type === 'seq-item-ind' || type === 'explicit-key-ind') lineDepth++;
    if (type === 'newline' || type === 'comma') lineDepth = 0;
    if (isLineStart) indent = type === 'space' ? token.length : 0;
    isLineStart = token.endsWith('\n');
    if (type === 'map-value-ind' && depth === 0) {
      keysByIndent.length = indent + 1;
      if ((keysByIndent[indent] = (keysByIndent[indent] ?? 0) + 1) > MOST_ENTRIES)
        throw refuse(offset, moreThan(MOST_ENTRIES, 'entries in a section or list'), WRONG_FILE);
    }
    if (depth < 0) throw refuse(offset, `"${token}" closes nothing`, 'Correct the YAML there');
    if (depth + lineDepth > MOST_DEPTH) throw refuse(offset, moreThan(MOST_DEPTH, 'levels of nesting'), WRONG_FILE);
    if ((type === 'alias' || type === 'anchor') && ++aliases > MOST_ALIASES)
      throw refuse(offset, moreThan(MOST_ALIASES, 'anchors and aliases'), WRONG_FILE);
    if (type !== null && !FREE_TOKENS.has(type) && ++marks > MOST_MARKS)
      throw refuse(offset, moreThan(MOST_MARKS, 'marks of punctuation'), WRONG_FILE);
    offset += token.length;
  }
}

/** Refuses a key that is given twice, and counts each alias as all that it stands for. */
export function checkSize(root: unknown, refuse: Refuse): void {
  const anchors = new Map<string, number>();
  const offsetOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
  const valuesIn = (node: unknown, depth: number): number => {
    if (isPair(node)) return valuesIn(node.key, depth) + valuesIn(node.value, depth);
    if (isAlias(node)) return anchors.get(node.source) ?? 1;
    if (!isNode(node)) return 0;
    const at = offsetOf(node);
    if (depth > MOST_DEPTH) throw refuse(at, moreThan(MOST_DEPTH, 'levels of nesting'), WRONG_FILE);
    // An alias inside its own anchor has no end.
    if (node.anchor) anchors.set(node.anchor, Infinity);
    const items: unknown[] = isCollection(node) ? node.items : [];
    if (items.length > MOST_ENTRIES)
      throw refuse(at, moreThan(MOST_ENTRIES, 'entries in a section or list'), WRONG_FILE);
    const keys = new Set<unknown>();
    let values = 1;
    for (const item of items) {
      if (isPair(item) && isScalar(item.key) && keys.size === keys.add(item.key.value).size)
        throw refuse(offsetOf(item.key), 'keys must be unique, and this one is given twice', 'Remove one of the two');
      values += valuesIn(item, depth + 1);
    }
    if (values > MOST_VALUES) throw refuse(at, moreThan(MOST_VALUES, 'values, with aliases written out'), WRONG_FILE);
    if (node.anchor) anchors.set(node.anchor, values);
    return values;
  };
  valuesIn(root, 0);
}
