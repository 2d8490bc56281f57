// The beanstalk protocol straight on a socket, and beanstalkd as a contestant.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

import { freePort, start, withFolder } from './processes.js';
import { dial } from './wire.js';

/** One command at a time, for bodies that are one line of ASCII. */
export class StalkConnection {
  /** @type {{expected: string, resolve: (reply: string) => void, reject: (error: Error) => void}?} */
  #waiter = null;
  #socket;

  /** @param {number} port */
  constructor(port) {
    let pending = '';

    this.#socket = dial(port, (text) => {
      const reply = pending + text;
      const lacksBody = reply.startsWith('RESERVED') && reply.indexOf('\n') === reply.length - 1;

      pending = lacksBody || !reply.endsWith('\r\n') ? reply : '';
      if (pending !== '' || this.#waiter === null) {
        return;
      }
      if (reply.startsWith(this.#waiter.expected)) {
        this.#waiter.resolve(reply);
      } else {
        this.#waiter.reject(new Error(reply));
      }
    });
    this.#socket.on('error', (error) => this.#waiter?.reject(error));
  }

  /** @param {number} port */
  static async open(port) {
    const connection = new StalkConnection(port);
    await once(connection.#socket, 'connect');
    return connection;
  }

  /**
   * @param {string} command With its line breaks.
   * @param {string} expected How the reply starts, or else it is an error.
   * @returns {Promise<string>}
   */
  call(command, expected) {
    return new Promise((resolve, reject) => {
      this.#waiter = { expected, resolve, reject };
      this.#socket.write(command, 'latin1');
    });
  }

  close() {
    this.#socket.destroy();
  }
}

/**
 * @template T
 * @param {string[]} options Beside its binlog.
 * @param {(server: {port: number, pid: number}) => Promise<T>} work
 */
export function withBeanstalkd(options, work) {
  return withFolder(async (folder) => {
    const port = await freePort();
    const command = ['beanstalkd', '-V', '-l', '127.0.0.1', '-p', `${port}`, '-b', folder];
    const server = await start([...command, ...options], 'bind');
    try {
      await sleep(100); // it prints that just before it listens
      return await work({ port, pid: server.pid });
    } finally {
      await server.stop('SIGKILL');
    }
  });
}
