// Memory, idle CPU and start-up time, and whether a large store slows leasing.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, drain, fill, startBida, withBida } from '../lib/bida.js';
import { CONNECTIONS, compare, printTable, rateOf, verdict } from '../lib/measure.js';
import { withFolder } from '../lib/processes.js';

const MILLION = 1_000_000;
const DRAINED = 64 * 1500;
const IDLE_SECONDS = 30;

/**
 * The most resident memory that the process has had, in MB.
 * @param {number} pid
 */
function peakMegabytes(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
}

/** @param {number} pid */
function cpuMilliseconds(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const times = threads.map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'));
  return times.reduce((sum, line) => sum + parseInt(line, 10) / 1e6, 0);
}

/**
 * @param {string} name
 * @param {number} value
 * @param {number} limit
 * @param {string} unit
 */
function row(name, value, limit, unit) {
  const shown = value.toFixed(value < 1 ? 3 : 0);
  return [name, `${shown} ${unit}`, `under ${limit} ${unit}: ${verdict(value < limit)}`];
}

function idleRows() {
  return withBida({}, async ({ pid }) => {
    await sleep(1000);
    const before = cpuMilliseconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const percent = (cpuMilliseconds(pid) - before) / (IDLE_SECONDS * 10);

    return [row('Idle: memory', peakMegabytes(pid), 25, 'MB'), row('Idle: CPU', percent, 0.1, '%')];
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
      row('A million waiting: peak memory while they are posted', filling, 100, 'MB'),
      row('A million waiting: peak memory under 64 workers', working, 100, 'MB'),
      row('A million waiting: from a start after kill -9 to the first lease', readyMs, 1000, 'ms'),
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
  printTable('Footprint', [['', 'Measured', 'Target'], ...(await idleRows()), ...(await millionRows())]);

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
