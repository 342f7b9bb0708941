// Scales a topology by a rebalance. The number of workers stays as it is.
import type { ConfigOf } from '../../config/source.ts';
import { excerpt } from '../../metrics/answer-shape.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import type { SourceContext } from '../../metrics/source.ts';
import type { JobEngine } from '../../metrics/scaler.ts';
import { StormFlow } from './flow.ts';
import { StormUi, type StormTopology } from './storm-ui.ts';

const DEFAULT_MESSAGE_TIMEOUT_SECONDS = 30;

export async function openStormEngine(
  config: ConfigOf<'storm'>,
  context: Pick<SourceContext, 'job' | 'key' | 'clock'>,
): Promise<JobEngine> {
  const client = await openHttpClient(config, context);
  const ui = new StormUi(client);
  const flow = new StormFlow(ui);
  const name = config.topology ?? context.job;

  async function find(signal: AbortSignal): Promise<{ id: string; topology: StormTopology }> {
    const summary = await ui.find(name, signal);
    if (!summary) throw new Error(`Storm runs no topology named ${name}`);
    if (summary.status !== 'ACTIVE') throw new Error(`the topology is ${excerpt(summary.status).toLowerCase()}`);
    return { id: summary.id, topology: await ui.topology(summary.id, signal) };
  }

  return {
    async read(signal) {
      const { id, topology } = await find(signal);
      return flow.read(id, topology, signal);
    },
    async scale(changes, signal) {
      const { id, topology } = await find(signal);
      const known = [...topology.spouts.map(({ spoutId }) => spoutId), ...topology.bolts.map(({ boltId }) => boltId)];
      const gone = changes.find((change) => !known.includes(change.id));
      if (gone) throw new Error(`the topology no longer has the component ${gone.name}`);
      const executors = Object.fromEntries(changes.map((change) => [change.id, change.to]));
      // As Storm's own command does, this waits until every tuple under way is done or has timed out.
      await ui.rebalance(id, executors, topology.msgTimeout ?? DEFAULT_MESSAGE_TIMEOUT_SECONDS, signal);
    },
    close: () => client.close(),
  };
}
