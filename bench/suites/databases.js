// One node on PostgreSQL and on MariaDB, and how soon a second node hears of a job.
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, withBida } from '../lib/bida.js';
import { withMariadb, withPostgres } from '../lib/databases.js';
import { CONNECTIONS, compare, median } from '../lib/measure.js';
import { bossEnqueueRate, bossProcessingRate } from '../lib/pgboss.js';
import { limitRow, report, whole } from '../lib/report.js';
import { bidaEnqueueRate } from './enqueue.js';
import { bidaProcessingRate } from './processing.js';

const ON_POSTGRES = 'bida on PostgreSQL';
const WAKE_UPS = 100;

/**
 * @param {(settings: object) => Promise<number>} measure
 * @param {number} target On PostgreSQL, as a ratio to pg-boss.
 * @returns {import('../lib/measure.js').Contestant[]}
 */
function bidaOnBoth(measure, target) {
  return [
    { name: ON_POSTGRES, run: () => withPostgres((store) => measure({ store })), target },
    {
      name: 'bida on MariaDB, as a ratio to PostgreSQL',
      run: () => withMariadb((store) => measure({ store })),
      against: ON_POSTGRES,
      target: 0.7,
    },
  ];
}

/**
 * The milliseconds from sending a job to one node until a worker at the other has it.
 * @param {string} store
 */
function wakeUpTimes(store) {
  return withBida({ store }, (first) =>
    withBida({ store }, async (second) => {
      const [[poster], [worker]] = [await connect(first, 1), await connect(second, 1)];
      const times = [];

      for (let turn = 0; turn < WAKE_UPS; turn++) {
        const leased = worker.call(`${QUEUE}/leases`, '{"wait":30,"lease":3600}');
        await sleep(10 + (turn % 40));
        const start = performance.now();
        await Promise.all([poster.call(`${QUEUE}/jobs`, '{"payload":1}'), leased]);
        times.push(performance.now() - start);
      }
      return times;
    }),
  );
}

/**
 * @param {string} name
 * @param {number[]} times
 */
function wakeUpRows(name, times) {
  return [
    { name: `${name}: the median`, measured: `${whole(median(times))} ms` },
    limitRow(`${name}: the slowest`, Math.max(...times), 100, 'ms'),
  ];
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function databases(plan) {
  const seconds = plan.seconds * plan.scale;
  // pg-boss slows with each job that waits, and would take half an hour over ten times as many.
  const bossCount = 64 * 200 * plan.seconds;
  const count = bossCount * plan.scale;

  await compare('Single enqueues, on a database server', plan, [
    { name: 'pg-boss, 64 connections', run: () => bossEnqueueRate(seconds, 64), isPeer: true },
    { name: 'pg-boss, 64 callers on 10', run: () => bossEnqueueRate(seconds, 10), isPeer: true },
    ...bidaOnBoth((settings) => bidaEnqueueRate(seconds, null, settings), 3),
  ]);
  await compare('Leasing and acking 64 at a time, on a database server', plan, [
    { name: 'pg-boss, 64 workers', run: () => bossProcessingRate(bossCount, 64), isPeer: true },
    { name: 'pg-boss, 4 workers', run: () => bossProcessingRate(bossCount, 4), isPeer: true },
    ...bidaOnBoth((settings) => bidaProcessingRate(count, CONNECTIONS, settings), 2),
  ]);
  report(`From a post at one node to a lease at another, ${WAKE_UPS} times`, [
    ...wakeUpRows('PostgreSQL', await withPostgres(wakeUpTimes)),
    ...wakeUpRows('MariaDB', await withMariadb(wakeUpTimes)),
  ]);
}
