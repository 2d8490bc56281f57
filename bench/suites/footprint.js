// Memory, idle CPU and start-up time, and whether a large store slows leasing.
import { setTimeout as sleep } from 'node:timers/promises';

import { QUEUE, connect, drain, fill, startBida, withBida } from '../lib/bida.js';
import { CONNECTIONS, compare, rateOf } from '../lib/measure.js';
import { cpuMilliseconds, peakMegabytes, withFolder } from '../lib/processes.js';
import { limitRow, report, whole } from '../lib/report.js';

const FEW = 100_000;
const MANY = 1_000_000;
const DRAINED = 64 * 1500;
const IDLE_SECONDS = 30;
const LARGEST_BODY = 16 * 2 ** 20;
const LARGE_BODIES = 24;
const STATED_MB = 672;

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

/** @param {number} count */
function backlogRows(count) {
  return withFolder(async (folder) => {
    const first = await startBida(folder);
    await fill(first, count);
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
      limitRow(`Peak memory while ${whole(count)} jobs are posted`, filling, 100, 'MB'),
      limitRow('Then, from a start after kill -9 to the first lease', readyMs, 1000, 'ms'),
      limitRow('Then, peak memory under 64 workers', working, 100, 'MB'),
    ];
  });
}

/**
 * Posts more bodies of 16 MB at once than fit, each a list of jobs.
 * @param {number} jobsABody
 */
function largeBodiesRow(jobsABody) {
  const job = { payload: 'x'.repeat(Math.floor(LARGEST_BODY / jobsABody) - 20) };
  const body = Buffer.from(JSON.stringify(Array(jobsABody).fill(job)));

  return withBida({ overload: { delay: '1m' } }, async ({ pid, port }) => {
    const post = () =>
      fetch(`http://127.0.0.1:${port}${QUEUE}/jobs`, { method: 'POST', body }).then(
        (reply) => reply.arrayBuffer().then(() => reply.status),
        () => 0, // a refusal can end the connection while the body is being sent
      );
    const statuses = await Promise.all(Array.from({ length: LARGE_BODIES }, post));
    const taken = statuses.filter((status) => status === 201).length;
    const name = `Peak memory under ${LARGE_BODIES} bodies of 16 MB, ${whole(jobsABody)} jobs in each (${taken} taken)`;

    return limitRow(name, peakMegabytes(pid), STATED_MB, 'MB');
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
  const many = MANY * plan.scale;

  report('Footprint', [...(await idleRows()), ...(await backlogRows(many)), await largeBodiesRow(5), await largeBodiesRow(5000)]);
  await compare('Leasing and acking, by what is stored', plan, [
    { name: `${whole(FEW)} waiting`, run: () => leasingRate(FEW, 0), isPeer: true },
    { name: `${whole(many)} waiting`, run: () => leasingRate(many, 0), target: 0.8 },
    {
      name: `${whole(FEW)}, and ${whole(many)} urgent ones due next year`,
      run: () => leasingRate(FEW, many),
      target: 0.9,
    },
  ]);
}
