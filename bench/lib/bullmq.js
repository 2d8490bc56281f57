// BullMQ as a contestant, on a Redis that syncs before each reply, as bida does.
import { Queue, Worker } from 'bullmq';

import { PAYLOAD, rateOf } from './measure.js';
import { freePort, start, withFolder } from './processes.js';
import { Connection } from './wire.js';

const FILL_PART = 1000;

/** @typedef {{host: string, port: number}} Redis */

/**
 * @template T
 * @param {(redis: Redis & {pid: number}) => Promise<T>} work
 */
export function withRedis(work) {
  return withFolder(async (folder) => {
    const port = await freePort();
    const settings = {
      bind: '127.0.0.1',
      port: String(port),
      dir: folder,
      appendonly: 'yes',
      appendfsync: 'always',
      save: '',
      'auto-aof-rewrite-percentage': '0', // a rewrite in mid-run would slow it unfairly
    };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
    const redis = await start(['redis-server', ...args], 'Ready to accept connections');
    try {
      return await work({ host: '127.0.0.1', port, pid: redis.pid });
    } finally {
      await redis.stop('SIGKILL');
    }
  });
}

/** @param {Redis} redis */
export async function openQueue(redis) {
  const queue = new Queue('bench', { connection: redis });
  await queue.waitUntilReady();
  return queue;
}

/**
 * The rate at which workers get through `count` jobs that are waiting.
 * @param {number} count
 * @param {{workers: number, concurrency: number}} shape
 * @param {(job: import('bullmq').Job) => Promise<unknown>} handle
 */
export function processingRate(count, { workers: workerCount, concurrency }, handle) {
  return withRedis(async (redis) => {
    const queue = await openQueue(redis);
    for (let left = count; left > 0; left -= FILL_PART) {
      await queue.addBulk(Array(Math.min(left, FILL_PART)).fill({ name: 'job', data: PAYLOAD }));
    }
    await queue.close();

    const options = { connection: redis, concurrency, autorun: false };
    const workers = Array.from({ length: workerCount }, () => new Worker('bench', handle, options));
    await Promise.all(workers.map((worker) => worker.waitUntilReady()));

    let done = 0;
    const finish = () =>
      new Promise((resolve, reject) => {
        for (const worker of workers) {
          worker.on('completed', () => ++done === count && resolve(null));
          worker.on('failed', (_, error) => reject(error));
          worker.run().catch(reject);
        }
      });
    const rate = await rateOf(count, finish);
    await Promise.all(workers.map((worker) => worker.close()));
    return rate;
  });
}

/**
 * A worker POSTs each job, through this benchmark's own client, which is quicker than fetch or
 * node:http.
 * @param {number} count
 * @param {string} url
 * @param {number} concurrency
 */
export async function postingRate(count, url, concurrency) {
  const { port, pathname } = new URL(url);
  const idle = await Promise.all(
    Array.from({ length: concurrency }, () => Connection.open(Number(port))),
  );

  return processingRate(count, { workers: 1, concurrency }, async (job) => {
    const connection = /** @type {Connection} */ (idle.pop());
    await connection.call(pathname, JSON.stringify({ id: job.id, payload: job.data }));
    idle.push(connection);
  });
}
