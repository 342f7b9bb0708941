import os from 'node:os';
import { Argument, Command } from 'commander';
import { cost } from './cost.ts';
import { endurance } from './endurance.ts';
import { freeze, kill } from './failover.ts';
import { isInstalled } from './rivals.ts';
import { formatRows, type Part, type Row } from './row.ts';
import { scale } from './scale.ts';

const PARTS: Record<string, Part> = { kill, freeze, cost, scale, endurance };

const command = new Command('npm run bench:mesh --')
  .description('Measures failover, CPU and memory of real agents on modelled hosts, beside etcd and Serf. Linux only.')
  .addArgument(new Argument('[parts...]', 'by default all, which takes 45 minutes').choices(Object.keys(PARTS)))
  .option('--quick', 'a tenth of each duration and count of real agents, for a first look')
  .option('--json', 'print the rows as JSON')
  .parse();
const { quick = false, json = false } = command.opts<{ quick?: boolean; json?: boolean }>();

const cpus = os.cpus();
console.error(`Node ${process.version} on ${cpus.length} cores of ${cpus[0]?.model ?? 'an unknown CPU'}`);
for (const rival of ['etcd', 'serf']) if (!isInstalled(rival)) console.error(`${rival} is not installed`);

const rows: Row[] = [];
for (const [name, part] of Object.entries(PARTS)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  console.error(`Measuring ${name}`);
  rows.push(...(await part(quick ? 0.1 : 1)));
}
console.log(json ? JSON.stringify(rows, null, 2) : formatRows(rows));
if (rows.some(({ met }) => met === false)) process.exitCode = 1;
