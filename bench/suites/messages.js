// Sending texts through a gateway that takes its time, and getting a code past a campaign.
import { setTimeout as sleep } from 'node:timers/promises';

import { connect, withBida } from '../lib/bida.js';
import { postingRate } from '../lib/bullmq.js';
import { compare, median, rateOf } from '../lib/measure.js';
import { withEndpoint } from '../lib/processes.js';
import { limitRow, report, whole } from '../lib/report.js';

const IN_FLIGHT = 256;
const GATEWAY_MS = 50;
const CEILING = (IN_FLIGHT * 1000) / GATEWAY_MS;
const CEILING_NAME = `The ceiling: ${IN_FLIGHT} every ${GATEWAY_MS} ms`;

const CAMPAIGN = 100_000;
const EXTRA = 50_000; // these go out while the codes are timed
const CODES = 50;
const PART = 5000;
const POLL_MS = 10;

/** @typedef {import('../lib/wire.js').Connection} Connection */
/** @typedef {{gatewayMs?: number, price?: object, budgets?: object[]}} Setup */

/**
 * Gives `work` a node that has `count` promotions waiting behind a paused provider.
 * @template T
 * @param {number} count
 * @param {(connection: Connection) => Promise<T>} work
 * @param {Setup} [setup]
 */
function withCampaign(count, work, { gatewayMs = GATEWAY_MS, price, budgets } = {}) {
  return withEndpoint((url) => {
    const providers = [{ name: 'main', type: 'http', url, price_per_1000: price }];

    return withBida({ providers, messages: { concurrency: IN_FLIGHT, budgets } }, async (bida) => {
      const [connection] = await connect(bida, 1);

      await connection.call('/v1/providers/main/pause', '{}');
      for (let first = 0; first < count; first += PART) {
        const promotions = Array.from({ length: Math.min(PART, count - first) }, (_, index) => ({
          to: 13900000000 + first + index,
          text: 'Everything is half price until Sunday. Reply N to opt out.',
          kind: 'promotion',
        }));
        await connection.call('/v1/messages', JSON.stringify(promotions));
      }
      return work(connection);
    });
  }, gatewayMs);
}

/** @param {Connection} connection */
async function sentCount(connection) {
  const metrics = await connection.call('/metrics');
  return Number(/^bida_messages\{.*state="sent"\} (\d+)$/m.exec(metrics)?.[1] ?? 0);
}

/**
 * @param {number} count
 * @param {Setup} [setup]
 */
export function sendingRate(count, setup) {
  const send = (/** @type {Connection} */ connection) =>
    rateOf(count, async () => {
      await connection.call('/v1/providers/main/resume', '{}');
      while ((await sentCount(connection)) < count) {
        await sleep(POLL_MS);
      }
    });
  return withCampaign(count, send, setup);
}

/**
 * How long each code takes from its post to the reply that says `sent`, in mid-campaign.
 * @param {number} waiting
 */
function codeTimes(waiting) {
  return withCampaign(waiting + EXTRA, async (connection) => {
    const code = JSON.stringify({ to: '13800138000', text: '482913', kind: 'code', wait: 10 });
    const times = [];

    await connection.call('/v1/providers/main/resume', '{}');
    for (let round = 0; round < CODES; round++) {
      await sleep(Math.random() * GATEWAY_MS);

      const start = performance.now();
      const { state } = JSON.parse(await connection.call('/v1/messages', code));
      times.push(performance.now() - start);
      if (state !== 'sent') {
        throw new Error(`a code is ${state}`);
      }
    }
    if ((await sentCount(connection)) > EXTRA) {
      throw new Error(`fewer than ${waiting} promotions were waiting at the end`);
    }
    return times;
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function messages(plan) {
  const count = 15000 * plan.seconds * plan.scale;
  const peerRate = () => withEndpoint((url) => postingRate(count, url, IN_FLIGHT), GATEWAY_MS);

  await compare(`Texts, ${IN_FLIGHT} in flight to a gateway that takes ${GATEWAY_MS} ms`, plan, [
    { name: CEILING_NAME, run: async () => CEILING, isPeer: true },
    { name: 'BullMQ worker', run: peerRate },
    { name: 'bida', run: () => sendingRate(count), target: 0.85 },
  ]);

  const waiting = CAMPAIGN * plan.scale;
  const times = await codeTimes(waiting);

  report(`A code behind ${whole(waiting)} promotions, until it is sent`, [
    { name: `The median of ${CODES}`, measured: `${whole(median(times))} ms` },
    limitRow('The slowest', Math.max(...times), 200, 'ms'),
  ]);
}
