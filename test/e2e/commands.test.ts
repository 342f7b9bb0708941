import { describe, expect, it } from 'vitest';
import { manualOf } from '../../node/cli/help.ts';
import { createProgram } from '../../node/cli/program.ts';
import { wattmesh } from './support.ts';

const names = createProgram().commands.map((command) => command.name());
const find = (name) => createProgram().commands.find((command) => command.name() === name);

describe.each(names)('wattmesh %s', (name) => {
  it('has --json, exit codes, and examples that it accepts', () => {
    const { examples, exitCodes } = manualOf(find(name));
    expect(find(name).options.map(({ long }) => long)).toContain('--json');
    expect([exitCodes[0], exitCodes[1], examples[0]]).toEqual(Array(3).fill(expect.any(String)));
    for (const example of examples) {
      const [, verb, ...args] = example.replace(/ +[#>] .*/, '').match(/'[^']*'|\S+/g);
      let ran = false;
      find(verb)
        .exitOverride()
        .action(() => void (ran = true))
        .parse(args, { from: 'user' });
      expect([verb, ran]).toEqual([name, true]);
    }
  });
});

it.each([[['status', '--wach']], [['report', '--agent', 'nonsense']]])(
  '%j fails with one line of JSON',
  async (args) => {
    const { code, stdout, stderr } = await wattmesh(...args, '--json');
    expect([code, stdout, JSON.parse(stderr)]).toEqual([1, '', { error: expect.any(String) }]);
  },
);
