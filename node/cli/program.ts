// A command's file holds its flags and help, and imports its work only when it runs, to keep an agent small.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { agentCommand } from './agent.ts';
import { budgetCommand } from './budget.ts';
import { ceilingCommand } from './ceiling.ts';
import { demoCommand } from './demo.ts';
import { doctorCommand } from './doctor.ts';
import { intentCommand } from './intent.ts';
import { keygenCommand } from './keygen.ts';
import { membersCommand, recoverCommand, removeCommand, stepDownCommand } from './members.ts';
import { pauseCommand, resumeCommand } from './pause.ts';
import { planCommand } from './plan.ts';
import { restoreCommand } from './restore.ts';
import { simulateCommand } from './simulate.ts';
import { statusCommand } from './status.ts';
import { sweepCommand } from './sweep.ts';

export function createProgram(): Command {
  return new Command('wattmesh')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('(add --help for usage)')
    .addCommand(agentCommand())
    .addCommand(keygenCommand())
    .addCommand(doctorCommand())
    .addCommand(statusCommand())
    .addCommand(pauseCommand())
    .addCommand(resumeCommand())
    .addCommand(intentCommand())
    .addCommand(budgetCommand())
    .addCommand(ceilingCommand())
    .addCommand(restoreCommand())
    .addCommand(membersCommand())
    .addCommand(removeCommand())
    .addCommand(stepDownCommand())
    .addCommand(recoverCommand())
    .addCommand(demoCommand())
    .addCommand(planCommand())
    .addCommand(simulateCommand())
    .addCommand(sweepCommand());
}
