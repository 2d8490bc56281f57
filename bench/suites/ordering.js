// Jobs in groups, a tree of steps, and many schedules.
import { setTimeout as sleep } from 'node:timers/promises';

import { FlowProducer, Worker } from 'bullmq';

import { QUEUE, connect, withBida } from '../lib/bida.js';
import { withRedis } from '../lib/bullmq.js';
import { CONNECTIONS, PAYLOAD, compare, rateOf } from '../lib/measure.js';
import { cpuMilliseconds } from '../lib/processes.js';
import { limitRow, report } from '../lib/report.js';
import { bidaEnqueueRate } from './enqueue.js';
import { bidaProcessingRate } from './processing.js';

/** @typedef {import('../lib/measure.js').Plan} Plan */
/** @typedef {import('../lib/wire.js').Connection} Connection */

const PART = 5000;
const TREE_SIZE = 1000;
const BRANCHES = 10;
const SCHEDULES = 100_000;
const IDLE_SECONDS = 10;

/**
 * Leases and acks 64 at a time on each connection, until `count` jobs are done.
 * @param {Connection[]} connections
 * @param {number} count
 * @param {unknown} [result] Of each job.
 */
function work(connections, count, result) {
  let done = 0;

  return new Promise((resolve, reject) => {
    /** @param {Connection} connection */
    async function run(connection) {
      while (done < count) {
        /** @type {{items: {id: string, token: string}[]}} */
        const { items } = JSON.parse(await connection.call(`${QUEUE}/leases`, '{"max":64,"wait":5}'));
        const acks = items.map(({ id, token }) => ({ id, token, result }));

        await connection.call('/v1/acks', JSON.stringify(acks));
        done += acks.length;
      }
      resolve(null);
    }
    connections.forEach((connection) => run(connection).catch(reject));
  });
}

/**
 * @param {number} count A multiple of PART.
 * @param {number} groups 0 for plain jobs.
 */
function groupRate(count, groups) {
  /** @param {number} number */
  const job = (number) => ({ payload: PAYLOAD, group: groups === 0 ? undefined : `order-${number % groups}` });
  const parts = Array.from({ length: count / PART }, (_, part) =>
    JSON.stringify(Array.from({ length: PART }, (_, n) => job(part * PART + n))),
  );

  return withBida({}, async (bida) => {
    const connections = await connect(bida, CONNECTIONS);

    for (const part of parts) {
      await connections[0].call(`${QUEUE}/jobs`, part);
    }
    return rateOf(count, () => work(connections, count));
  });
}

/** @param {number} node */
function childrenOf(node) {
  const children = Array.from({ length: BRANCHES }, (_, n) => node * BRANCHES + n + 1);
  return children.filter((child) => child < TREE_SIZE);
}

/** @param {number} trees They run one after another. */
function stepRate(trees) {
  const jobs = Array.from({ length: TREE_SIZE }, (_, node) => ({
    step: String(node),
    after: childrenOf(node).map(String),
    payload: PAYLOAD,
  }));

  return withBida({}, async (bida) => {
    /** @type {Connection[][]} */
    const pools = await Promise.all(Array.from({ length: trees }, () => connect(bida, 1)));

    return rateOf(trees * TREE_SIZE, async () => {
      for (const connections of pools) {
        await connections[0].call('/v1/batches', JSON.stringify({ queue: 'bench', jobs }));
        await work(connections, TREE_SIZE, 1);
      }
    });
  });
}

/**
 * @param {number} node
 * @returns {import('bullmq').FlowJob}
 */
function flowOf(node) {
  return { name: String(node), queueName: 'bench', data: PAYLOAD, children: childrenOf(node).map(flowOf) };
}

/** @param {number} trees */
function flowRate(trees) {
  return withRedis(async (connection) => {
    /** @param {import('bullmq').Job} job */
    async function handle(job) {
      if (childrenOf(Number(job.name)).length > 0) {
        await job.getChildrenValues();
      }
      return 1;
    }
    const producer = new FlowProducer({ connection });
    const worker = new Worker('bench', handle, { connection, concurrency: CONNECTIONS });
    let endTree = () => {};

    worker.on('completed', (job) => job.name === '0' && endTree());
    await Promise.all([producer.waitUntilReady(), worker.waitUntilReady()]);
    const rate = await rateOf(trees * TREE_SIZE, async () => {
      for (let tree = 0; tree < trees; tree++) {
        const ended = new Promise((resolve) => (endTree = () => resolve(null)));
        await Promise.all([producer.add(flowOf(0)), ended]);
      }
    });
    await Promise.all([producer.close(), worker.close()]);
    return rate;
  });
}

/**
 * @param {Connection[]} connections
 * @param {(number: number) => object} timing
 */
async function saveSchedules(connections, timing) {
  let next = 0;

  await Promise.all(
    connections.map(async (connection) => {
      for (let number; (number = next++) < SCHEDULES; ) {
        const body = JSON.stringify({ ...timing(number), queue: 'bench', payload: PAYLOAD });
        await connection.call(`/v1/schedules/s${number}`, body, 'PUT');
      }
    }),
  );
}

/**
 * Works through the runs, and gives the milliseconds by which the latest of them was leased late.
 * @param {Connection} connection
 * @param {number} count
 */
async function worstLateness(connection, count) {
  let worst = 0;

  for (let done = 0; done < count; ) {
    /** @type {{items: {id: string, token: string, scheduled_for: string}[]}} */
    const { items } = JSON.parse(await connection.call(`${QUEUE}/leases`, '{"max":1000,"wait":60}'));

    worst = Math.max(worst, ...items.map((run) => Date.now() - Date.parse(run.scheduled_for)));
    await connection.call('/v1/acks', JSON.stringify(items.map(({ id, token }) => ({ id, token }))));
    done += items.length;
  }
  return worst;
}

/** Each minute of the day has a like share of the schedules, beside one minute with 5,000. */
function scheduleRows() {
  return withBida({}, async (bida) => {
    const connections = await connect(bida, CONNECTIONS);
    const rush = new Date((Math.floor((Date.now() + 25_000) / 60_000) + 1) * 60_000);
    /** @param {number} number */
    function timing(number) {
      const at = new Date(rush.getTime() + (number < PART ? 0 : 1 + (number % 1430)) * 60_000);
      return { cron: `${at.getUTCMinutes()} ${at.getUTCHours()} * * *`, timezone: 'UTC' };
    }

    await saveSchedules(connections, timing);
    const lateness = await worstLateness(connections[0], PART);
    const before = cpuMilliseconds(bida.pid);

    await sleep(IDLE_SECONDS * 1000);
    return [
      limitRow('The latest of 5,000 runs that are due together', lateness, 1000, 'ms'),
      limitRow('Idle: CPU', (cpuMilliseconds(bida.pid) - before) / (IDLE_SECONDS * 10), 1, '%'),
    ];
  });
}

/** @param {Plan} plan */
export async function groups(plan) {
  const count = 200_000 * plan.scale;
  const fewer = 'Jobs in 10,000 groups';

  await compare('Leasing and acking 200,000 jobs in groups', plan, [
    { name: 'Plain jobs', run: () => groupRate(count, 0), isPeer: true },
    { name: fewer, run: () => groupRate(count, 10_000), target: 0.5 },
    { name: 'Jobs in 100,000 groups', run: () => groupRate(count, 100_000), against: fewer, target: 0.8 },
  ]);
  await compare('Leasing and acking beside one long group', plan, [
    { name: 'With no group', run: () => rateBesideGroup(0), isPeer: true },
    { name: 'Beside a million blocked jobs', run: () => rateBesideGroup(1_000_000) },
  ]);
}

/**
 * Leases and acks plain jobs, while `blocked` jobs of one group wait in the same queue.
 * @param {number} blocked A multiple of PART.
 */
function rateBesideGroup(blocked) {
  const count = 4 * PART;
  /** @param {string} [group] */
  const part = (group) => JSON.stringify(Array.from({ length: PART }, () => ({ payload: PAYLOAD, group })));

  return withBida({}, async (bida) => {
    const connections = await connect(bida, CONNECTIONS);
    const [grouped, plain] = [part('long'), part()];

    for (let posted = 0; posted < blocked; posted += PART) {
      await connections[0].call(`${QUEUE}/jobs`, grouped);
    }
    for (let posted = 0; posted < count; posted += PART) {
      await connections[0].call(`${QUEUE}/jobs`, plain);
    }
    await connections[0].call(`${QUEUE}/leases`, '{"lease":"1h"}');
    return rateOf(count - 1, () => work(connections, count - 1));
  });
}

/** @param {Plan} plan */
export function steps(plan) {
  return compare('The steps of a tree of 1,000, from its post to its root', plan, [
    { name: "BullMQ's flows", run: () => flowRate(5), isPeer: true },
    { name: 'bida', run: () => stepRate(5), target: 2 },
  ]);
}

export async function schedules() {
  report('100,000 schedules', await scheduleRows());
}

/**
 * Holds a change against the build before it, which BIDA_BEFORE names.
 * @param {Plan} plan
 */
export async function before(plan) {
  const program = process.env.BIDA_BEFORE;
  const count = 64 * 400 * plan.seconds * plan.scale;

  if (program === undefined) {
    throw new Error('set BIDA_BEFORE to the path of an earlier build');
  }
  await compare('Single enqueues, beside an earlier build', plan, [
    { name: 'Before', run: () => bidaEnqueueRate(plan.seconds, null, { program }), isPeer: true },
    { name: 'Now', run: () => bidaEnqueueRate(plan.seconds, null), target: 0.95 },
  ]);
  await compare('Leasing and acking, beside an earlier build', plan, [
    { name: 'Before', run: () => bidaProcessingRate(count, CONNECTIONS, { program }), isPeer: true },
    { name: 'Now', run: () => bidaProcessingRate(count, CONNECTIONS), target: 0.95 },
  ]);
}
