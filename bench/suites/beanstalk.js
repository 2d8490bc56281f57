// The beanstalk protocol: 64 connections, each waiting for its reply before it sends again.
import { StalkConnection, withBeanstalkd } from '../lib/beanstalk.js';
import { withBida } from '../lib/bida.js';
import { CONNECTIONS, PAYLOAD, compare, rateOf, sustain } from '../lib/measure.js';
import { freePort } from '../lib/processes.js';

const BODY = JSON.stringify(PAYLOAD);
const PUT = `put 1024 0 60 ${BODY.length}\r\n${BODY}\r\n`;
const JOBS_A_CONNECTION = 400;

const SYNCING = 'beanstalkd -f0';
const USUAL = 'beanstalkd, which syncs every 50 ms by default';

/** @typedef {(connections: StalkConnection[]) => Promise<number>} Load */

/**
 * @param {StalkConnection[]} connections
 * @param {number} times
 * @param {(connection: StalkConnection) => Promise<unknown>} step
 */
function repeatOnEach(connections, times, step) {
  return Promise.all(
    connections.map(async (connection) => {
      for (let count = 0; count < times; count++) {
        await step(connection);
      }
    }),
  );
}

/** @param {StalkConnection} connection */
function put(connection) {
  return connection.call(PUT, 'INSERTED');
}

/** @param {StalkConnection} connection */
async function reserveAndDelete(connection) {
  const reply = await connection.call('reserve\r\n', 'RESERVED');
  await connection.call(`delete ${reply.split(' ', 2)[1]}\r\n`, 'DELETED');
}

/**
 * @param {Load} load
 * @param {number} target As a ratio to the beanstalkd that does not sync each write.
 * @returns {import('../lib/measure.js').Contestant[]}
 */
function contestants(load, target) {
  /** @param {{port: number}} server */
  async function measure({ port }) {
    const opening = Array.from({ length: CONNECTIONS }, () => StalkConnection.open(port));
    const connections = await Promise.all(opening);
    const rate = await load(connections);
    connections.forEach((connection) => connection.close());
    return rate;
  }

  async function measureBida() {
    const port = await freePort();
    return withBida({ beanstalk: { listen: `127.0.0.1:${port}` } }, () => measure({ port }));
  }

  return [
    { name: SYNCING, run: () => withBeanstalkd(['-f0'], measure), isPeer: true },
    { name: USUAL, run: () => withBeanstalkd([], measure) },
    { name: 'bida', run: measureBida, also: { against: USUAL, target } },
  ];
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function beanstalk(plan) {
  /** @type {Load} */
  function keepPutting(connections) {
    const steps = connections.map((connection) => () => put(connection));
    return sustain(steps, plan.seconds * plan.scale);
  }

  /** @type {Load} */
  async function workThrough(connections) {
    const times = JOBS_A_CONNECTION * plan.scale;

    await repeatOnEach(connections, times, put);
    return rateOf(CONNECTIONS * times, () => repeatOnEach(connections, times, reserveAndDelete));
  }

  await compare('The beanstalk protocol: put', plan, contestants(keepPutting, 1));
  await compare('The beanstalk protocol: reserve and delete', plan, contestants(workThrough, 0.8));
}
