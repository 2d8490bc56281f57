// Filtered lists whose answers are short, on a store that grows tenfold.
import { QUEUE, connect, withBida } from '../lib/bida.js';
import { withMariadb, withPostgres } from '../lib/databases.js';
import { limitRow, report, whole } from '../lib/report.js';
import { SETTINGS, pushParcels } from './tracking.js';

const STORED = 1_000_000;
const STORED_ON_A_SERVER = 200_000;
const PART = 5000;
const LIMIT_MS = 50;
const PHONES = ['13800138000', '13900139000'];

/** @typedef {import('../lib/bida.js').Bida} Bida */

/**
 * Every job fails for one cause. The messages have one reference, and go to each phone in turn for
 * a list at a time.
 * @param {Bida} bida
 * @param {string} batch
 * @param {number} from
 * @param {number} to
 */
async function grow(bida, batch, from, to) {
  const [connection] = await connect(bida, 1);
  const jobs = Array(PART).fill({ payload: 1, reference: 'sale', retry: { max_attempts: 1 } });

  for (let first = from; first < to; first += PART) {
    const message = { to: PHONES[(first / PART) % 2], text: 'Hello', reference: 'sale', delay: '30d' };

    await connection.call(`${batch}/items`, JSON.stringify({ jobs }));
    for (let leased = 0; leased < PART; leased += 1000) {
      await connection.call(`${QUEUE}/leases`, JSON.stringify({ max: 1000, lease: 0.001 }));
    }
    await connection.call('/v1/messages', JSON.stringify(Array(PART).fill(message)));
  }
  await pushParcels(connection, from, to);
  connection.close();
}

/** @param {string} batch */
function shortLists(batch) {
  return [
    '/v1/jobs?class=auth',
    '/v1/jobs?reference=sale&state=waiting',
    '/v1/jobs?reference=sale&queue=other',
    '/v1/jobs?state=running',
    `${batch}/failures`,
    `${batch}/items?class=auth`,
    '/v1/messages?reference=sale&state=failed',
    '/v1/messages?reference=sale&channel=email',
    '/v1/messages?reference=sale&topic=none',
    `/v1/messages?to=${PHONES[0]}&state=sent`,
    `/v1/messages?to=${PHONES[0]}&reference=none`,
    '/v1/parcels?status=exception',
    '/v1/parcels?carrier=dhl',
    '/v1/parcels?silent=true',
    '/v1/parcels?silent_for=1h',
    '/v1/parcels?carrier=sf&status=customs',
  ];
}

/**
 * The list whose median time is the longest.
 * @param {Bida} bida
 * @param {string[]} paths
 * @param {number} rounds
 */
async function slowest(bida, paths, rounds) {
  const [connection] = await connect(bida, 1);
  const medians = [];

  for (const path of paths) {
    const times = [];
    for (let round = 0; round < rounds; round++) {
      const start = performance.now();
      await connection.call(path);
      times.push(performance.now() - start);
    }
    medians.push({ path, ms: times.sort((a, b) => a - b)[Math.floor(rounds / 2)] });
  }
  connection.close();
  return medians.sort((a, b) => b.ms - a.ms)[0];
}

/**
 * @param {string} name
 * @param {object} store The setting, if it is not SQLite.
 * @param {number} stored
 * @param {number} rounds
 */
function rowsOf(name, store, stored, rounds) {
  return withBida({ ...SETTINGS, ...store }, async (bida) => {
    const [connection] = await connect(bida, 1);
    const body = JSON.stringify({ queue: 'bench', open: true, allow_failures: true });
    const batch = `/v1/batches/${JSON.parse(await connection.call('/v1/batches', body)).id}`;
    const rows = [];

    connection.close();
    for (const [from, to] of [[0, stored / 10], [stored / 10, stored]]) {
      await grow(bida, batch, from, to);
      const { path, ms } = await slowest(bida, shortLists(batch), rounds);
      const shown = path.replace(batch, '/v1/batches/ID');
      rows.push(limitRow(`${name}, ${whole(to)} of each: \`${shown}\``, ms, LIMIT_MS, 'ms'));
    }
    return rows;
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function lists({ rounds, scale }) {
  const onServer = STORED_ON_A_SERVER * scale;

  report('The slowest of 16 filtered lists of jobs, messages and parcels, with a short answer', [
    ...(await rowsOf('SQLite', {}, STORED * scale, rounds)),
    ...(await withPostgres((store) => rowsOf('PostgreSQL', { store }, onServer, rounds))),
    ...(await withMariadb((store) => rowsOf('MariaDB', { store }, onServer, rounds))),
  ]);
}
