// What the staff's work costs the server: checking a large list, and wrong passwords.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, withBida } from '../lib/bida.js';
import { CONNECTIONS, PAYLOAD, compare, median, sustain } from '../lib/measure.js';
import { peakMegabytes, withEndpoint, withFolder } from '../lib/processes.js';
import { limitRow, report, verdict } from '../lib/report.js';
import { Connection } from '../lib/wire.js';

/** @typedef {import('../lib/bida.js').Bida} Bida */

const MILLION = 1_000_000;
const GUESSERS = 500;
const TOKEN = 'bench-token';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** @param {(number: number) => string} line */
function repeated(line) {
  return Array.from({ length: MILLION }, (_, number) => line(number)).join('');
}

/** @param {[type: string, target: string][]} targets */
function relationships(targets) {
  const items = targets.map(
    ([type, target], id) =>
      `<Relationship Id="rId${id}" Type="${RELATIONS}/${type}" Target="${target}"/>`,
  );
  return `<Relationships>${items.join('')}</Relationships>`;
}

/** The parts of a workbook as Excel writes them: phones are numbers, and texts are in a table. */
function workbookParts() {
  /** @type {(line: number, first: string, text: number) => string} */
  const row = (line, first, text) =>
    `<row r="${line}" spans="1:3"><c r="A${line}"${first}</v></c>` +
    `<c r="B${line}" t="s"><v>${text}</v></c><c r="C${line}" t="s"><v>${text + 1}</v></c></row>`;
  const rows = repeated((n) => row(n + 2, `><v>${13800000000 + n}`, 3 + 2 * n));
  const texts = repeated((n) => `<si><t>顾客${n}</t></si><si><t>C${n}</t></si>`);
  const headers = ['手机号', 'name', 'code'].map((text) => `<si><t>${text}</t></si>`).join('');

  return {
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/_rels/workbook.xml.rels': relationships([
      ['worksheet', 'sheet1.xml'],
      ['sharedStrings', 'sharedStrings.xml'],
    ]),
    'xl/workbook.xml': `<workbook xmlns:r="${RELATIONS}"><sheets><sheet name="a" r:id="rId0"/></sheets></workbook>`,
    'xl/sheet1.xml': `<worksheet><sheetData>${row(1, ' t="s"><v>0', 1)}${rows}</sheetData></worksheet>`,
    'xl/sharedStrings.xml': `<sst>${headers}${texts}</sst>`,
  };
}

/** @param {string} folder It gets list.csv and list.xlsx. */
function writeLists(folder) {
  const rows = repeated((n) => `${13800000000 + n},顾客${n},C${n}\n`);

  fs.writeFileSync(`${folder}/list.csv`, `手机号,name,code\n${rows}`);
  for (const [name, xml] of Object.entries(workbookParts())) {
    fs.mkdirSync(path.dirname(`${folder}/${name}`), { recursive: true });
    fs.writeFileSync(`${folder}/${name}`, xml);
  }
  execFileSync('/usr/bin/python3', ['-m', 'zipfile', '-c', 'list.xlsx', '_rels', 'xl'], {
    cwd: folder,
  });
}

/**
 * Sends a login code every 10 ms until `work` ends, and gives the p99 of the milliseconds until sent.
 * @param {Connection} connection
 * @param {Promise<unknown>} work
 */
async function codeDelayDuring(connection, work) {
  const times = [];
  let hasEnded = false;
  const watched = work.finally(() => (hasEnded = true));

  while (!hasEnded) {
    const start = performance.now();
    const code = { to: `${13900000000 + times.length}`, kind: 'code', text: '482913', wait: 10 };

    if (JSON.parse(await connection.call('/v1/messages', JSON.stringify(code))).state !== 'sent') {
      throw new Error('a code was not sent');
    }
    times.push(performance.now() - start);
    await sleep(10);
  }
  await watched;
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
}

/**
 * @param {Bida} bida
 * @param {string} file
 */
async function checkList(bida, file) {
  const [control, probe] = await connect(bida, 2);
  const upload = { method: 'POST', body: fs.readFileSync(file) };
  const { id } = JSON.parse(
    await (await fetch(`http://127.0.0.1:${bida.port}/v1/files`, upload)).text(),
  );
  let seconds = 0;

  async function check() {
    const start = performance.now();
    const body = JSON.stringify({ file: id, template: 'sale', wait: 60 });
    const { state, counts } = JSON.parse(await control.call('/v1/campaigns', body));

    seconds = (performance.now() - start) / 1000;
    if (state !== 'ready' || counts.recipients !== MILLION) {
      throw new Error(`the campaign is ${state}, with ${counts.recipients} recipients`);
    }
  }

  await control.call('/v1/templates/sale', '{"text":"{{name}}: {{code}}"}', 'PUT');
  const delay = await codeDelayDuring(probe, check());
  return { seconds, delay, peak: peakMegabytes(bida.pid) };
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function sheets(plan) {
  /** @type {Record<string, Awaited<ReturnType<typeof checkList>>[]>} */
  const runs = { csv: [], xlsx: [] };

  await withFolder((folder) => {
    writeLists(folder);
    return withEndpoint(async (url) => {
      for (let round = 0; round < plan.rounds; round++) {
        for (const kind of ['csv', 'xlsx']) {
          const check = (/** @type {Bida} */ bida) => checkList(bida, `${folder}/list.${kind}`);
          runs[kind].push(await withBida({ providers: [{ type: 'http', url }] }, check));
        }
      }
    });
  });

  const [csv, xlsx] = Object.values(runs).map((all) => median(all.map((run) => run.seconds)));

  report('Checking a list of a million rows', [
    { name: 'As CSV', measured: `${csv.toFixed(1)} s` },
    {
      name: 'As .xlsx',
      measured: `${xlsx.toFixed(1)} s`,
      ratio: (Math.ceil((100 * xlsx) / csv) / 100).toFixed(2),
      target: `at most 2: ${verdict(xlsx <= 2 * csv)}`,
    },
    limitRow('Peak memory, with .xlsx', Math.max(...runs.xlsx.map((run) => run.peak)), 100, 'MB'),
    limitRow(
      "A login code's p99 meanwhile",
      Math.max(...runs.xlsx.map((run) => run.delay)),
      200,
      'ms',
    ),
  ]);
}

/**
 * Tries wrong passwords until the connection closes.
 * @param {Connection} connection
 * @param {string} name
 */
async function guess(connection, name) {
  const body = JSON.stringify({ name, password: 'not the password' });
  const isRefusal = (/** @type {Error} */ error) => error.message.startsWith('HTTP');

  while (await connection.call('/v1/sign-in', body).catch(isRefusal)) {
    continue;
  }
}

/**
 * @param {number} seconds
 * @param {number} guesserCount
 */
function postingRate(seconds, guesserCount) {
  return withBida({ tokens: [{ name: 'bench', token: TOKEN, role: 'admin' }] }, async (bida) => {
    const open = () => Connection.open(bida.port, `Authorization: Bearer ${TOKEN}\r\n`);
    const posters = await Promise.all(Array.from({ length: CONNECTIONS }, open));
    const guessers = await connect(bida, guesserCount);
    const job = JSON.stringify({ payload: PAYLOAD });

    await posters[0].call(
      '/v1/accounts/user-0',
      '{"role":"admin","password":"the password"}',
      'PUT',
    );
    const guessing = guessers.map((connection, index) => guess(connection, `user-${index}`));
    const rate = await sustain(
      posters.map((poster) => () => poster.call(`${QUEUE}/jobs`, job)),
      seconds,
    );

    guessers.forEach((connection) => connection.close());
    await Promise.all(guessing);
    return rate;
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export function passwords(plan) {
  return compare('Posting jobs during a flood of wrong passwords', plan, [
    { name: 'With no flood', run: () => postingRate(2 * plan.seconds, 0), isPeer: true },
    {
      name: `With ${GUESSERS} connections guessing`,
      run: () => postingRate(2 * plan.seconds, GUESSERS),
      target: 0.9,
    },
  ]);
}
