// RabbitMQ at its default settings, and the PHP script that fills and drains it.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

import { ROOT, freePort, start, withFolder } from './processes.js';

/** @param {(string | number)[]} args */
export function runPhp(...args) {
  return promisify(execFile)('php', [path.join(ROOT, 'bench/lib/rabbit.php'), ...args.map(String)]);
}

/**
 * @template T
 * @param {(port: number) => Promise<T>} work
 */
export function withRabbit(work) {
  return withFolder(async (folder) => {
    const port = await freePort();
    const env = {
      ...process.env,
      HOME: folder,
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: String(await freePort()),
      RABBITMQ_NODENAME: 'rabbit@localhost',
      RABBITMQ_DIST_PORT: String(await freePort()),
      RABBITMQ_CONFIG_FILE: `${folder}/rabbit.conf`,
      RABBITMQ_ENABLED_PLUGINS_FILE: `${folder}/plugins`,
      RABBITMQ_MNESIA_BASE: `${folder}/data`,
      RABBITMQ_LOG_BASE: `${folder}/logs`,
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS:
        '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    };

    fs.writeFileSync(`${folder}/rabbit.conf`, `listeners.tcp.1 = 127.0.0.1:${port}\n`);
    const epmd = await start(['epmd', '-d'], 'epmd running', { env });
    const broker = await start(['/usr/lib/rabbitmq/bin/rabbitmq-server'], 'completed with', {
      env,
    });
    try {
      return await work(port);
    } finally {
      await broker.stop();
      await epmd.stop();
    }
  });
}
