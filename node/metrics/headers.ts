// The `headers` setting. A value may be a secret, so no error quotes one.
import type { Endpoint } from '../config/source-fields.ts';
import { SettingError } from '../model/errors.ts';

/** RFC 9110's token, and its field value without the bytes beyond ASCII. */
const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const VALUE = /^[\t -~]*$/;

/** These decide how a request and its answer are framed and encoded. */
const RESERVED = /^(accept-encoding|connection|content-(length|type)|expect|te|trailer|transfer-encoding|upgrade)$/;

export function checkHeaders({ headers = {}, tokenFile, username }: Endpoint, key: string): void {
  for (const [name, value] of Object.entries(headers)) {
    // A whole header line may have been written as the name.
    if (!NAME.test(name)) {
      const cause = "a name is empty, or has a character that HTTP does not allow in a header's name";
      throw new SettingError(`${key}.headers`, cause, 'Write each as X-Scope-OrgID: team-a');
    }
    const setting = `${key}.headers.${name}`;
    if (RESERVED.test(name)) throw new SettingError(setting, 'the agent decides this header itself', 'Remove it');
    if (!VALUE.test(value)) {
      throw new SettingError(
        setting,
        'the value has a line break or a character outside ASCII',
        'Write it on one line, in ASCII',
      );
    }
    if (name === 'authorization' && (tokenFile ?? username) !== undefined) {
      throw new SettingError(setting, 'tokenFile or username sets this header too', 'Keep one of them');
    }
  }
}
