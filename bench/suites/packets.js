// One hot red packet, beside the Redis script that shops use.
import { QUEUE, connect, withBida } from '../lib/bida.js';
import { withRedis } from '../lib/bullmq.js';
import { withMariadb, withPostgres } from '../lib/databases.js';
import { compare, median } from '../lib/measure.js';
import {
  CROWD,
  claim,
  createPacket,
  encrypting,
  fillRedisPacket,
  grab,
  randomUser,
  sustainTimed,
} from '../lib/packets.js';
import { RedisConnection } from '../lib/redis.js';
import { limitRow, report, verdict, whole } from '../lib/report.js';

const LONGEST_SECONDS = 12; // the largest packet lasts not much longer
const AUDITED_CLAIMS = 500_000;

const REDIS = 'Redis, a Lua script';
const SQLITE = 'bida on SQLite';

/** @param {number} seconds */
function rushRedis(seconds) {
  return withRedis(async ({ port }) => {
    const opening = Array.from({ length: CROWD }, () => RedisConnection.open(port));
    const connections = await Promise.all(opening);

    await fillRedisPacket(port);
    const steps = connections.map((connection) => () => connection.call(grab(randomUser())));
    const result = await sustainTimed(steps, seconds);

    connections.forEach((connection) => connection.close());
    return result;
  });
}

/**
 * @param {number} seconds
 * @param {object} settings
 * @param {object} [terms]
 */
function rushBida(seconds, settings, terms) {
  return withBida(settings, async (bida) => {
    await createPacket(bida, terms);
    const connections = await connect(bida, CROWD);
    const steps = connections.map((connection) => () => claim(connection));
    const result = await sustainTimed(steps, seconds);

    connections.forEach((connection) => connection.close());
    return result;
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
async function compareRushes(plan) {
  const seconds = Math.min(plan.seconds * plan.scale, LONGEST_SECONDS);
  const paying = { payout_queue: 'pay' };
  const ofSqlite = { against: SQLITE, target: 0.5 };
  const rushes = [
    { name: REDIS, isPeer: true, rush: () => rushRedis(seconds) },
    { name: SQLITE, target: 1.3, rush: () => rushBida(seconds, {}) },
    { name: 'The same, with payout jobs', rush: () => rushBida(seconds, {}, paying) },
    {
      name: 'The same, with encrypted amounts',
      target: 0.8,
      rush: () => rushBida(seconds, encrypting()),
    },
    {
      name: 'bida on MariaDB',
      ...ofSqlite,
      rush: () => withMariadb((store) => rushBida(seconds, { store })),
    },
    {
      name: 'bida on PostgreSQL',
      ...ofSqlite,
      rush: () => withPostgres((store) => rushBida(seconds, { store })),
    },
  ].map((entry) => ({ ...entry, p99s: /** @type {number[]} */ ([]) }));

  const contestants = rushes.map((entry) => ({
    ...entry,
    async run() {
      const { rate, p99 } = await entry.rush();
      entry.p99s.push(p99);
      return rate;
    },
  }));
  await compare(`Claims of one packet, on ${CROWD} connections`, plan, contestants);

  const rows = rushes.map(({ name, p99s }) => {
    const ratio = median(p99s) / median(rushes[0].p99s);
    const target = name === SQLITE ? `at most 1: ${verdict(ratio <= 1)}` : '';
    return { name, measured: `${median(p99s).toFixed(1)} ms`, ratio: ratio.toFixed(2), target };
  });
  report('The p99 of those claims', rows);
}

/**
 * Repeats `step` until `work` has ended, and gives the milliseconds of the slowest.
 * @param {() => Promise<unknown>} step
 * @param {Promise<unknown>} work
 */
async function slowestDuring(step, work) {
  let isDone = false;
  let slowest = 0;
  const ending = work.finally(() => (isDone = true));

  while (!isDone) {
    const start = performance.now();
    await step();
    slowest = Math.max(slowest, performance.now() - start);
  }
  await ending;
  return slowest;
}

function auditUnderTraffic() {
  return withBida({}, async (bida) => {
    await createPacket(bida, { payout_queue: 'pay' });
    const connections = await connect(bida, CROWD);
    let left = AUDITED_CLAIMS;

    await Promise.all(
      connections.map(async (connection) => {
        while (left-- > 0) {
          await claim(connection);
        }
      }),
    );

    const start = performance.now();
    const audit = connections[0].call('/v1/audits', '{}');
    const slowest = await slowestDuring(() => claim(connections[1]), audit);
    const tookMs = performance.now() - start;
    const idle = new Promise((resolve) => setTimeout(resolve, tookMs));
    const slowestWithout = await slowestDuring(() => claim(connections[1]), idle);

    connections.forEach((connection) => connection.close());
    if (JSON.parse(await audit).ok !== true) {
      throw new Error(await audit);
    }
    report(`An audit of ${whole(AUDITED_CLAIMS)} claims and their payouts`, [
      { name: 'It takes', measured: `${whole(tookMs)} ms` },
      { name: 'The slowest claim meanwhile', measured: `${whole(slowest)} ms` },
      { name: 'The slowest in as long without it', measured: `${whole(slowestWithout)} ms` },
    ]);
  });
}

/** @param {object} settings */
function slowestPostWhileCreating(settings) {
  return withBida(settings, async (bida) => {
    const [connection] = await connect(bida, 1);
    const post = () => connection.call(`${QUEUE}/jobs`, '{"payload":1}');
    const times = [];

    await post();
    for (const split of ['double_average', 'line_segment', 'random', 'equal']) {
      times.push(await slowestDuring(post, createPacket(bida, { split }, `/v1/packets/${split}`)));
    }
    return Math.max(...times);
  });
}

async function createUnderTraffic() {
  /** @param {string} store */
  const onServer = (store) => slowestPostWhileCreating({ store });

  report('The slowest post while packets of a million shares are made, by each split', [
    limitRow('On SQLite', await slowestPostWhileCreating({}), 50, 'ms'),
    limitRow('On PostgreSQL', await withPostgres(onServer), 50, 'ms'),
    limitRow('On MariaDB', await withMariadb(onServer), 50, 'ms'),
  ]);
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function packets(plan) {
  await compareRushes(plan);
  await createUnderTraffic();
  await auditUnderTraffic();
}
