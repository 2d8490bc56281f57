// Login codes, and the cost of counting what texts cost.
import { execFileSync } from 'node:child_process';

import { connect, startBida, withBida } from '../lib/bida.js';
import { CONNECTIONS, compare, median, sustain } from '../lib/measure.js';
import { peakMegabytes, withEndpoint, withFolder } from '../lib/processes.js';
import { limitRow, report, verdict, whole } from '../lib/report.js';
import { sendingRate } from './messages.js';

/** @typedef {import('../lib/measure.js').Plan} Plan */
/** @typedef {import('../lib/wire.js').Connection} Connection */

const FIRST_PHONE = 13900000000;
const FLOOD = 1_000_000;
const FLOOD_WARM_UP = FLOOD / 4;
const FLAT = 1.1;
const YEAR_OF_TEXTS = 10_000_000;

/** How many subjects each stored grouping has each day: kinds, providers, templates and batches. */
const DAILY_SUBJECTS = [3, 3, 100, 30];

/** @param {number} number */
function startBody(number) {
  const ip = [10, number >> 16, (number >> 8) & 255, number & 255].join('.');
  return `{"to":"${FIRST_PHONE + number}","ip":"${ip}"}`;
}

/** @param {number} number */
function textBody(number) {
  return `{"to":"${FIRST_PHONE + number}","kind":"code","text":"Your code is 482913. It is valid for 5 min. Do not share it."}`;
}

/**
 * The provider is paused, so only the requests are measured.
 * @template T
 * @param {(connections: Connection[], pid: number) => Promise<T>} work
 */
function withPausedProvider(work) {
  return withEndpoint((url) =>
    withBida({ providers: [{ name: 'main', type: 'http', url }] }, async (bida) => {
      const connections = await connect(bida, CONNECTIONS);

      await connections[0].call('/v1/providers/main/pause', '{}');
      return work(connections, bida.pid);
    }),
  );
}

/**
 * @param {number} seconds
 * @param {string} path
 * @param {(number: number) => string} bodyOf
 */
function postingRate(seconds, path, bodyOf) {
  let number = 0;

  return withPausedProvider((connections) =>
    sustain(
      connections.map((connection) => () => connection.call(path, bodyOf(number++))),
      seconds,
    ),
  );
}

function flood() {
  return withPausedProvider(async (connections, pid) => {
    let number = 0;

    /** @param {number} end */
    async function peakAfter(end) {
      const asking = connections.map(async (connection) => {
        while (number < end) {
          await connection.call('/v1/verifications', startBody(number++));
        }
      });
      await Promise.all(asking);
      return peakMegabytes(pid);
    }

    const early = await peakAfter(FLOOD_WARM_UP);
    const late = await peakAfter(FLOOD);

    report(`Codes for ${whole(FLOOD)} different phones and addresses`, [
      { name: `Peak memory after ${whole(FLOOD_WARM_UP)}`, measured: `${whole(early)} MB` },
      {
        name: 'After all',
        measured: `${whole(late)} MB`,
        ratio: (late / early).toFixed(2),
        target: `at most ${FLAT}: ${verdict(late <= FLAT * early)}`,
      },
    ]);
  });
}

/**
 * Writes the sums that a year of sending leaves, as the benchmark cannot wait for one.
 * @param {string} file
 */
function storeYearOfUsage(file) {
  const today = Math.floor(Date.now() / 86_400_000);
  const inserts = DAILY_SUBJECTS.map((count, grouping) => {
    const texts = Math.ceil(YEAR_OF_TEXTS / 365 / count);
    const subject = grouping === 3 ? `printf('%036d', n)` : `'subject-' || (n % ${count})`;

    return `WITH RECURSIVE series(n) AS (SELECT 0 UNION SELECT n + 1 FROM series LIMIT ${365 * count})
      INSERT INTO bida_usage SELECT 'default', ${grouping}, ${today} - n / ${count}, ${subject}, 0,
        ${texts}, ${texts}, ${4500 * texts} FROM series;`;
  });
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';

  execFileSync('/usr/bin/python3', ['-c', script, file, inserts.join('\n')]);
}

/**
 * @param {Connection} connection
 * @param {string} by
 */
async function readingTime(connection, by) {
  const times = [];

  for (let round = 0; round < 5; round++) {
    const start = performance.now();
    const reply = await connection.call(`/v1/usage?from=2000-01-01&to=2100-01-01&by=${by}`);

    times.push(performance.now() - start);
    if (JSON.parse(reply).total.count < YEAR_OF_TEXTS) {
      throw new Error('the usage lacks some texts');
    }
  }
  return median(times);
}

function yearOfUsage() {
  return withFolder(async (folder) => {
    await (await startBida(folder)).stop();
    storeYearOfUsage(`${folder}/bida.db`);

    const bida = await startBida(folder);
    const rows = [];

    try {
      const [connection] = await connect(bida, 1);
      for (const by of ['day', 'provider', 'template', 'kind', 'batch']) {
        rows.push(limitRow(`By ${by}`, await readingTime(connection, by), 200, 'ms'));
      }
    } finally {
      await bida.stop();
    }
    report(`A year's usage of ${whole(YEAR_OF_TEXTS)} texts`, rows);
  });
}

/** @param {Plan} plan */
export async function codes(plan) {
  await compare('Starting verifications', plan, [
    {
      name: 'Posting a text',
      run: () => postingRate(plan.seconds, '/v1/messages', textBody),
      isPeer: true,
    },
    {
      name: 'Starting a verification',
      run: () => postingRate(plan.seconds, '/v1/verifications', startBody),
      target: 0.5,
    },
  ]);
  await flood();
}

/** @param {Plan} plan */
export async function cost(plan) {
  const count = 10_000 * plan.seconds * plan.scale;
  const price = { '+86': 4500, default: 40000 };
  const budgets = [
    { kind: 'promotion', max: 1e9, per: 'month' },
    { max: 1e9, per: 'day' },
  ];

  await compare('Sending to a gateway that answers at once', plan, [
    { name: 'Without prices', run: () => sendingRate(count, { gatewayMs: 0 }), isPeer: true },
    {
      name: 'With prices and two budgets',
      run: () => sendingRate(count, { gatewayMs: 0, price, budgets }),
      target: 0.9,
    },
  ]);
  await yearOfUsage();
}
