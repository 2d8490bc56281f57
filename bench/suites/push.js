// POSTing waiting jobs to a local endpoint, 64 at once. bida also signs each; the peer does not.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, fill, withBida } from '../lib/bida.js';
import { processingRate } from '../lib/bullmq.js';
import { CONNECTIONS, compare, rateOf } from '../lib/measure.js';
import { withEndpoint } from '../lib/processes.js';
import { Connection } from '../lib/wire.js';

const POLL_MS = 10;

/**
 * @param {number} count
 * @param {string} url
 */
function bidaRate(count, url) {
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const queues = [{ name: 'bench', url, secret, concurrency: CONNECTIONS }];

  return withBida({ queues }, async (bida) => {
    const [connection] = await connect(bida, 1);
    await connection.call(`${QUEUE}/pause`, '{}');
    await fill(bida, count);

    return rateOf(count, async () => {
      await connection.call(`${QUEUE}/resume`, '{}');
      while (JSON.parse(await connection.call(QUEUE)).counts.succeeded < count) {
        await sleep(POLL_MS);
      }
    });
  });
}

/**
 * The worker POSTs through this benchmark's own client, which is quicker than fetch or node:http.
 * @param {number} count
 * @param {string} url
 */
async function bullmqRate(count, url) {
  const { port, pathname } = new URL(url);
  const idle = await Promise.all(
    Array.from({ length: CONNECTIONS }, () => Connection.open(Number(port))),
  );

  return processingRate(count, { workers: 1, concurrency: CONNECTIONS }, async (job) => {
    const connection = /** @type {Connection} */ (idle.pop());
    await connection.call(pathname, JSON.stringify({ id: job.id, payload: job.data }));
    idle.push(connection);
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export function push(plan) {
  const count = 15000 * plan.seconds;

  return compare('Pushes to a local endpoint', plan, [
    { name: 'BullMQ worker', run: () => withEndpoint((url) => bullmqRate(count, url)), isPeer: true },
    { name: 'bida', run: () => withEndpoint((url) => bidaRate(count, url)), target: 1.2 },
  ]);
}
