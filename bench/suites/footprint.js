// Memory, idle CPU and start-up time, and whether a large store slows leasing.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, drain, fill, startBida, withBida } from '../lib/bida.js';
import { CONNECTIONS, compare, limitRow, printTable, rateOf } from '../lib/measure.js';
import { peakMegabytes, withFolder } from '../lib/processes.js';

const MILLION = 1_000_000;
const DRAINED = 64 * 1500;
const IDLE_SECONDS = 30;

/** @param {number} pid */
function cpuMilliseconds(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const times = threads.map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'));
  return times.reduce((sum, line) => sum + parseInt(line, 10) / 1e6, 0);
}

function idleRows() {
  return withBida({}, async ({ pid }) => {
    await sleep(1000);
    const before = cpuMilliseconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const percent = (cpuMilliseconds(pid) - before) / (IDLE_SECONDS * 10);

    return [
      limitRow('Idle: memory', peakMegabytes(pid), 25, 'MB'),
      limitRow('Idle: CPU', percent, 0.1, '%'),
    ];
  });
}

function millionRows() {
  return withFolder(async (folder) => {
    const first = await startBida(folder);
    await fill(first, MILLION);
    const filling = peakMegabytes(first.pid);
    await first.stop('SIGKILL');

    const start = performance.now();
    const second = await startBida(folder);
    const connections = await connect(second, CONNECTIONS);
    await connections[0].call(`${QUEUE}/leases`, '{}');
    const readyMs = performance.now() - start;

    await drain(connections, DRAINED);
    const working = peakMegabytes(second.pid);
    await second.stop();
    return [
      limitRow('A million waiting: peak memory while they are posted', filling, 100, 'MB'),
      limitRow('A million waiting: peak memory under 64 workers', working, 100, 'MB'),
      limitRow(
        'A million waiting: from a start after kill -9 to the first lease',
        readyMs,
        1000,
        'ms',
      ),
    ];
  });
}

/**
 * @param {number} due
 * @param {number} dueNextYear These are more urgent than the others.
 */
function leasingRate(due, dueNextYear) {
  return withBida({}, async (bida) => {
    await fill(bida, dueNextYear, { priority: 0, delay: '365d' });
    await fill(bida, due);
    const connections = await connect(bida, CONNECTIONS);
    return rateOf(DRAINED, () => drain(connections, DRAINED));
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function footprint(plan) {
  printTable('Footprint', [
    ['', 'Measured', 'Target'],
    ...(await idleRows()),
    ...(await millionRows()),
  ]);

  await compare('Leasing and acking, by what is stored', plan, [
    { name: '100,000 waiting', run: () => leasingRate(100_000, 0), isPeer: true },
    { name: 'A million waiting', run: () => leasingRate(MILLION, 0), target: 0.8 },
    {
      name: '100,000, and a million urgent ones due next year',
      run: () => leasingRate(100_000, MILLION),
      target: 0.9,
    },
  ]);
}
