// Which topics a group reads. Its offsets alone mislead both ways: they outlive a subscription by a week, and a topic
// that was never committed is missing from them.
import { promisify } from 'node:util';
import {
  type Admin,
  type describeGroupsV5,
  FindCoordinatorKeyTypes,
  kGetApi,
  kGetConnection,
  Reader,
} from '@platformatic/kafka';

/** The topics of each member, by its id. */
export type Members = ReadonlyMap<string, readonly string[]>;

/**
 * Empty while the group rebalances, and if its consumers assign partitions themselves, as Flink's and Storm's do.
 * The client's own `describeGroups` throws outside any promise on an assignment without user data, as Java's are.
 */
export async function readMembers(admin: Admin, group: string): Promise<Members> {
  const [coordinator] = await admin.findCoordinator({ keyType: FindCoordinatorKeyTypes.GROUP, keys: [group] });
  if (!coordinator) return new Map();
  const connection = await promisify(admin[kGetConnection].bind(admin))(coordinator);
  const getApi = admin[kGetApi]<describeGroupsV5.DescribeGroupsRequest, describeGroupsV5.DescribeGroupsResponse>;
  const api = await promisify(getApi.bind(admin))('DescribeGroups');
  const described = connection && (await api?.async(connection, [group], false))?.groups[0];
  if (described?.groupState !== 'Stable' || described.protocolType !== 'consumer') return new Map();
  return new Map(
    described.members.map(({ memberId, memberMetadata }) => {
      const afterVersion = Reader.from(memberMetadata).skip(2);
      return [memberId, afterVersion.readArray((reader) => reader.readString(false), false, false)];
    }),
  );
}

export class Subscriptions {
  /** For each topic, the group's members when it last had a subscriber. */
  readonly #witnesses = new Map<string, readonly string[]>();

  /** A topic that loses its subscriber while other members stay has a dead consumer, so it goes on counting. */
  update(members: Members): void {
    if (members.size === 0) return;
    const ids = [...members.keys()];

    for (const topic of [...members.values()].flat()) this.#witnesses.set(topic, ids);
    for (const [topic, witnesses] of this.#witnesses) {
      if (!witnesses.some((id) => members.has(id))) this.#witnesses.delete(topic);
    }
  }

  /** Where no member has ever been seen, every committed topic counts. */
  topics(committed: Iterable<string>): string[] {
    return [...(this.#witnesses.size > 0 ? this.#witnesses.keys() : committed)];
  }
}
