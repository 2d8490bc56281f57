// Events for random parcels, by how many parcels are stored.
import { execFileSync } from 'node:child_process';

import { connect, startBida } from '../lib/bida.js';
import { CONNECTIONS, compare, sustain } from '../lib/measure.js';
import { withFolder } from '../lib/processes.js';
import { whole } from '../lib/report.js';
import { bidaEnqueueRate } from './enqueue.js';

const ENQUEUES = 'Single enqueues';
const FEWER = 'Events, with 100,000 parcels';
const ROUTES_A_PUSH = 3000;
const SECRET = 'only-for-the-benchmark';
export const SETTINGS = { tracking: { pushes: [{ format: 'sf', secret: SECRET }] } };

/** Each parcel starts with these: picked up, sorted and departed. */
const FIRST_CODES = ['50', '30', '36'];

/** Seven in ten only add to the trail. The others change the status, unless it is past them. */
const LATER_CODES = ['31', '30', '36', '31', '30', '36', '123', '204', '70', '80'];

const LOCATION = 'Shenzhen Nanshan';
const DESCRIPTION = 'The parcel has been sorted and loaded, and leaves for the next stop';

/**
 * Numbers do not rise with time, as those of several carriers and branches do not.
 * @param {number} index
 */
function numberOf(index) {
  return `SF${1e12 + ((index * 2654435761) % 2 ** 32)}`;
}

/**
 * Makes the parcels with the indexes from `from` up to `to`.
 * @param {import('../lib/wire.js').Connection} connection
 * @param {number} from
 * @param {number} to
 */
export async function pushParcels(connection, from, to) {
  const parcelsAPush = ROUTES_A_PUSH / FIRST_CODES.length;

  for (let first = from; first < to; first += parcelsAPush) {
    const routes = Array.from({ length: ROUTES_A_PUSH }, (_, place) => ({
      mailno: numberOf(first + Math.floor(place / FIRST_CODES.length)),
      opCode: FIRST_CODES[place % FIRST_CODES.length],
      acceptTime: new Date(Date.now() - 60_000 + (place % FIRST_CODES.length) * 1000),
      acceptAddress: LOCATION,
      remark: DESCRIPTION,
    }));
    await connection.call(
      `/v1/hooks/sf/${SECRET}`,
      JSON.stringify({ Body: { WaybillRoute: routes } }),
    );
  }
}

/**
 * @param {string} folder
 * @param {number} count
 */
async function fill(folder, count) {
  const bida = await startBida(folder, SETTINGS);
  const [connection] = await connect(bida, 1);

  await pushParcels(connection, 0, count);
  await bida.stop();
}

/**
 * Some kernels drop idle files from memory within a minute, so each run says which state it wants.
 * @param {string} folder
 * @param {boolean} isCached
 */
function prepareCache(folder, isCached) {
  const how = isCached ? ['bs=1M'] : ['iflag=nocache', 'count=0'];
  execFileSync('dd', [`if=${folder}/bida.db`, 'of=/dev/null', 'status=none', ...how]);
}

/**
 * @param {string} folder
 * @param {number} count
 * @param {number} seconds
 * @param {boolean} [isCached] Whether the store starts in the kernel's page cache.
 */
async function eventRate(folder, count, seconds, isCached = true) {
  prepareCache(folder, isCached);
  const bida = await startBida(folder, SETTINGS);
  const connections = await connect(bida, CONNECTIONS);
  const steps = connections.map((connection) => () => {
    const number = numberOf(Math.floor(Math.random() * count));
    const code = LATER_CODES[Math.floor(Math.random() * LATER_CODES.length)];
    const event = { code, at: new Date(), location: LOCATION, description: DESCRIPTION };
    return connection.call(`/v1/parcels/sf/${number}/events`, JSON.stringify(event));
  });

  const rate = await sustain(steps, seconds);
  const { parcels } = JSON.parse(await connections[0].call('/v1/carriers/sf'));
  await bida.stop();
  if (parcels !== count) {
    throw new Error(`there are ${parcels} parcels, not ${count}`);
  }
  return rate;
}

/** @param {import('../lib/measure.js').Plan} plan */
export function tracking(plan) {
  const { seconds } = plan;
  const many = 1_000_000 * plan.scale;
  const name = `Events, with ${whole(many)}`;

  return withFolder((fewer) =>
    withFolder(async (more) => {
      await fill(fewer, 100_000);
      await fill(more, many);
      await compare('Single events for random parcels', plan, [
        { name: ENQUEUES, run: () => bidaEnqueueRate(seconds, null), isPeer: true },
        { name: FEWER, run: () => eventRate(fewer, 100_000, seconds) },
        {
          name,
          run: () => eventRate(more, many, seconds),
          target: plan.scale < 10 ? 0.34 : undefined,
          also: { against: FEWER, target: plan.scale < 10 ? 0.7 : 0.6 },
        },
        { name: `${name}, none cached`, run: () => eventRate(more, many, seconds, false) },
      ]);
    }),
  );
}
