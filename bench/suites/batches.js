// What counting costs the jobs of a batch, and a campaign of a million rows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { PROGRAM, QUEUE, connect, drain, withBida } from '../lib/bida.js';
import { withMariadb, withPostgres } from '../lib/databases.js';
import { CONNECTIONS, PAYLOAD, compare, median, rateOf } from '../lib/measure.js';
import { peakMegabytes, withEndpoint, withFolder } from '../lib/processes.js';
import { limitRow, ratioCells, report, whole } from '../lib/report.js';
import { bidaProcessingRate } from './processing.js';

/** @typedef {import('../lib/bida.js').Bida} Bida */
/** @typedef {<T>(work: (settings: object) => Promise<T>) => Promise<T>} OnStore */

const MILLION = 1_000_000; // the largest batch, so no scale applies
const PART = 3200;
const GATEWAY_DELAY_MS = 50;

/** @type {Record<string, number>} These are ratios to the first release. */
const IMPORT_TARGETS = { SQLite: 3, MariaDB: 4 };

/** @type {Record<string, OnStore>} */
const STORES = {
  SQLite: (work) => work({}),
  PostgreSQL: (work) => withPostgres((store) => work({ store })),
  MariaDB: (work) => withMariadb((store) => work({ store })),
};

/**
 * @param {number} count A multiple of PART.
 * @param {object} settings
 */
function batchRate(count, settings) {
  return withBida(settings, async (bida) => {
    const connections = await connect(bida, CONNECTIONS);
    const [first] = connections;
    const { id } = JSON.parse(await first.call('/v1/batches', '{"open":true,"queue":"bench"}'));
    const part = JSON.stringify({ jobs: Array(PART).fill({ payload: PAYLOAD }) });

    for (let added = 0; added < count; added += PART) {
      await first.call(`/v1/batches/${id}/items`, part);
    }
    await first.call(`/v1/batches/${id}/seal`, '{}');

    const rate = await rateOf(count, () => drain(connections, count));
    const { state } = JSON.parse(await first.call(`/v1/batches/${id}`));
    if (state !== 'succeeded') {
      throw new Error(`the batch is ${state}`);
    }
    return rate;
  });
}

/**
 * Runs `bida send --csv`, and gives its peak memory in MB.
 * @param {Bida} bida
 * @param {string} file
 * @param {string} [program]
 */
async function importList(bida, file, program = PROGRAM) {
  const url = `http://127.0.0.1:${bida.port}`;
  await fetch(`${url}/v1/templates/sale`, { method: 'PUT', body: '{"text":"{{name}}: {{code}}"}' });

  const args = ['send', '--url', url, '--csv', file, '--template', 'sale'];
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  let peak = 0;
  const watch = setInterval(() => (peak = peakMegabytes(Number(child.pid)) || peak), 50);
  const [status] = await once(child, 'exit');

  clearInterval(watch);
  if (status !== 0) {
    throw new Error(`bida send ended with ${status}`);
  }
  return peak;
}

/**
 * Cancels the only batch, and gives the milliseconds that each enqueue took until it had ended.
 * @param {Bida} bida
 */
async function timesWhileCancelling(bida) {
  const [control, probe] = await connect(bida, 2);
  const [{ id, counts }] = JSON.parse(await control.call('/v1/batches')).items;
  /** @type {number[]} */
  const times = [];
  let hasEnded = false;

  async function cancel() {
    await control.call(`/v1/batches/${id}/cancel`, '{}');
    while (!hasEnded) {
      await sleep(100);
      hasEnded = JSON.parse(await control.call(`/v1/batches/${id}`)).finished_at !== null;
    }
  }

  async function keepAsking() {
    while (!hasEnded) {
      const start = performance.now();
      await probe.call(`${QUEUE}/jobs`, '{"payload":1}');
      times.push(performance.now() - start);
      await sleep(5);
    }
  }

  if (counts.total !== MILLION) {
    throw new Error(`the batch has ${counts.total} items`);
  }
  const rate = await rateOf(counts.pending, () => Promise.all([cancel(), keepAsking()]));
  return { times, rate };
}

/**
 * @param {Bida} bida
 * @param {string} file
 */
async function campaignRows(bida, file) {
  let commandPeak = 0;
  const importRate = await rateOf(
    MILLION,
    async () => (commandPeak = await importList(bida, file)),
  );
  const peak = commandPeak + peakMegabytes(bida.pid);
  const { times, rate } = await timesWhileCancelling(bida);

  const rows = [
    { name: 'Import: rows', measured: `${whole(importRate)}/s` },
    limitRow('Import: peak memory of the command and the server together', peak, 100, 'MB'),
    { name: 'Cancel: items', measured: `${whole(rate)}/s` },
    { name: 'Cancel: the median post meanwhile', measured: `${whole(median(times))} ms` },
    limitRow('Cancel: the slowest post', Math.max(...times), 50, 'ms'),
  ];
  return { importRate, rows };
}

/**
 * Gives `work` a server with a gateway, and a file of a million rows.
 * @template T
 * @param {OnStore} onStore
 * @param {string} program
 * @param {(bida: Bida, file: string) => Promise<T>} work
 */
function withList(onStore, program, work) {
  return withFolder((folder) => {
    const file = path.join(folder, 'list.csv');
    const rows = Array.from({ length: MILLION }, (_, n) => `${13800000000 + n},顾客${n},C${n}\n`);

    fs.writeFileSync(file, `手机号,name,code\n${rows.join('')}`);
    return withEndpoint((url) => {
      const providers = [{ type: 'http', url }];
      return onStore((store) =>
        withBida({ ...store, providers, program }, (bida) => work(bida, file)),
      );
    }, GATEWAY_DELAY_MS);
  });
}

/**
 * @param {string} name The store's.
 * @param {number} rate This build's.
 * @returns {Promise<import('../lib/report.js').Row[]>}
 */
async function earlierImportRows(name, rate) {
  const program = process.env.BIDA_BEFORE;

  if (program === undefined || !(name in IMPORT_TARGETS)) {
    return [];
  }
  const earlier = await withList(STORES[name], program, (bida, file) =>
    rateOf(MILLION, () => importList(bida, file, program)),
  );
  const cells = ratioCells(rate / earlier, IMPORT_TARGETS[name]);
  return [{ name: "The earlier build's import, and the ratio to it", measured: `${whole(earlier)}/s`, ...cells }];
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function batches(plan) {
  const count = PART * 8 * plan.seconds * plan.scale;

  for (const [name, onStore] of Object.entries(STORES)) {
    await compare(`Leasing and acking the jobs of a batch, on ${name}`, plan, [
      {
        name: 'Plain jobs',
        run: () => onStore((store) => bidaProcessingRate(count, CONNECTIONS, store)),
        isPeer: true,
      },
      {
        name: 'Jobs of one batch',
        run: () => onStore((store) => batchRate(count, store)),
        target: 0.8,
      },
    ]);
  }
}

export async function campaigns() {
  for (const [name, onStore] of Object.entries(STORES)) {
    const { importRate, rows } = await withList(onStore, PROGRAM, campaignRows);
    const earlier = await earlierImportRows(name, importRate);

    report(`A campaign of a million rows, on ${name}`, [...rows, ...earlier]);
  }
}
