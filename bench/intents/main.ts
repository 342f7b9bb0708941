// npm run bench:intents [-- utility|spikes|tokens]. docs/benchmarks.md explains the figures.
import { spikesTable } from './spikes.ts';
import { compareTokens, tokensTable } from './tokens.ts';
import { CPUS, runUtility, utilityTable } from './utility.ts';

const SHARES = [0.6, 0.7, 0.8, 0.9, 1];
const SEEDS = [1, 2, 3, 4, 5];

function utility(): string {
  const cpus = Object.keys(CPUS) as (keyof typeof CPUS)[];
  return utilityTable(cpus.flatMap((cpu) => SHARES.map((share) => SEEDS.map((seed) => runUtility(cpu, share, seed)))));
}

const PARTS: Record<string, () => string> = {
  utility,
  spikes: spikesTable,
  tokens: () => tokensTable(compareTokens()),
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown !== undefined) {
  console.error(`There is no part named ${unknown}. Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}
for (const [name, table] of Object.entries(PARTS)) {
  if (asked.length === 0 || asked.includes(name)) console.log(`## ${name} (modelled)\n\n${table()}\n`);
}
