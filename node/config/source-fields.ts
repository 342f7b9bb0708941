// Settings that the sources share.
import * as z from 'zod';
import { duration, httpUrl } from './fields.ts';

export const maxAge = (byDefault: string): z.ZodType<number, string | undefined> =>
  duration(100).prefault(byDefault).describe('Older data is unknown.');

export const tlsFields = {
  caFile: z.string().optional().describe("PEM certificates to trust in place of Node's own."),
  certFile: z.string().optional().describe('A PEM client certificate, for mutual TLS.'),
  keyFile: z.string().optional().describe("The client certificate's PEM key."),
};

export const passwordFields = {
  username: z.string().min(1).optional().describe('The user to log in as, with `passwordFile`.'),
  passwordFile: z.string().optional().describe("A file that holds the user's password."),
};

export const timeout = duration(10, 600_000).prefault('5s').describe('How long to wait for one answer.');

/** HTTP ignores the case of names. In lower case, none can be taken for a setting that holds a path. */
const headers = z
  .record(z.string(), z.string({ error: "expected text: put the header's value in quotes" }))
  .refine((all) => new Set(Object.keys(all).map((name) => name.toLowerCase())).size === Object.keys(all).length, {
    error: 'a header is named twice, in different case',
  })
  .overwrite((all) => Object.fromEntries(Object.entries(all).map(([name, value]) => [name.toLowerCase(), value])))
  .optional()
  .describe("HTTP headers to send with each request, such as Mimir's X-Scope-OrgID.");

const endpointSchema = z.object({
  url: httpUrl(),
  timeout,
  maxMegabytes: z.number().positive().max(256).default(16).describe('A larger answer is refused.'),
  tokenFile: z.string().optional().describe('A file that holds a bearer token.'),
  headers,
  ...passwordFields,
  ...tlsFields,
});

/** What `openHttpClient` needs. Spread it into a source's schema, with a sentence on what the URL points at. */
export function endpointFields(urlDescription: string): typeof endpointSchema.shape {
  return { ...endpointSchema.shape, url: httpUrl().describe(urlDescription) };
}

export type Endpoint = z.output<typeof endpointSchema>;
