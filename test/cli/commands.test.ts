import { describe, expect, it } from 'vitest';
import { manualOf } from '../../node/cli/help.ts';
import { createProgram, withDescendants } from '../../node/cli/program.ts';
import { wattmesh } from '../support/cluster.ts';

const lineOf = (command) => (command.parent ? `${lineOf(command.parent)} ${command.name()}` : command.name());
const commands = withDescendants(createProgram()).slice(1);

describe.each(commands.map((command) => [lineOf(command), command]))('%s', (line, command) => {
  it('has --json, exit codes, and examples that it accepts', () => {
    const { examples, exitCodes } = manualOf(command);
    if (command.commands.length === 0) expect(command.options.map(({ long }) => long)).toContain('--json');
    expect([exitCodes[0], exitCodes[1], examples[0]]).toEqual(Array(3).fill(expect.any(String)));
    for (const example of examples) {
      const [, ...args] = example.replace(/ +[#>] .*/, '').match(/'[^']*'|\S+/g);
      const [program, ran] = [createProgram(), []];
      for (const each of withDescendants(program)) {
        each.exitOverride();
        if (each.commands.length === 0) each.action(() => void ran.push(`${lineOf(each)} `));
      }
      program.parse(args, { from: 'user' });
      expect(ran).toEqual([expect.stringMatching(`^${line} `)]);
    }
  });
});

it.each([[['status', '--wach']], [['cache', 'import']], [['report', '--agent', 'nonsense']]])(
  '%j fails with one line of JSON',
  async (args) => {
    const { code, stdout, stderr } = await wattmesh(...args, '--json');
    expect([code, stdout, JSON.parse(stderr)]).toEqual([1, '', { error: expect.any(String) }]);
  },
);
