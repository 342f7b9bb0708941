import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { endpointFields } from '../../node/config/source-fields.ts';
import { openHttpClient } from '../../node/metrics/http-client.ts';
import { scratchDir } from '../support/helpers.ts';
import { selfSigned } from './certificate.ts';
import { fileWith, never, serve } from './support.ts';

async function clientOf(settings, clock = () => performance.now()) {
  const client = await openHttpClient(z.object(endpointFields('')).parse(settings), { key: 'source', clock });
  onTestFinished(() => client.close());
  return client;
}

const textOf = async (client, path = '') => (await client.get(path, never)).body.toString();
const echoAuthorization = (request, response) => response.end(request.headers.authorization);

test("a path goes after the URL's own, and the URL's query is kept", async () => {
  const url = await serve((request, response) => response.end(request.url));
  const client = await clientOf({ url: `${url}/proxy/?org=1` });
  expect(await textOf(client)).toBe('/proxy/?org=1');
  expect(await textOf(client, '/api?x=2')).toBe('/proxy/api?x=2&org=1');
});

test('an answer is dated halfway through the wait', async () => {
  let nowMs = 100;
  const url = await serve((_, response) => response.end(String((nowMs = 140))));
  expect((await (await clientOf({ url }, () => nowMs)).get('', never)).atMs).toBe(120);
});

test('one connection serves every read, and another is made if the server has closed it', async () => {
  const sockets = [];
  const url = await serve(({ socket }, response) =>
    sockets.push(socket) === 3 ? socket.destroy() : response.end('ok'),
  );
  const client = await clientOf({ url });
  for (let i = 0; i < 3; i++) expect(await textOf(client)).toBe('ok');
  expect(sockets.map((socket) => sockets.indexOf(socket))).toEqual([0, 0, 0, 3]);
});

test.for([
  ['never answers', () => undefined, { timeout: '30ms' }, /did not answer within 30ms/],
  ['stops halfway', (response) => response.write('a'), { timeout: '30ms' }, /did not answer within 30ms/],
  ['breaks off', (response) => response.write('a', () => response.destroy()), {}, /broke off|ECONNRESET/],
  ['sends too much', (response) => response.write(Buffer.alloc(200_000)), { maxMegabytes: 0.1 }, /more than 0.1 MB/],
  ['redirects', (response) => response.writeHead(302, { location: '/other' }).end(), {}, /302, a redirect/],
  ['refuses', (response) => response.writeHead(401).end(), {}, /401: check the credentials/],
  ['sends no JSON', (response) => response.end('<html>'), {}, /did not answer with JSON/],
])('a server that %s is an error that names it, but not the query', async ([, answer, settings, cause]) => {
  const url = await serve((_, response) => answer(response));
  const client = await clientOf({ url: `${url}/page?key=s3cr3t`, ...settings });
  const { message } = await client.getJson('', never).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).toContain(`${url}/page `);
  expect(message).not.toContain('s3cr3t');
});

describe('credentials', () => {
  test('a password file may have a byte order mark and CRLF', async () => {
    const settings = {
      url: await serve(echoAuthorization),
      username: 'ops',
      passwordFile: fileWith('\uFEFFpä:ss\r\n'),
    };
    expect(await textOf(await clientOf(settings))).toBe(`Basic ${Buffer.from('ops:pä:ss').toString('base64')}`);
  });

  test('a rotated token is taken up after a refusal', async () => {
    const url = await serve(({ headers }, response) =>
      response.writeHead(headers.authorization === 'Bearer new' ? 200 : 401).end('ok'),
    );
    const tokenFile = fileWith('old');
    const client = await clientOf({ url, tokenFile });
    fs.writeFileSync(tokenFile, 'new');
    await expect(textOf(client)).rejects.toMatchObject({ status: 401 });
    expect(await textOf(client)).toBe('ok');
  });

  test.for([
    ['tokenFile', () => ({ tokenFile: fileWith(' \n') })],
    ['tokenFile', () => ({ tokenFile: fileWith('s3cr3t\nX-Other: 1') })],
    ['tokenFile', () => ({ tokenFile: fileWith('Bearer s3cr3t') })],
    ['tokenFile', () => ({ tokenFile: scratchDir() })],
    ['tokenFile', () => ({ tokenFile: fileWith('a'), username: 'ops', passwordFile: fileWith('s3cr3t') })],
    ['passwordFile', () => ({ username: 'ops' })],
    ['username', () => ({ passwordFile: fileWith('s3cr3t') })],
    ['url', () => ({ url: 'https://ops:s3cr3t@127.0.0.1' })],
    ['url', () => ({ url: 'http://127.0.0.1', caFile: fileWith(selfSigned().cert) })],
    ['caFile', () => ({ caFile: fileWith('s3cr3t') })],
    ['keyFile', () => ({ certFile: fileWith(selfSigned().cert) })],
    ['keyFile', () => ({ certFile: fileWith(selfSigned().cert), keyFile: fileWith(selfSigned().key) })],
  ])('a bad %s ends the start without quoting a secret (%#)', async ([key, settings]) => {
    const error = await clientOf({ url: 'https://127.0.0.1', ...settings() }).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: 'SettingError', key: `source.${key}` });
    expect(error.message).not.toContain('s3cr3t');
  });
});

describe('TLS', () => {
  const [server, agent] = [selfSigned(), selfSigned()];
  const ok = (_, response) => response.end('ok');

  test("trusts the CA file's certificates and no others", async () => {
    const url = await serve(ok, server);
    expect(await textOf(await clientOf({ url, caFile: fileWith(server.cert) }))).toBe('ok');
    await expect(textOf(await clientOf({ url }))).rejects.toThrow(/not trusted/);
    await expect(textOf(await clientOf({ url, caFile: fileWith(agent.cert) }))).rejects.toThrow(/not trusted/);
  });

  test('shows a client certificate', async () => {
    const url = await serve(ok, { ...server, requestCert: true, ca: agent.cert });
    const settings = { url, caFile: fileWith(server.cert) };
    const identity = { certFile: fileWith(agent.cert), keyFile: fileWith(agent.key) };
    expect(await textOf(await clientOf({ ...settings, ...identity }))).toBe('ok');
    await expect(textOf(await clientOf(settings))).rejects.toMatchObject({ name: 'RequestError' });
  });
});

describe('headers', () => {
  test('are sent, beside the token and in place of our own', async () => {
    const url = await serve(({ headers }, response) => response.end(JSON.stringify(headers)));
    const headers = { 'X-Scope-OrgID': 'team-a', 'User-Agent': 'ours' };
    const sent = JSON.parse(await textOf(await clientOf({ url, headers, tokenFile: fileWith('t') })));
    expect(sent).toMatchObject({ 'x-scope-orgid': 'team-a', 'user-agent': 'ours', authorization: 'Bearer t' });
  });

  test.for([
    [{ 'X-Key: s3cr3t': '' }, /does not allow/],
    [{ 'X-Key': 's3cr3t\r\nHost: b' }, /line break/],
    [{ 'X-Key': 's3cr3té' }, /outside ASCII/],
    [{ 'X-Key': 's3cr3t', 'x-key': 'b' }, /named twice/],
    [{ 'Content-Length': 's3cr3t' }, /decides this header/],
    [{ Authorization: 's3cr3t' }, /sets this header too/],
  ])('are refused without their values: %j', async ([headers, cause]) => {
    const error = await clientOf({ url: 'http://127.0.0.1', headers, tokenFile: fileWith('t') }).catch((each) => each);
    expect(error.message).toMatch(cause);
    expect(error.message).not.toContain('s3cr3t');
  });
});
