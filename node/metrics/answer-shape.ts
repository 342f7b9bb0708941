import type * as z from 'zod';

/** Checks that a server's JSON has the shape that `system` gives it. */
export function expectShape<Shape>(schema: z.ZodType<Shape>, json: unknown, system: string): Shape {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.') || 'its top';
  throw new Error(`the answer is not what ${system} sends, at ${where.slice(0, 80)}: check the URL`);
}

/** Text from a server, cut down to fit in a reason. */
export function excerpt(text: string): string {
  return text
    .slice(0, 200)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}
