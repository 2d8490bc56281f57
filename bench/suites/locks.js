// Login codes on a healthy node, while a crowd waits there for a packet that something else locks.
import { setTimeout as sleep } from 'node:timers/promises';

import { connect, withBida } from '../lib/bida.js';
import { withMariadb, withPostgres } from '../lib/databases.js';
import { claim, createPacket } from '../lib/packets.js';
import { start, withEndpoint } from '../lib/processes.js';
import { limitRow, report } from '../lib/report.js';

/** @typedef {import('../lib/bida.js').Bida} Bida */
/** @typedef {{claims: number, end: () => Promise<void>}} Crowd */

const CROWD = 256;
const LOCKED_MS = 4000; // a second later, the database ends a frozen node's transaction
const STALL_MS = 200;
const FIRST_PHONE = 13900000000;

/**
 * @param {Bida} bida
 * @returns {Promise<Crowd>}
 */
async function startCrowd(bida) {
  const connections = await connect(bida, CROWD);
  let hasEnded = false;
  const crowd = { claims: 0, end };
  const claiming = connections.map(async (connection) => {
    while (!hasEnded) {
      await claim(connection).then(
        () => crowd.claims++,
        () => sleep(STALL_MS),
      );
    }
  });

  async function end() {
    hasEnded = true;
    connections.forEach((connection) => connection.close());
    await Promise.all(claiming);
  }
  return crowd;
}

/** @param {Crowd} crowd */
async function isStalled(crowd) {
  await sleep(STALL_MS / 2);
  const before = crowd.claims;
  await sleep(STALL_MS / 2);
  return crowd.claims === before;
}

/**
 * Sends one code after another, from the moment of the lock on.
 * @param {Bida} bida
 * @param {() => boolean} goesOn
 */
async function slowestCode(bida, goesOn) {
  const [connection] = await connect(bida, 1);
  let slowest = 0;

  for (let number = FIRST_PHONE; goesOn(); number++) {
    const code = JSON.stringify({ to: `${number}`, text: '482913', kind: 'code', wait: 30 });
    const began = performance.now();
    const { state } = JSON.parse(await connection.call('/v1/messages', code));

    if (state !== 'sent') {
      throw new Error(`a code is ${state}`);
    }
    slowest = Math.max(slowest, performance.now() - began);
  }
  connection.close();
  return slowest;
}

/**
 * Gives null if the crowd was not kept waiting, as the packet was then not locked.
 * @param {Bida} bida
 * @param {Crowd} crowd
 */
async function slowestCodeIfLocked(bida, crowd) {
  let endsAt = performance.now() + LOCKED_MS;
  const timing = slowestCode(bida, () => performance.now() < endsAt);
  const isLocked = await isStalled(crowd);

  endsAt = isLocked ? endsAt : 0;
  const slowest = await timing;
  return isLocked ? slowest : null;
}

/**
 * Freezes a second node again and again, until that catches it with the packet's lock.
 * @param {Bida} healthy
 * @param {Crowd} crowd
 * @param {{store: string}} settings
 */
function besideFrozenNode(healthy, crowd, settings) {
  return withBida(settings, async (other) => {
    const itsCrowd = await startCrowd(other);
    let slowest = null;

    while (slowest === null) {
      await sleep(STALL_MS);
      process.kill(other.pid, 'SIGSTOP');
      slowest = await slowestCodeIfLocked(healthy, crowd);
      process.kill(other.pid, 'SIGCONT');
    }
    await itsCrowd.end();
    return slowest;
  });
}

/** @param {string} store */
function lockingCommand(store) {
  const lock = "BEGIN; SELECT 'holds' FROM bida_packets FOR UPDATE;";
  const { protocol, port } = new URL(store);

  return protocol === 'postgres:'
    ? ['psql', store, '-c', lock, '-c', 'SELECT pg_sleep(5)']
    : ['mariadb', '-h127.0.0.1', `-P${port}`, '-uroot', '-n', 'test', '-e', `${lock} DO SLEEP(5)`];
}

/**
 * @param {Bida} healthy
 * @param {Crowd} crowd
 * @param {{store: string}} settings
 */
async function besideSqlClient(healthy, crowd, { store }) {
  const client = await start(lockingCommand(store), 'holds');
  const slowest = await slowestCodeIfLocked(healthy, crowd);

  await client.stop();
  if (slowest === null) {
    throw new Error('the SQL client did not lock the packet');
  }
  return slowest;
}

/**
 * @param {import('../lib/databases.js').WithDatabase} withDatabase
 * @param {typeof besideSqlClient} lockAndMeasure
 */
function measure(withDatabase, lockAndMeasure) {
  return withEndpoint((url) =>
    withDatabase((store) => {
      const settings = { store, providers: [{ name: 'main', type: 'http', url }] };

      return withBida(settings, async (healthy) => {
        await createPacket(healthy);
        const crowd = await startCrowd(healthy);

        return lockAndMeasure(healthy, crowd, settings).finally(crowd.end);
      });
    }),
  );
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function locks(plan) {
  const holders = { 'A frozen node': besideFrozenNode, 'A SQL client': besideSqlClient };
  const databases = { PostgreSQL: withPostgres, MariaDB: withMariadb };
  const rows = [];

  for (const [holder, lockAndMeasure] of Object.entries(holders)) {
    for (const [database, withDatabase] of Object.entries(databases)) {
      let slowest = 0;

      for (let round = 0; round < plan.rounds; round++) {
        slowest = Math.max(slowest, await measure(withDatabase, lockAndMeasure));
      }
      rows.push(limitRow(`${holder} holds it, on ${database}`, slowest, 1000, 'ms'));
    }
  }
  report(`The slowest login code while ${CROWD} claims wait for a packet's lock`, rows);
}
