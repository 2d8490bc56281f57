// The console on a large store. A real browser opens each page, so the requests are the real ones.
import { execFileSync } from 'node:child_process';

import { chromium } from 'playwright-core';

import { QUEUE, connect, drain, fill, withBida } from '../lib/bida.js';
import { CONNECTIONS, PAYLOAD, compare, sustain } from '../lib/measure.js';
import { withEndpoint } from '../lib/processes.js';
import { limitRow, report, whole } from '../lib/report.js';

const STORED = 1_000_000;
const IN_A_BATCH = 500_000;
const SENT = 100_000;
const PART = 5000;
const LIMIT_MS = 200;
// A console refreshes every 5 s. Its cost is far below the noise of a run, so the runs are short
// and many, and each has one refresh: five times a console's due.
const RUN_MS = 1000;
const RUNS_A_ROUND = 8;
const PHONE = 13800000000;

/** @typedef {import('../lib/bida.js').Bida} Bida */

/**
 * As many jobs as texts. Half of the jobs are done, and a tenth have failed.
 * @param {Bida} bida
 * @param {number} stored
 */
async function fillStore(bida, stored) {
  await fill(bida, stored, { retry: { max_attempts: 1 } });
  await drain(await connect(bida, CONNECTIONS), 64 * Math.floor(stored / 2 / 64));

  // Not sooner: on a large store it would be idle for so long that bida closed it.
  const [connection] = await connect(bida, 1);
  const post = async (/** @type {string} */ path, /** @type {unknown} */ body) =>
    JSON.parse(await connection.call(path, JSON.stringify(body)));

  for (let count = 0; count < stored / 10; count += 1000) {
    await post(`${QUEUE}/leases`, { max: 1000, lease: 0.001 });
  }

  const batch = await post('/v1/batches', { open: true, allow_failures: true });
  for (let first = 0; first < stored; first += PART) {
    const messages = Array.from({ length: PART }, (_, index) => ({
      to: `${PHONE + ((first + index) % 100_000)}`,
      text: 'Your order has shipped',
      reference: `order-${first + index}`,
      delay: first < SENT ? 0 : '30d',
    }));
    await (first < IN_A_BATCH
      ? post(`/v1/batches/${batch.id}/items`, { messages })
      : post('/v1/messages', messages));
  }
  while (JSON.parse(await connection.call('/v1/messages/counts')).counts.sent < SENT) {
    await new Promise((resolve) => setTimeout(resolve, 500));
  }

  const [job] = JSON.parse(await connection.call('/v1/jobs?state=failed')).items;
  const [message] = JSON.parse(await connection.call('/v1/messages')).items;
  connection.close();
  return [`jobs/${job.id}`, `messages/${message.id}`, `batches/${batch.id}`];
}

/**
 * @param {Bida} bida
 * @param {string[]} routes
 * @returns {Promise<Map<string, string[]>>} The paths that each page asks for.
 */
async function requestsOf(bida, routes) {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-background-networking'],
  });
  const requests = new Map();

  for (const route of routes) {
    const page = await browser.newPage();
    requests.set(route, []);
    page.on(
      'request',
      (request) => request.url().includes('/v1/') && requests.get(route).push(request.url()),
    );
    await page.goto(`http://127.0.0.1:${bida.port}/#/${route}`);
    await page.locator('main[aria-busy=false]').waitFor();
    await page.close();
  }
  await browser.close();
  return requests;
}

/**
 * How long all of them take, one after another.
 * @param {string[]} urls
 */
async function timeAll(urls) {
  const start = performance.now();
  for (const url of urls) {
    await (await fetch(url)).text();
  }
  return performance.now() - start;
}

/**
 * The browser is left out, as it would be on another machine.
 * @param {Bida} bida
 * @param {string[]} urls
 */
async function enqueueBeside(bida, urls) {
  const connections = await connect(bida, CONNECTIONS);
  const body = JSON.stringify({ payload: PAYLOAD });
  const timer = setTimeout(() => urls.forEach((url) => timeAll([url])), RUN_MS);
  const steps = connections.map((connection) => () => connection.call(`${QUEUE}/jobs`, body));
  const rate = await sustain(steps, RUN_MS / 1000);

  clearTimeout(timer);
  connections.forEach((connection) => connection.close());
  return rate;
}

/**
 * @param {Bida} bida
 * @param {import('../lib/measure.js').Plan} plan
 */
async function measure(bida, plan) {
  const lists = [
    'queues',
    'jobs',
    'dead-letters',
    'batches',
    'messages',
    'templates',
    'suppressions',
  ];
  const others = [
    'parcels',
    'unmapped-codes',
    'collectors',
    'packets',
    'audits',
    'alerts',
    'actions',
  ];
  const narrowed = [
    '?period=24h',
    'queues/bench',
    'messages?state=failed',
    `search?q=${PHONE}`,
    'search?q=order-7',
  ];
  const stored = STORED * plan.scale;
  const records = await fillStore(bida, stored);
  const requests = await requestsOf(bida, ['', ...narrowed, ...records, ...lists, ...others]);
  const times = [];

  for (const [route, urls] of requests) {
    const rounds = [];
    for (let round = 0; round < plan.rounds; round++) {
      rounds.push(await timeAll(urls));
    }
    times.push({ name: `/${route.replace(/\/[\da-f-]{16,}/, '/ID')}`, ms: Math.max(...rounds) });
  }
  const slowest = times.sort((a, b) => b.ms - a.ms).slice(0, 4);
  report(
    `The console's slowest pages, with ${whole(stored)} each of jobs and messages`,
    slowest.map(({ name, ms }) => limitRow(`\`${name}\``, ms, LIMIT_MS, 'ms')),
  );

  const often = { ...plan, rounds: plan.rounds * RUNS_A_ROUND };
  await compare('Single enqueues beside an open console', often, [
    { name: 'Alone', run: () => enqueueBeside(bida, []), isPeer: true },
    {
      name: 'With the overview read every second',
      run: () => enqueueBeside(bida, requests.get('') ?? []),
      target: 0.95,
    },
  ]);
}

/** @param {import('../lib/measure.js').Plan} plan */
export function consolePages(plan) {
  return withEndpoint((url) =>
    withBida({ providers: [{ type: 'http', url }] }, (bida) => measure(bida, plan)),
  );
}
