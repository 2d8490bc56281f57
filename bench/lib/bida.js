// bida as a contestant.
import fs from 'node:fs';
import path from 'node:path';

import { PAYLOAD } from './measure.js';
import { ROOT, freePort, start, withFolder } from './processes.js';
import { Connection } from './wire.js';

export const PROGRAM = path.join(ROOT, 'build/bida');
export const QUEUE = '/v1/queues/bench';

const FILL_PART = 5000;
const LEASE_BODY = JSON.stringify({ max: 64 });

/** @typedef {import('./processes.js').Running & {port: number}} Bida */

/**
 * @param {string} folder Holds the store.
 * @param {object & {program?: string}} [options] Its settings, and perhaps another build to run.
 * @returns {Promise<Bida>}
 */
export async function startBida(folder, { program = PROGRAM, ...settings } = {}) {
  const port = await freePort();
  const file = path.join(folder, 'bida.yaml');
  const all = { listen: `127.0.0.1:${port}`, store: `sqlite:${folder}/bida.db`, ...settings };

  fs.writeFileSync(file, JSON.stringify(all));
  return { ...(await start([program, 'serve', '--config', file], 'is listening')), port };
}

/**
 * @template T
 * @param {object} settings
 * @param {(bida: Bida) => Promise<T>} work
 */
export function withBida(settings, work) {
  return withFolder(async (folder) => {
    const bida = await startBida(folder, settings);
    try {
      return await work(bida);
    } finally {
      await bida.stop();
    }
  });
}

/**
 * @param {Bida} bida
 * @param {number} count
 */
export function connect(bida, count) {
  return Promise.all(Array.from({ length: count }, () => Connection.open(bida.port)));
}

/**
 * @param {Bida} bida
 * @param {number} count
 * @param {object} [fields] For each job, beside its payload.
 */
export async function fill(bida, count, fields = {}) {
  const [connection] = await connect(bida, 1);
  const job = JSON.stringify({ payload: PAYLOAD, ...fields });

  for (let left = count; left > 0; left -= FILL_PART) {
    await connection.call(`${QUEUE}/jobs`, `[${Array(Math.min(left, FILL_PART)).fill(job)}]`);
  }
  connection.close();
}

/**
 * Leases and acks 64 at a time on each connection, until `count` jobs are done.
 * @param {Connection[]} connections
 * @param {number} count A multiple of 64.
 */
export async function drain(connections, count) {
  let asked = 0;
  let done = 0;

  /** @param {Connection} connection */
  async function work(connection) {
    while (asked < count) {
      asked += 64;
      /** @type {{items: {id: string, token: string}[]}} */
      const leased = JSON.parse(await connection.call(`${QUEUE}/leases`, LEASE_BODY));
      const acks = leased.items.map(({ id, token }) => ({ id, token }));
      /** @type {{items: {status: number}[]}} */
      const results = JSON.parse(await connection.call('/v1/acks', JSON.stringify(acks)));
      done += results.items.filter(({ status }) => status === 200).length;
    }
  }

  await Promise.all(connections.map(work));
  if (done !== count) {
    throw new Error(`${done} jobs were acked, not ${count}`);
  }
}
