import { once } from 'node:events';
import net from 'node:net';

/** A root shell in the guest. Its other end is guest/srv/commands. */
export class Shell {
  #socket;
  #received = '';
  #previous = Promise.resolve();

  constructor(socketFile) {
    this.#socket = net.connect(socketFile).setEncoding('utf8');
    this.#socket.on('data', (text) => (this.#received += text));
  }

  /** Resolves with the output, or rejects with it at the first command that fails. */
  run(commands) {
    const next = () => this.#send(commands);
    return (this.#previous = this.#previous.then(next, next));
  }

  async #send(commands) {
    this.#socket.write(`${commands}\0`);
    const signal = AbortSignal.timeout(240_000);
    while (this.#received.split('\0').length < 3) await once(this.#socket, 'data', { signal });
    const [output, status] = this.#received.split('\0');
    this.#received = '';
    if (status !== '0') throw new Error(`In the guest, \`${commands}\` ended with ${status}:\n${output}`);
    return output.trim();
  }

  async close() {
    await once(this.#socket.end(), 'close');
  }
}
