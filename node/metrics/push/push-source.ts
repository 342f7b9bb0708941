// An application posts its running totals to the agent on its own host.
import * as z from 'zod';
import { formatDuration } from '../../config/fields.ts';
import { readSecretFile } from '../../config/secret-file.ts';
import type { ConfigOf } from '../../config/source.ts';
import { HttpError, type Route } from '../../api/route.ts';
import { SettingError } from '../../model/errors.ts';
import { formatLabels } from '../labels.ts';
import type { StampedPoint, StampedPoints } from '../points.ts';
import { type Source, type SourceContext, type SourceResult, unknown } from '../source.ts';
import { StampedCounters } from '../stamped-counters.ts';

const MOST_INSTANCES = 256;

const total = z.number().nonnegative();
const postSchema = z.strictObject({
  instance: z.string().max(200).default(''),
  processed: total,
  backlog: total.optional(),
  busySeconds: total.optional(),
  backPressureSeconds: total.optional(),
  latencySeconds: total.optional(),
});

type Post = z.output<typeof postSchema> & { readonly atMs: number };

const FIELDS = [
  ['processed', 'processed'],
  ['backlog', 'backlog'],
  ['busy', 'busySeconds'],
  ['backPressure', 'backPressureSeconds'],
  ['latency', 'latencySeconds'],
] as const;

function parsePost(body: unknown): z.output<typeof postSchema> {
  const parsed = postSchema.safeParse(body);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const cause = `${issue?.path.join('.') || 'body'}: ${issue?.message.slice(0, 200) ?? ''}`;
  throw new HttpError(400, `${cause}. Post JSON such as {"processed": 1200, "backlog": 0, "busySeconds": 3.5}.`);
}

function pointsOf(posts: readonly Post[]): StampedPoints {
  const points: StampedPoints = {};
  for (const [key, field] of FIELDS) {
    const series = new Map<string, StampedPoint>();
    for (const { instance, atMs, [field]: value } of posts) {
      if (value !== undefined) series.set(formatLabels([['instance', instance]]), { value, stampMs: atMs });
    }
    if (series.size > 0) points[key] = series;
  }
  return points;
}

export function openPush(config: ConfigOf<'push'>, { job, key, clock, log }: SourceContext): Source {
  const token = readSecretFile(config.tokenFile, `${key}.tokenFile`, log);
  if (!/^[!-~]{16,}$/.test(token)) {
    const cause = 'the token is not 16 or more ASCII characters without spaces';
    throw new SettingError(`${key}.tokenFile`, cause, 'Make one with `wattmesh keygen`');
  }
  const posts = new Map<string, Post>();
  const counters = new StampedCounters(job, config.maxAge, 1, log);

  function forgetSilent(nowMs: number): void {
    for (const [instance, { atMs }] of posts) if (nowMs - atMs > config.maxAge) posts.delete(instance);
  }

  const route: Route = {
    method: 'POST',
    path: `/v1/jobs/${encodeURIComponent(job)}/counters`,
    summary: "Takes an application's running totals, for a job with the push source.",
    answer: 'AcceptedAnswer',
    body: postSchema,
    token,
    handle({ body }) {
      const post = { ...parsePost(body), atMs: clock() };
      forgetSilent(post.atMs);
      if (posts.size >= MOST_INSTANCES && !posts.has(post.instance)) {
        throw new HttpError(429, `${MOST_INSTANCES} instances post already. Keep \`instance\` the same in each post.`);
      }
      posts.set(post.instance, post);
      return { json: { accepted: true } };
    },
  };

  function read(): SourceResult {
    const nowMs = clock();
    forgetSilent(nowMs);
    if (posts.size > 0) return counters.observe(pointsOf([...posts.values()]), nowMs, nowMs);
    return unknown(`nothing was posted to ${route.path} within maxAge (${formatDuration(config.maxAge)})`);
  }

  return { routes: [route], read: () => Promise.resolve(read()), close: () => Promise.resolve() };
}
