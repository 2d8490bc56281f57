// The hottest paths, driven by a client in C. It leaves most of the machine to the server.
import { withBeanstalkd } from '../lib/beanstalk.js';
import { QUEUE, withBida } from '../lib/bida.js';
import { withRedis } from '../lib/bullmq.js';
import { CONNECTIONS, PAYLOAD } from '../lib/measure.js';
import { compareInDetail, drive, httpPost, onSlowDisk, redisCommand } from '../lib/native.js';
import { CROWD, PACKET, createPacket, encrypting, fillRedisPacket, grab } from '../lib/packets.js';
import { freePort } from '../lib/processes.js';

/** @typedef {import('../lib/measure.js').Plan} Plan */
/** @typedef {import('../lib/native.js').Shape} Shape */
/** @typedef {import('../lib/native.js').Load} Load */

const BODY = JSON.stringify(PAYLOAD);
const USER = '#'.repeat(16);
const FPM_CALLERS = 16;
const WORKED_JOBS = 40_000;

const POST = httpPost(`${QUEUE}/jobs`, `{"payload":${BODY}}`);
const ZADD = redisCommand(['ZADD', 'bench', '~'.repeat(13), '~'.repeat(8) + BODY]);
const CLAIM = httpPost(`${PACKET}/claims`, `{"user":"${USER}"}`);
/** @type {Load} */
const PUT = { protocol: 'beanstalk', request: `put 1024 0 60 ${BODY.length}\r\n${BODY}\r\n` };
/** @type {Load} */
const RESERVE = { protocol: 'beanstalk', request: 'reserve\r\n' };

/**
 * @param {string} title
 * @param {Plan} plan
 * @param {Shape} shape
 * @param {number} [target]
 */
function compareEnqueues(title, plan, shape, target) {
  return compareInDetail(title, plan, [
    {
      name: 'Plain Redis, one ZADD',
      measure: () => withRedis((redis) => drive(redis, ZADD, shape)),
      isPeer: true,
    },
    { name: 'bida', measure: () => withBida({}, (bida) => drive(bida, POST, shape)), target },
  ]);
}

/** @param {Plan} plan */
function compareClaims(plan) {
  const shape = { connections: CROWD, seconds: plan.seconds };

  function onRedis() {
    return withRedis(async (redis) => {
      await fillRedisPacket(redis.port);
      return drive(redis, redisCommand(grab(USER)), shape);
    });
  }

  /** @param {object} settings */
  function onBida(settings) {
    return withBida(settings, async (bida) => {
      await createPacket(bida);
      return drive(bida, CLAIM, shape);
    });
  }

  return compareInDetail('Claims of one packet, from the C client', plan, [
    { name: 'Redis, a Lua script', measure: onRedis, isPeer: true },
    { name: 'bida', measure: () => onBida({}), target: 1.3, mostP99: 1 },
    { name: 'With encrypted amounts', measure: () => onBida(encrypting()), target: 0.8 },
  ]);
}

/**
 * @param {string} title
 * @param {Plan} plan
 * @param {(server: {port: number, pid: number}) => ReturnType<drive>} work
 * @param {number} target
 */
function compareBeanstalks(title, plan, work, target) {
  async function onBida() {
    const port = await freePort();
    const settings = { beanstalk: { listen: `127.0.0.1:${port}` } };
    return withBida(settings, ({ pid }) => work({ port, pid }));
  }

  return compareInDetail(title, plan, [
    {
      name: 'beanstalkd, which syncs every 50 ms by default',
      measure: () => withBeanstalkd([], work),
      isPeer: true,
    },
    { name: 'bida', measure: onBida, target },
  ]);
}

/** @param {Plan} plan */
export async function light(plan) {
  const shape = { connections: CONNECTIONS, seconds: plan.seconds * plan.scale };

  /** @param {{port: number, pid: number}} server */
  async function workThrough(server) {
    const all = { connections: CONNECTIONS, seconds: 3600, limit: WORKED_JOBS * plan.scale };

    await drive(server, PUT, all);
    return drive(server, RESERVE, all);
  }

  await compareEnqueues('Single enqueues, from the C client', plan, shape, 1);
  await compareClaims(plan);
  await compareBeanstalks('put, from the C client', plan, (to) => drive(to, PUT, shape), 1);
  await compareBeanstalks('reserve and delete, from the C client', plan, workThrough, 0.8);
}

/** @param {Plan} plan */
export function fpm(plan) {
  const shape = { connections: FPM_CALLERS, seconds: plan.seconds, reconnects: true };

  return compareEnqueues('Enqueues from 16 callers, each on a new connection', plan, shape);
}

/** @param {Plan} plan */
export function slowDisk(plan) {
  const kept = { connections: CONNECTIONS, seconds: plan.seconds };
  const renewed = { connections: FPM_CALLERS, seconds: plan.seconds, reconnects: true };

  return onSlowDisk(async () => {
    await compareEnqueues('Enqueues with 2 ms syncs, from 64 callers', plan, kept);
    await compareEnqueues('Enqueues with 2 ms syncs, from 16 on new connections', plan, renewed);
  });
}
