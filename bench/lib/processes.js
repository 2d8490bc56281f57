// Starting and stopping the servers that are measured.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = path.resolve(fileURLToPath(import.meta.url), '../../..');

/** @typedef {{pid: number, stop: (signal?: NodeJS.Signals) => Promise<unknown>}} Running */

/** @type {Set<import('node:child_process').ChildProcess>} */
const children = new Set();

process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));

export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {net.AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts a program, and waits until it prints `readyText`.
 * @param {string[]} command
 * @param {string} readyText
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<Running>}
 */
export async function start([program, ...args], readyText, options = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  let output = '';

  children.add(child);
  await new Promise((resolve, reject) => {
    exited.then(() => reject(new Error(`${program} ended:\n${output}`)), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = output.slice(-4096) + chunk;
        if (output.includes(readyText)) {
          resolve(null);
        }
      });
    }
  });

  return {
    pid: Number(child.pid),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited.then(() => children.delete(child));
    },
  };
}

/**
 * Gives `work` an empty folder. It is under /var/tmp, as /tmp is often memory and never syncs.
 * @template T
 * @param {(folder: string) => Promise<T>} work
 */
export async function withFolder(work) {
  const folder = fs.mkdtempSync('/var/tmp/bida-bench-');
  try {
    return await work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/**
 * @template T
 * @param {(url: string) => Promise<T>} work
 * @param {number} [delayMs] Before each answer.
 * @param {string} [quickText] A request that holds it is answered at once.
 */
export async function withEndpoint(work, delayMs = 0, quickText = '') {
  const port = await freePort();
  const script = path.join(ROOT, 'bench/lib/endpoint.js');
  const command = [process.execPath, script, `${port}`, `${delayMs}`, quickText];
  const endpoint = await start(command, 'listening');
  try {
    return await work(`http://127.0.0.1:${port}/jobs`);
  } finally {
    await endpoint.stop();
  }
}

/**
 * The most resident memory that the process has had, in MB.
 * @param {number} pid
 */
export function peakMegabytes(pid) {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;
}

/** @param {number} pid */
export function cpuMilliseconds(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const times = threads.map((id) => fs.readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8'));
  return times.reduce((sum, line) => sum + parseInt(line, 10) / 1e6, 0);
}

/**
 * The CPU time of a process and its children, with that of the threads and children that have
 * ended. The kernel counts it in steps of 10 ms.
 * @param {number} pid
 * @returns {number}
 */
export function familyCpuMilliseconds(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const ticks = fields.slice(11, 15).map(Number); // utime, stime, cutime and cstime
  const running = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  const times = [...ticks.map((count) => count * 10), ...running.map(Number).map(cpuIfRunning)];

  return times.reduce((sum, ms) => sum + ms);
}

/** @param {number} pid It may have ended since it was listed. */
function cpuIfRunning(pid) {
  return fs.existsSync(`/proc/${pid}`) ? familyCpuMilliseconds(pid) : 0;
}
