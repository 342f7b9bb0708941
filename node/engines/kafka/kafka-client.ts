// A connection to the brokers that is made anew after each failure.
import { isIP } from 'node:net';
import { Admin, type AdminOptions } from '@platformatic/kafka';
import { formatDuration } from '../../config/fields.ts';
import type { KafkaGroupConfig } from '../../config/source-kafka.ts';
import { excerpt } from '../../metrics/answer-shape.ts';
import { readLogin, readSecret, readTlsFiles } from '../../metrics/credentials.ts';
import { codeOf, messageOf } from '../../model/errors.ts';

export interface KafkaClient {
  /** It rejects within `timeout`, with a reason that holds no secret. */
  use<T>(work: (admin: Admin) => Promise<T>, signal: AbortSignal): Promise<T>;
  close(): void;
}

/** The client's codes for an answer in which a broker reports some topic or partition as faulty. */
const REFUSALS: readonly unknown[] = ['PLT_KFK_RESPONSE', 'PLT_KFK_USER'];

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

export async function openKafkaClient(config: KafkaGroupConfig, key: string): Promise<KafkaClient> {
  const tls = await readTlsFiles(config, key);
  // Hosted brokers route by the TLS server name, which may not be an address.
  const tlsServerName = config.brokers.every(({ host }) => isIP(host) === 0);
  const options = {
    clientId: 'wattmesh',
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
  let bootstrapBrokers = config.brokers.map(({ host, port }) => ({ host, port }));
  let Client = Admin;
  let admin: Admin | undefined;

  function close(): void {
    admin?.close().catch(() => undefined);
    admin = undefined;
  }

  return {
    async use(work, signal) {
      try {
        admin ??= new Client({ ...options, bootstrapBrokers, ...saslOf(config, key) });
        return await bounded(work(admin), config.timeout, signal);
      } catch (error) {
        // A new client finds the leaders and the coordinator afresh, and takes up a rotated secret.
        close();
        // The first broker that accepts a connection gets every general question, even if it answers none.
        bootstrapBrokers = [...bootstrapBrokers.slice(1), ...bootstrapBrokers.slice(0, 1)];
        if (REFUSALS.includes(codeOf(error))) Client = (await import('./tolerant-admin.ts')).TolerantAdmin;
        throw new Error(`Kafka: ${rootCauseOf(error)}`, { cause: error });
      }
    },
    close,
  };
}
