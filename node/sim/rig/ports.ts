import { randomInt } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';

/** Below the kernel's ephemeral ports, which an outgoing connection could take while an agent is down. */
const [FIRST_PORT, LAST_PORT] = [11_000, 19_999];
const TRIES = 200;

async function canListen(port: number): Promise<boolean> {
  const server = net.createServer();
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch {
    return false;
  }
  await once(server.close(), 'close');
  return true;
}

/** Holding the UDP port of the same number keeps other processes from choosing it, and leaves TCP to the agent. */
async function claim(port: number): Promise<boolean> {
  const socket = dgram.createSocket('udp4').unref();
  try {
    await once(socket.bind(port, '127.0.0.1'), 'listening');
    if (await canListen(port)) return true;
  } catch {
    // Another process has claimed it.
  }
  socket.close();
  return false;
}

/** A loopback TCP port that no other call returns, in any process, for as long as this one lives. */
export async function freePort(): Promise<number> {
  for (let tried = 0; tried < TRIES; tried++) {
    const port = randomInt(FIRST_PORT, LAST_PORT + 1);
    if (await claim(port)) return port;
  }
  throw new Error(`found no free port from ${FIRST_PORT} to ${LAST_PORT} on 127.0.0.1`);
}
