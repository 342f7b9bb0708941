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

const endpointSchema = z.object({
  url: httpUrl(),
  timeout,
  maxMegabytes: z.number().positive().max(256).default(16).describe('A larger answer is refused.'),
  tokenFile: z.string().optional().describe('A file that holds a bearer token.'),
  ...passwordFields,
  ...tlsFields,
});

/** What `openHttpClient` needs. Spread it into a source's schema, with a sentence on what the URL points at. */
export function endpointFields(urlDescription: string): typeof endpointSchema.shape {
  return { ...endpointSchema.shape, url: httpUrl().describe(urlDescription) };
}

export type Endpoint = z.output<typeof endpointSchema>;
