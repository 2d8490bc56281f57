// The light client and the slow disk, whose sources are in bench/native.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';

import { compare, median } from './measure.js';
import { ROOT, familyCpuMilliseconds } from './processes.js';
import { report, verdict } from './report.js';

const CLIENT = path.join(ROOT, 'build/load');
const SLOW_SYNC = path.join(ROOT, 'build/libslow_sync.so');

/**
 * @typedef {object} Load
 * @property {'http' | 'redis' | 'beanstalk'} protocol
 * @property {string} request Each "#" becomes a random digit, and each run of "~" a rising number.
 */

/**
 * @typedef {object} Shape
 * @property {number} connections
 * @property {number} seconds
 * @property {number} [limit] It stops after this many operations.
 * @property {boolean} [reconnects] For each request.
 */

/** @typedef {{rate: number, cpuUs: number, p50: number, p99: number}} Figures The times are in µs. */

/**
 * @param {string} route
 * @param {string} body
 * @returns {Load}
 */
export function httpPost(route, body) {
  const headers = `Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  return { protocol: 'http', request: `POST ${route} HTTP/1.1\r\n${headers}\r\n\r\n${body}` };
}

/**
 * @param {string[]} words
 * @returns {Load}
 */
export function redisCommand(words) {
  const parts = words.map((word) => `$${word.length}\r\n${word}\r\n`);
  return { protocol: 'redis', request: `*${words.length}\r\n${parts.join('')}` };
}

/**
 * @param {{port: number, pid: number}} server
 * @param {Load} load
 * @param {Shape} shape
 * @returns {Promise<Figures>}
 */
export async function drive({ port, pid }, { protocol, request }, shape) {
  const { connections, seconds, limit = 0, reconnects } = shape;
  const args = [protocol, port, connections, seconds, limit, reconnects ? 'reconnect' : 'keep'];
  const cpuBefore = familyCpuMilliseconds(pid);
  const { stdout } = await promisify(execFile)(CLIENT, [...args.map(String), request]);
  const { count, ...figures } = JSON.parse(stdout);

  return { ...figures, cpuUs: ((familyCpuMilliseconds(pid) - cpuBefore) * 1000) / count };
}

/**
 * Each sync takes 2 ms longer in the servers that `work` starts.
 * @template T
 * @param {() => Promise<T>} work
 */
export async function onSlowDisk(work) {
  process.env.LD_PRELOAD = SLOW_SYNC;
  try {
    return await work();
  } finally {
    delete process.env.LD_PRELOAD;
  }
}

/**
 * @typedef {Omit<import('./measure.js').Contestant, 'run'>
 *   & {measure: () => Promise<Figures>, mostP99?: number}} Entry
 * `mostP99` is a target for its p99, as a ratio to that of the first entry.
 */

/**
 * Compares the rates, and then reports each server's CPU time and delays.
 * @param {string} title
 * @param {import('./measure.js').Plan} plan
 * @param {Entry[]} entries
 */
export async function compareInDetail(title, plan, entries) {
  /** @type {Figures[][]} */
  const runs = entries.map(() => []);
  const contestants = entries.map((entry, index) => ({
    ...entry,
    async run() {
      const figures = await entry.measure();
      runs[index].push(figures);
      return figures.rate;
    },
  }));

  /**
   * @param {number} index
   * @param {keyof Figures} name
   */
  const usual = (index, name) => median(runs[index].map((figures) => figures[name]));

  await compare(title, plan, contestants);
  const rows = entries.map(({ name, mostP99 }, index) => {
    const [p50, p99] = [usual(index, 'p50'), usual(index, 'p99')].map((us) => (us / 1000).toFixed(1));
    const ratio = usual(index, 'p99') / usual(0, 'p99');
    return {
      name,
      measured: `${usual(index, 'cpuUs').toFixed(0)} µs`,
      range: `${p50} and ${p99} ms`,
      ratio: ratio.toFixed(2),
      target: mostP99 ? `at most ${mostP99}: ${verdict(ratio <= mostP99)}` : '',
    };
  });
  report(`${title}: the server's CPU for each; p50 and p99; the ratio of the p99`, rows);
}
