import { decode } from 'cborg';
import type * as z from 'zod';

/** Undefined unless the bytes are CBOR that fits the schema. */
export function decodeAs<Value>(schema: z.ZodType<Value>, bytes: Uint8Array): Value | undefined {
  try {
    return schema.parse(decode(bytes));
  } catch {
    return undefined;
  }
}
