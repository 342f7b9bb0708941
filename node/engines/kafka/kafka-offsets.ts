// Reads a group's offsets as an administrator would. It never joins the group, fetches a record or makes a topic.
import { type Admin, FetchIsolationLevels, ListOffsetTimestamps } from '@platformatic/kafka';
import type { KafkaGroupConfig } from '../../config/source-kafka.ts';
import type { SourceContext } from '../../metrics/source.ts';
import type { GroupLag, GroupOffsets } from './group-lag.ts';
import { LeaderOffsets, nameOf, type Partition } from './leader-offsets.ts';
import type { Offsets } from './partition-lag.ts';
import { readMembers, Subscriptions } from './subscriptions.ts';

const MOST_PARTITIONS = 10_000;
const MEMBERS_EVERY_MS = 10_000;

export class OffsetReader {
  readonly #config: KafkaGroupConfig;
  readonly #context: Pick<SourceContext, 'clock' | 'intervalMs'>;
  readonly #subscriptions = new Subscriptions();
  readonly #leaders = new WeakMap<Admin, LeaderOffsets>();
  #membersDueMs = -Infinity;
  #missedSome = false;

  constructor(config: KafkaGroupConfig, context: Pick<SourceContext, 'clock' | 'intervalMs'>) {
    this.#config = config;
    this.#context = context;
  }

  async read(admin: Admin, group: Pick<GroupLag, 'needsStart'>): Promise<{ offsets: GroupOffsets; atMs: number }> {
    await this.#followMembers(admin);
    const commits = await this.#readCommits(admin);
    const partitions = await this.#readPartitions(
      admin,
      this.#config.topics ?? this.#subscriptions.topics(commits.keys()),
    );
    const leaders = this.#leaders.get(admin) ?? new LeaderOffsets(admin, this.#context);
    this.#leaders.set(admin, leaders);

    const isolationLevel =
      FetchIsolationLevels[this.#config.isolation === 'read_committed' ? 'READ_COMMITTED' : 'READ_UNCOMMITTED'];
    const { found: ends, atMs } = await leaders.list(partitions, {
      timestamp: ListOffsetTimestamps.LATEST,
      isolationLevel,
    });
    this.#missedSome = ends.size < partitions.length;

    const offsets = new Map<string, Offsets | null>();
    const doubted: Partition[] = [];
    for (const partition of partitions) {
      const name = nameOf(partition.topic, partition.index);
      const end = ends.get(name);
      const now =
        end === undefined ? null : { end, committed: commits.get(partition.topic)?.get(partition.index) ?? null };
      offsets.set(name, now);
      if (now && group.needsStart(name, now, atMs)) doubted.push(partition);
    }
    if (doubted.length > 0) {
      // Without its start, a partition can only look later than it is.
      const starts = await leaders.list(doubted, { timestamp: ListOffsetTimestamps.EARLIEST }).catch(() => undefined);
      for (const [name, start] of starts?.found ?? []) {
        const now = offsets.get(name);
        if (now) offsets.set(name, { ...now, start });
      }
    }
    return { offsets, atMs };
  }

  async #followMembers(admin: Admin): Promise<void> {
    if (this.#config.topics || this.#context.clock() < this.#membersDueMs) return;
    this.#membersDueMs = this.#context.clock() + MEMBERS_EVERY_MS;
    // A broker cannot describe a group of the newer protocols in this way. Its offsets then name the topics.
    this.#subscriptions.update(await readMembers(admin, this.#config.group).catch(() => new Map<string, string[]>()));
  }

  /** By topic, then by partition. */
  async #readCommits(admin: Admin): Promise<Map<string, Map<number, number>>> {
    const { group, topics } = this.#config;
    const [answer] = await admin.listConsumerGroupOffsets({ groups: [group] });
    const commits = new Map<string, Map<number, number>>();
    for (const { name, partitions } of answer?.topics ?? []) {
      const committed = partitions.filter(({ committedOffset }) => committedOffset >= 0);
      if (committed.length === 0 || (topics && !topics.includes(name))) continue;
      commits.set(name, new Map(committed.map((each) => [each.partitionIndex, Number(each.committedOffset)])));
    }
    if (commits.size === 0)
      throw new Error(`the group ${group} has committed no offsets${topics ? ' for `topics`' : ''}`);
    return commits;
  }

  async #readPartitions(admin: Admin, topics: readonly string[]): Promise<Partition[]> {
    // A partition that was missed may have a new leader.
    const metadata = await admin.metadata({ topics: [...topics], forceUpdate: this.#missedSome });
    const partitions = topics.flatMap((topic) => {
      const found = metadata.topics.get(topic);
      if (!found && this.#config.topics) throw new Error(`Unknown topic ${topic}: correct \`topics\``);
      return found?.partitions.map(({ leader }, index) => ({ topic, index, leader })) ?? [];
    });
    if (partitions.length > MOST_PARTITIONS) {
      throw new Error(`the group reads more than ${MOST_PARTITIONS} partitions: name fewer in \`topics\``);
    }
    return partitions;
  }
}
