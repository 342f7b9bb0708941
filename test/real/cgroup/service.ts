// An HTTP service whose every request costs real CPU time, with a histogram from Prometheus's own client.
// A request's time counts from its `x-sent-ns` header, so the wait in the socket's queue is a part of it.
import http from 'node:http';
import { Counter, Histogram, register } from 'prom-client';

const WORK_MICROS = 1000;

const requests = new Counter({ name: 'requests_total', help: 'Requests that were answered.' });
const times = new Histogram({ name: 'request_seconds', help: 'From sending to answering.' });

function work() {
  const start = process.cpuUsage();
  for (let used = 0; used < WORK_MICROS;) {
    const { user, system } = process.cpuUsage(start);
    used = user + system;
  }
}

const server = http.createServer(async ({ url, headers }, response) => {
  if (url === '/metrics') return response.end(await register.metrics());
  work();
  requests.inc();
  times.observe(Number(process.hrtime.bigint() - BigInt(headers['x-sent-ns'])) / 1e9);
  response.end();
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
