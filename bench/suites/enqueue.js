// Single enqueues: 64 callers, each waiting for its reply before it sends again.
import { randomUUID } from 'node:crypto';

import { QUEUE, connect, withBida } from '../lib/bida.js';
import { openQueue, withRedis } from '../lib/bullmq.js';
import { CONNECTIONS, PAYLOAD, compare, sustain } from '../lib/measure.js';
import { withFolder } from '../lib/processes.js';
import { RedisConnection } from '../lib/redis.js';

const PAYLOAD_JSON = JSON.stringify(PAYLOAD);
const PLAIN_REDIS = 'Plain Redis, one ZADD';

/** Shaped as a UUIDv7: the millisecond first, then random digits. */
function timeOrderedKey() {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/**
 * @param {number} seconds
 * @param {(() => string) | null} makeKey
 * @param {object} [settings]
 */
export function bidaEnqueueRate(seconds, makeKey, settings = {}) {
  const body = () => `{"payload":${PAYLOAD_JSON}${makeKey ? `,"key":"${makeKey()}"` : ''}}`;

  return withBida(settings, async (bida) => {
    const connections = await connect(bida, CONNECTIONS);
    const steps = connections.map((connection) => () => connection.call(`${QUEUE}/jobs`, body()));
    return sustain(steps, seconds);
  });
}

/**
 * @param {number} seconds
 * @param {number} connectionCount Fewer than the callers lets them pipeline.
 */
function bullmqRate(seconds, connectionCount) {
  return withRedis(async (redis) => {
    const queues = await Promise.all(Array.from({ length: connectionCount }, () => openQueue(redis)));
    const steps = Array.from(
      { length: CONNECTIONS },
      (_, index) => () => queues[index % connectionCount].add('job', PAYLOAD),
    );
    const rate = await sustain(steps, seconds);
    await Promise.all(queues.map((queue) => queue.close()));
    return rate;
  });
}

/**
 * The least that a hand-built delayed queue can do: it has no ids, states or attempts.
 * @param {number} seconds
 */
function zaddRate(seconds) {
  return withRedis(async ({ port }) => {
    const opening = Array.from({ length: CONNECTIONS }, () => RedisConnection.open(port));
    const connections = await Promise.all(opening);
    let number = 0;
    const steps = connections.map(
      (connection) => () =>
        connection.call(['ZADD', 'bench', `${Date.now()}`, `${number++}${PAYLOAD_JSON}`]),
    );
    const rate = await sustain(steps, seconds);

    connections.forEach((connection) => connection.close());
    return rate;
  });
}

/**
 * @param {number} seconds
 * @param {(() => string) | null} makeKey
 */
function rateWithBackup(seconds, makeKey) {
  return withFolder((to) => bidaEnqueueRate(seconds, makeKey, { backup: { to } }));
}

/** @param {import('../lib/measure.js').Plan} plan */
export function backup(plan) {
  const seconds = 3 * plan.seconds * plan.scale;
  const keyed = 'Random keys, with no backup';

  return compare('Single enqueues, with a continuous backup', plan, [
    { name: 'With no backup', run: () => bidaEnqueueRate(seconds, null), isPeer: true },
    { name: 'With a backup', run: () => rateWithBackup(seconds, null), target: 0.85 },
    { name: keyed, run: () => bidaEnqueueRate(seconds, randomUUID) },
    {
      name: 'Random keys, with a backup',
      run: () => rateWithBackup(seconds, randomUUID),
      against: keyed,
      target: 0.85,
    },
  ]);
}

/** @param {import('../lib/measure.js').Plan} plan */
export function enqueue(plan) {
  const seconds = plan.seconds * plan.scale;

  return compare('Single enqueues', plan, [
    { name: 'BullMQ, 64 connections', run: () => bullmqRate(seconds, CONNECTIONS), isPeer: true },
    { name: 'BullMQ, 64 callers on one', run: () => bullmqRate(seconds, 1), isPeer: true },
    { name: PLAIN_REDIS, run: () => zaddRate(seconds) },
    {
      name: 'bida',
      run: () => bidaEnqueueRate(seconds, null),
      target: 1.3,
      also: { against: PLAIN_REDIS, target: 1 },
    },
    { name: 'bida, time-ordered keys', run: () => bidaEnqueueRate(seconds, timeOrderedKey) },
    { name: 'bida, random keys', run: () => bidaEnqueueRate(seconds, randomUUID), target: 1.2 },
  ]);
}
