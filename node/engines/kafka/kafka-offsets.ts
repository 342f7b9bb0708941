// Reads a group's offsets as an administrator would. It never joins the group, fetches a record or makes a topic.
import { isIP } from 'node:net';
import { Admin, type AdminOptions, FetchIsolationLevels, ListOffsetTimestamps } from '@platformatic/kafka';
import { formatDuration } from '../../config/fields.ts';
import type { KafkaGroupConfig } from '../../config/source-kafka.ts';
import { excerpt } from '../../metrics/answer-shape.ts';
import { readLogin, readSecret, readTlsFiles } from '../../metrics/credentials.ts';
import { codeOf, messageOf } from '../../model/errors.ts';
import type { Offsets } from './group-lag.ts';

const MOST_PARTITIONS = 10_000;

export interface OffsetReader {
  /** By topic and partition. It rejects with a reason that holds no secret. */
  read(signal: AbortSignal): Promise<ReadonlyMap<string, Offsets>>;
  close(): void;
}

function saslOf(config: KafkaGroupConfig, key: string): Pick<AdminOptions, 'sasl'> {
  const login = readLogin(config, key);
  if (config.tokenFile === undefined) return login ? { sasl: { mechanism: config.mechanism, ...login } } : {};
  return { sasl: { mechanism: 'OAUTHBEARER', token: readSecret(config.tokenFile, `${key}.tokenFile`) } };
}

/** The client wraps each failure in those of the steps around it. */
function rootCauseOf(error: unknown, depth = 0): string {
  if (codeOf(error) === 'PLT_KFK_AUTHENTICATION') return 'the login was refused: check the credentials and `mechanism`';
  const inner: unknown = error instanceof AggregateError ? error.errors.find(Boolean) : (error as Error).cause;
  return inner instanceof Error && depth < 10 ? rootCauseOf(inner, depth + 1) : excerpt(messageOf(error));
}

async function readOffsets(admin: Admin, config: KafkaGroupConfig): Promise<Map<string, Offsets>> {
  const [group] = await admin.listConsumerGroupOffsets({ groups: [config.group] });
  const committed = new Map<string, number>();
  const committedTopics = new Set<string>();
  for (const { name, partitions } of group?.topics ?? []) {
    if (config.topics && !config.topics.includes(name)) continue;
    for (const { partitionIndex, committedOffset } of partitions.filter((p) => p.committedOffset >= 0)) {
      committed.set(`${name}/${partitionIndex}`, Number(committedOffset));
      committedTopics.add(name);
    }
  }
  if (committed.size === 0) {
    throw new Error(`the group ${config.group} has committed no offsets${config.topics ? ' for `topics`' : ''}`);
  }

  const metadata = await admin.metadata({ topics: [...(config.topics ?? committedTopics)] });
  const topics = [...metadata.topics].map(([name, { partitions }]) => ({
    name,
    partitions: partitions.map((_, partitionIndex) => ({ partitionIndex, timestamp: ListOffsetTimestamps.LATEST })),
  }));
  if (topics.flatMap(({ partitions }) => partitions).length > MOST_PARTITIONS) {
    throw new Error(`the group reads more than ${MOST_PARTITIONS} partitions: name fewer in \`topics\``);
  }
  const isolationLevel =
    FetchIsolationLevels[config.isolation === 'read_committed' ? 'READ_COMMITTED' : 'READ_UNCOMMITTED'];
  const offsets = new Map<string, Offsets>();
  for (const { name, partitions } of await admin.listOffsets({ topics, isolationLevel })) {
    for (const { partitionIndex, offset } of partitions) {
      const partition = `${name}/${partitionIndex}`;
      offsets.set(partition, { end: Number(offset), committed: committed.get(partition) ?? null });
    }
  }
  return offsets;
}

/** The client takes no signal, so a call that is given up on is left to settle alone. */
function bounded<T>(work: Promise<T>, timeoutMs: number, signal: AbortSignal): Promise<T> {
  let giveUp = (): void => undefined;
  const givenUp = new Promise<never>((_, reject) => {
    giveUp = () => reject(new Error(`no answer within ${formatDuration(timeoutMs)}`));
  });
  const timer = setTimeout(giveUp, timeoutMs);
  signal.addEventListener('abort', giveUp);
  return Promise.race([work, givenUp]).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  });
}

export async function openOffsetReader(config: KafkaGroupConfig, key: string): Promise<OffsetReader> {
  const tls = await readTlsFiles(config, key);
  // Hosted brokers route by the TLS server name, which may not be an address.
  const tlsServerName = config.brokers.every(({ host }) => isIP(host) === 0);
  const options: AdminOptions = {
    clientId: 'wattmesh',
    bootstrapBrokers: config.brokers.map(({ host, port }) => ({ host, port })),
    autocreateTopics: false,
    // The next interval is the retry.
    retries: 0,
    timeout: config.timeout,
    connectTimeout: config.timeout,
    requestTimeout: config.timeout,
    metadataMaxAge: 30_000,
    ...((config.tls || Object.keys(tls).length > 0) && { tls, tlsServerName }),
  };
  // A bad secret file must end the start, not each read.
  saslOf(config, key);
  let admin: Admin | undefined;

  function close(): void {
    admin?.close().catch(() => undefined);
    admin = undefined;
  }

  return {
    async read(signal) {
      try {
        admin ??= new Admin({ ...options, ...saslOf(config, key) });
        return await bounded(readOffsets(admin, config), config.timeout, signal);
      } catch (error) {
        // A new client finds the leaders and the coordinator afresh, and takes up a rotated secret.
        close();
        throw new Error(`Kafka: ${rootCauseOf(error)}`, { cause: error });
      }
    },
    close,
  };
}
