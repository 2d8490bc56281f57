// A packet on bida or on Redis, and a crowd for it.
import { createHash, generateKeyPairSync } from 'node:crypto';

import { sustain } from './measure.js';
import { RedisConnection } from './redis.js';

export const PACKET = '/v1/packets/bench';
export const SHARES = 1_000_000;
export const CROWD = 256;

const FILL = `for i = 1, ${SHARES} do redis.call('RPUSH', 'shares', 1 + i % 199) end return 1`;
const GRAB = `
  local had = redis.call('HGET', KEYS[2], ARGV[1])
  if had then return tonumber(had) end
  local share = redis.call('LPOP', KEYS[1])
  if not share then return redis.error_reply('sold out') end
  redis.call('HSET', KEYS[2], ARGV[1], share)
  return tonumber(share)`;
const GRAB_ID = createHash('sha1').update(GRAB).digest('hex');

/** @param {number} port */
export async function fillRedisPacket(port) {
  const connection = await RedisConnection.open(port);

  await connection.call(['EVAL', FILL, '0']);
  await connection.call(['EVAL', GRAB, '2', 'shares', 'claims', 'first']);
  connection.close();
}

/**
 * The command that claims a share on Redis.
 * @param {string} user
 */
export function grab(user) {
  return ['EVALSHA', GRAB_ID, '2', 'shares', 'claims', user];
}

/** Settings with which bida encrypts amounts. */
export function encrypting() {
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { packets: { public_key: publicKey.export({ type: 'spki', format: 'pem' }) } };
}

export function randomUser() {
  return String(Math.floor(Math.random() * Number.MAX_SAFE_INTEGER));
}

/**
 * @param {import('./bida.js').Bida} bida
 * @param {object} [terms]
 * @param {string} [route]
 */
export async function createPacket(bida, terms = {}, route = PACKET) {
  const body = JSON.stringify({ sender: 'shop', amount: 100 * SHARES, count: SHARES, ...terms });
  const reply = await fetch(`http://127.0.0.1:${bida.port}${route}`, { method: 'PUT', body });

  if (reply.status !== 201) {
    throw new Error(await reply.text());
  }
}

/** @param {import('./wire.js').Connection} connection */
export function claim(connection) {
  return connection.call(`${PACKET}/claims`, `{"user":"${randomUser()}"}`);
}

/**
 * Like sustain, and also gives the time within which 99% of the steps ended.
 * @param {(() => Promise<unknown>)[]} steps
 * @param {number} seconds
 */
export async function sustainTimed(steps, seconds) {
  /** @type {number[]} */
  const times = [];
  const timed = steps.map((step) => async () => {
    const start = performance.now();
    await step();
    times.push(performance.now() - start);
  });
  const rate = await sustain(timed, seconds);

  return { rate, p99: percentile(times.slice(-Math.round(rate * seconds)), 0.99) };
}

/**
 * @param {number[]} values
 * @param {number} share
 */
export function percentile(values, share) {
  return Float64Array.from(values).sort()[Math.floor((values.length - 1) * share)];
}
