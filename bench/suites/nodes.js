// One, two and three nodes on PostgreSQL, and what a job costs the database.
import { QUEUE, connect, drain, withBida } from '../lib/bida.js';
import { withPostgres } from '../lib/databases.js';
import { CONNECTIONS, PAYLOAD, compare, median, rateOf } from '../lib/measure.js';
import { familyCpuMilliseconds } from '../lib/processes.js';
import { report } from '../lib/report.js';

/** @typedef {import('../lib/bida.js').Bida} Bida */
/** @typedef {{rate: number, databaseUs: number, nodesUs: number}} Figures */

const NAMES = ['One node', 'Two nodes', 'Three nodes'];
const JOB = JSON.stringify({ payload: PAYLOAD });

/**
 * @template T
 * @param {string} store
 * @param {number} count
 * @param {(nodes: Bida[]) => Promise<T>} work
 * @returns {Promise<T>}
 */
function withNodes(store, count, work) {
  if (count === 0) {
    return work([]);
  }
  return withBida({ store }, (node) => withNodes(store, count - 1, (rest) => work([node, ...rest])));
}

/**
 * Posts `count` jobs one by one, and then leases and acks them.
 * @param {import('../lib/wire.js').Connection[]} connections
 * @param {number} count
 */
async function postAndDrain(connections, count) {
  let left = count;

  await Promise.all(
    connections.map(async (connection) => {
      while (left-- > 0) {
        await connection.call(`${QUEUE}/jobs`, JOB);
      }
    }),
  );
  await drain(connections, count);
}

/**
 * @param {number} nodeCount
 * @param {number} count
 * @returns {Promise<Figures>}
 */
function measure(nodeCount, count) {
  return withPostgres((store, databasePid) =>
    withNodes(store, nodeCount, async (nodes) => {
      const each = Math.round(CONNECTIONS / nodeCount);
      const connections = (await Promise.all(nodes.map((node) => connect(node, each)))).flat();
      const cpuTimes = () => [
        familyCpuMilliseconds(databasePid),
        nodes.reduce((sum, { pid }) => sum + familyCpuMilliseconds(pid), 0),
      ];
      const before = cpuTimes();
      const rate = await rateOf(count, () => postAndDrain(connections, count));
      const [databaseUs, nodesUs] = cpuTimes().map((ms, at) => ((ms - before[at]) * 1000) / count);

      return { rate, databaseUs, nodesUs };
    }),
  );
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function nodes(plan) {
  const count = 64 * 250 * plan.seconds * plan.scale;
  /** @type {Figures[][]} */
  const runs = NAMES.map(() => []);
  const contestants = NAMES.map((name, index) => ({
    name,
    isPeer: index === 0,
    async run() {
      const figures = await measure(index + 1, count);
      runs[index].push(figures);
      return figures.rate;
    },
  }));

  await compare('Jobs that are posted, leased and acked, on PostgreSQL', plan, contestants);
  const rows = NAMES.flatMap((name, index) => {
    /** @param {keyof Figures} part */
    const shown = (part) => `${median(runs[index].map((figures) => figures[part])).toFixed(0)} µs`;
    return [
      { name: `${name}: the database`, measured: shown('databaseUs') },
      { name: `${name}: bida`, measured: shown('nodesUs') },
    ];
  });
  report('The CPU time for each of those jobs', rows);
}
