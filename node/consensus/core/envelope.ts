// What participants say to each other: Raft's own messages, and the talk that comes before and around them.
import * as z from 'zod';
import { idSchema, MAX_MEMBERS, peerSchema } from './members.ts';
import { count, messageSchema } from './messages.ts';

export const MAX_SIGHTINGS = 8;

/** 48 random bits. */
export const tagSchema = z.string().regex(/^[0-9a-f]{12}$/);

/** `epoch` counts recoveries; `by` tells apart two that were made at once. */
export const clusterSchema = z.object({ id: tagSchema, epoch: count, by: z.string().max(12) });
export type ClusterIdentity = z.infer<typeof clusterSchema>;

const helloSchema = z.object({
  type: z.literal('hello'),
  /** Whether the sender wants a hello in return. */
  asks: z.boolean(),
  /** The members with which it would found the cluster, once it knows them all. */
  founders: z.array(idSchema).max(MAX_MEMBERS).nullable(),
  leader: peerSchema.nullable(),
  /** While it knows of no leader: the voters that it is linked to. */
  voters: z.array(peerSchema).max(MAX_SIGHTINGS),
  /** Its own log lists it as a voter, which a peer with no log, or an old one, could not tell. */
  isVoter: z.boolean().optional(),
  /** Whether it has been a member since it started. Such an agent, once removed, is not let in again. */
  served: z.boolean(),
  /** Where two clusters meet, the member with less of it gives way. */
  seniority: count,
  lastIndex: count,
  lastTerm: count,
});
export type Hello = z.infer<typeof helloSchema>;

const orderSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('remove'), id: idSchema }),
  z.object({ kind: z.literal('step-down'), term: count, to: idSchema.nullable() }),
]);
/** What an operator asks of the leader, with peers' ids. Asking twice does no more than asking once. */
export type MembershipOrder = z.infer<typeof orderSchema>;

export const envelopeSchema = z.object({
  /** The sender's incarnation. The mesh vouches for the rest of its id. */
  from: tagSchema,
  /** Null until the sender holds a cluster's log. */
  cluster: clusterSchema.nullable(),
  body: z.discriminatedUnion('type', [
    z.object({ type: z.literal('raft'), to: tagSchema, message: messageSchema }),
    helloSchema,
    z.object({ type: z.literal('refusal'), removed: z.boolean(), reason: z.string().max(1000) }),
    z.object({ type: z.literal('order'), order: orderSchema }),
  ]),
});
export type Envelope = z.infer<typeof envelopeSchema>;
export type Body = Envelope['body'];
