// A whole job over one window, operator by operator. Null means unknown, which is never zero.
import { sum } from './numbers.ts';

export interface OperatorFlow {
  /** What the engine calls it in a request. */
  readonly id: string;
  readonly name: string;
  readonly replicas: number;
  /** The most that the engine allows. */
  readonly mostReplicas: number | null;
  /** The share of the time that its replicas worked, on average. */
  readonly utilisation: number | null;
  /** Records a second that it took in. */
  readonly consumed: number;
  /** For a source: records a second that arrived for it, whether or not it took them. */
  readonly arrived: number | null;
  /** Records a second that it sent on, each copy counted. */
  readonly sent: number;
  /** Records a second that it executed from each parent. A source has none. */
  readonly inputs: readonly { readonly from: string; readonly executed: number }[];
}

export type JobFlow = readonly OperatorFlow[];

export const isSource = ({ inputs }: OperatorFlow): boolean => inputs.length === 0;

/**
 * The share of the input that gets processed (Kalim, Xu, Bathey, Meherwal and Gupta: Henge, 2018). There a source
 * starts with 1, which hides a backlog that grows behind back pressure; here it starts with consumed over arrived.
 * Null for a job without a source, or with a cycle.
 */
export function juiceOf(flow: JobFlow): number | null {
  const byId = new Map(flow.map((operator) => [operator.id, operator]));
  const edges = flow.flatMap(({ inputs }) => inputs);
  const juices = new Map<string, number>();

  const passed = ({ from, executed }: OperatorFlow['inputs'][number]): number => {
    const parent = byId.get(from);
    if (!parent) return NaN;
    const siblings = edges.filter((edge) => edge.from === from);
    // Children that work off a queue execute more than was sent, and a parent that sent nothing has lost nothing.
    const sent = Math.max(parent.sent, sum(siblings.map((edge) => edge.executed)));
    return juiceAt(parent) * (sent > 0 ? executed / sent : 1 / siblings.length);
  };
  const juiceAt = (operator: OperatorFlow): number => {
    const { id, consumed, arrived, inputs } = operator;
    if (isSource(operator)) return arrived ? Math.min(1, consumed / arrived) : 1;
    if (!juices.has(id)) {
      // A cycle finds this.
      juices.set(id, NaN);
      juices.set(id, sum(inputs.map(passed)));
    }
    return juices.get(id) ?? NaN;
  };

  const isWhole = flow.every((operator) => Number.isFinite(juiceAt(operator)));
  const sinks = flow.filter(({ id }) => !edges.some(({ from }) => from === id));
  const sources = flow.filter(isSource).length;
  return isWhole && sources > 0 ? Math.min(1, sum(sinks.map(juiceAt)) / sources) : null;
}
