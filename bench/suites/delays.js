// How long other work, or a restart, can hold up what is urgent. All settings are the defaults.
import { setTimeout as sleep } from 'node:timers/promises';

import { connect, startBida, withBida } from '../lib/bida.js';
import { withMariadb } from '../lib/databases.js';
import { freePort, withEndpoint, withFolder } from '../lib/processes.js';
import { limitRow, report } from '../lib/report.js';
import { Connection } from '../lib/wire.js';

const SLOW_MS = 8000;
const HANGING_MS = 3_600_000;
const TRIES = 10;
const CODE = { to: '13800138000', text: '482913', kind: 'code' };

/**
 * @param {number} count
 * @param {object} fields
 */
function listOf(count, fields) {
  const items = Array.from({ length: count }, (_, index) => ({
    to: 13900000000 + index,
    text: 'Everything is half price until Sunday',
    ...fields,
  }));
  return JSON.stringify(items);
}

/**
 * From its post until it is sent, in ms.
 * @param {Connection} connection
 * @param {object} message
 */
async function timeToSend(connection, message) {
  const start = performance.now();
  const reply = await connection.call('/v1/messages', JSON.stringify({ ...message, wait: 60 }));

  if (JSON.parse(reply).state !== 'sent') {
    throw new Error(`a message was not sent: ${reply}`);
  }
  return performance.now() - start;
}

/**
 * The longest that `message` takes, once `crowd` has been posted.
 * @param {object} settings
 * @param {string} crowd
 * @param {object} message
 */
function slowestBehind(settings, crowd, message) {
  return withBida(settings, async (bida) => {
    const [connection] = await connect(bida, 1);
    const times = [];

    await connection.call('/v1/messages', crowd);
    for (let round = 0; round < TRIES; round++) {
      await sleep(100);
      times.push(await timeToSend(connection, message));
    }
    await bida.stop('SIGKILL');
    return Math.max(...times);
  });
}

function behindSlowPromotions() {
  /** @param {string} url */
  const measure = (url) =>
    slowestBehind({ providers: [{ type: 'http', url }] }, listOf(500, { kind: 'promotion' }), CODE);

  return withEndpoint(measure, SLOW_MS, CODE.text);
}

function behindHangingWebhooks() {
  const settings = { providers: [{ type: 'webhook', allow: ['127.0.0.1'] }] };
  const hook = { channel: 'webhook', text: CODE.text };

  /** @param {string} url */
  const measure = (url) =>
    slowestBehind(settings, listOf(320, { channel: 'webhook', to: url }), {
      ...hook,
      to: `${url}/healthy`,
    });

  return withEndpoint(measure, HANGING_MS, CODE.text);
}

/**
 * @param {import('../lib/bida.js').Bida} bida
 * @param {string} list
 */
async function slowestBesideLists(bida, list) {
  const [own, ...others] = await connect(bida, 9);
  const times = [];
  let isPosting = true;

  const posted = Promise.all(others.map((other) => other.call('/v1/messages', list)));
  posted.finally(() => (isPosting = false));
  while (isPosting) {
    times.push(await timeToSend(own, CODE));
    await sleep(20);
  }
  await posted;
  return Math.max(...times);
}

function behindLargeLists() {
  return withMariadb((store) =>
    withEndpoint((url) =>
      withBida({ store, providers: [{ type: 'http', url }] }, (bida) =>
        slowestBesideLists(bida, listOf(10_000, { delay: '1h' })),
      ),
    ),
  );
}

/**
 * Posts on a new connection each time, as PHP does. Gives the longest time between two successes.
 * @param {number} port
 * @param {() => boolean} goesOn
 */
async function longestGap(port, goesOn) {
  let longest = 0;
  let last = performance.now();
  let hasFailed = false;

  while (goesOn() || hasFailed) {
    try {
      const connection = await Connection.open(port);
      await connection.call('/v1/queues/q/jobs', '{"payload": 1}');
      connection.close();
      longest = Math.max(longest, performance.now() - last);
      last = performance.now();
      hasFailed = false;
    } catch {
      hasFailed = true;
    }
    await sleep(2);
  }
  return longest;
}

/**
 * @param {string} folder
 * @param {string} url Of a slow gateway, so that the stop has a send to wait for.
 */
async function gapOfARestart(folder, url) {
  const port = await freePort();
  const settings = { listen: `127.0.0.1:${port}`, providers: [{ type: 'http', url }] };
  const first = await startBida(folder, settings);
  let isRestarting = true;

  await (await Connection.open(port)).call('/v1/messages', listOf(1, {}));
  const gap = longestGap(port, () => isRestarting);
  await sleep(100);
  await first.stop();
  const second = await startBida(folder, settings);
  isRestarting = false;
  return gap.finally(() => second.stop());
}

export async function delays() {
  const restart = () =>
    withFolder((folder) => withEndpoint((url) => gapOfARestart(folder, url), SLOW_MS));

  report('The longest wait of urgent work', [
    limitRow('A code behind 500 promotions that take 8 s', await behindSlowPromotions(), 200, 'ms'),
    limitRow('A webhook behind 320 to a URL that hangs', await behindHangingWebhooks(), 1000, 'ms'),
    limitRow('A code beside eight lists of 10,000, on MariaDB', await behindLargeLists(), 500, 'ms'),
    limitRow('A post during a restart, with a send in flight', await restart(), 1000, 'ms'),
  ]);
}
