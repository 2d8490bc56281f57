// Laravel's own commands, on its Redis driver with phpredis and on bida's driver.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

import { withBida } from '../lib/bida.js';
import { withRedis } from '../lib/bullmq.js';
import { compare, rateOf } from '../lib/measure.js';
import { ROOT, withFolder } from '../lib/processes.js';

/** @typedef {(...args: string[]) => Promise<string>} Artisan */

const DISPATCHERS = 16;
const WORKERS = 8;

/** Time for all the processes to start, before any dispatch is counted. */
const START_SECONDS = 2;

const PROVIDERS = ['Bus\\Bus', 'Cache\\Cache', 'Database\\Database', 'Filesystem\\Filesystem', 'Queue\\Queue']
  .concat('Redis\\Redis', 'Foundation\\Providers\\ConsoleSupport')
  .map((name) => `Illuminate\\${name}ServiceProvider`);

/**
 * @param {'redis' | 'bida'} driver
 * @param {number} port
 */
function configOf(driver, port) {
  return {
    app: { providers: driver === 'bida' ? [...PROVIDERS, 'Bida\\Laravel\\BidaServiceProvider'] : PROVIDERS },
    bida: { url: `http://127.0.0.1:${port}` },
    cache: { default: 'array', stores: { array: { driver: 'array' } } },
    database: { redis: { client: 'phpredis', default: { host: '127.0.0.1', port } } },
    logging: { default: 'own', channels: { own: { driver: 'errorlog' } } },
    queue: {
      default: driver,
      connections: { [driver]: { driver, queue: 'default', retry_after: 90 } },
      failed: { driver: 'null' },
    },
  };
}

/**
 * @param {'redis' | 'bida'} driver
 * @param {(artisan: Artisan) => Promise<number>} work
 */
function withLaravel(driver, work) {
  /** @param {{port: number}} server */
  const run = ({ port }) =>
    withFolder((folder) => {
      for (const part of ['config', 'bootstrap/cache']) {
        fs.mkdirSync(path.join(folder, part), { recursive: true });
      }
      for (const [name, values] of Object.entries(configOf(driver, port))) {
        const source = `<?php return json_decode(<<<'J'\n${JSON.stringify(values)}\nJ, true);`;
        fs.writeFileSync(path.join(folder, 'config', `${name}.php`), source);
      }

      return work(async (...args) => {
        const script = path.join(ROOT, 'bench/lib/laravel.php');
        const { stdout, stderr } = await promisify(execFile)('php', [script, ...args], { cwd: folder });
        if (stderr !== '') {
          throw new Error(stderr);
        }
        return stdout;
      });
    });

  return driver === 'redis' ? withRedis(run) : withBida({}, run);
}

/**
 * @param {'redis' | 'bida'} driver
 * @param {number} seconds
 */
function dispatchRate(driver, seconds) {
  return withLaravel(driver, async (artisan) => {
    await artisan('fill', '1');
    const start = Date.now() / 1000 + START_SECONDS;
    const counts = await Promise.all(
      Array.from({ length: DISPATCHERS }, () => artisan('dispatch', `${start}`, `${start + seconds}`)),
    );
    return counts.reduce((sum, count) => sum + Number(count), 0) / seconds;
  });
}

/**
 * @param {'redis' | 'bida'} driver
 * @param {number} count
 */
function workRate(driver, count) {
  return withLaravel(driver, async (artisan) => {
    const work = () => artisan('queue:work', '--stop-when-empty', '--sleep=0', '--quiet');

    await artisan('fill', `${count}`);
    const rate = await rateOf(count, () => Promise.all(Array.from({ length: WORKERS }, work)));

    if (!(await artisan('queue:monitor', 'default', '--max=1')).includes('OK')) {
      throw new Error('the workers have left jobs');
    }
    return rate;
  });
}

/** @param {import('../lib/measure.js').Plan} plan */
export async function laravel(plan) {
  const count = 15_000 * plan.seconds;

  await compare("Laravel's dispatch(), from 16 PHP processes", plan, [
    { name: 'The Redis driver', run: () => dispatchRate('redis', plan.seconds), isPeer: true },
    { name: "bida's driver", run: () => dispatchRate('bida', plan.seconds), target: 1 },
  ]);
  await compare("Laravel's queue:work, 8 workers with empty jobs", plan, [
    { name: 'The Redis driver', run: () => workRate('redis', count), isPeer: true },
    { name: "bida's driver", run: () => workRate('bida', count), target: 1.5 },
  ]);
}
