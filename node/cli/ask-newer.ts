import { UserError } from '../model/errors.ts';
import { ask } from './client.ts';

/** As `ask`, for a route that an agent of an older release lacks. */
export async function askNewer<Answer>(...request: Parameters<typeof ask>): Promise<Answer> {
  return ask<Answer>(...request).catch((error: unknown) => {
    if (!(error instanceof UserError && error.message.startsWith('There is no such route'))) throw error;
    throw new UserError('The agent that was asked is too old for this', 'Upgrade it, or name another with --agent');
  });
}
