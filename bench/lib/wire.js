// HTTP/1.1 straight on a socket. Node's own client and server cost more for each request than bida
// does, and would be what is measured.
import { once } from 'node:events';
import net from 'node:net';

/**
 * Calls `onMessage` for each request or reply that arrives. Each must have a Content-Length.
 * @param {net.Socket} socket
 * @param {(head: string, body: string) => void} onMessage
 */
export function readMessages(socket, onMessage) {
  let pending = '';

  socket.setNoDelay(true);
  socket.on('data', (chunk) => {
    pending += chunk.toString('latin1');
    for (let split; (split = pending.indexOf('\r\n\r\n')) >= 0; ) {
      const head = pending.slice(0, split);
      const end = split + 4 + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
      if (pending.length < end) {
        return;
      }
      const body = pending.slice(split + 4, end);
      pending = pending.slice(end);
      onMessage(head, body);
    }
  });
}

/** One request at a time, with ASCII bodies. Any reply but a 2xx is an error. */
export class Connection {
  /** @type {{resolve: (body: string) => void, reject: (error: Error) => void} | null} */
  #waiter = null;
  #socket;

  /** @param {net.Socket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.on('error', (error) => this.#waiter?.reject(error));
    socket.on('close', () => this.#waiter?.reject(new Error('the connection closed')));
    readMessages(socket, (head, body) => {
      if (head.startsWith('HTTP/1.1 2')) {
        this.#waiter?.resolve(body);
      } else {
        this.#waiter?.reject(new Error(`${head}\n${body}`));
      }
    });
  }

  /** @param {number} port */
  static async open(port) {
    const socket = net.connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return new Connection(socket);
  }

  /**
   * @param {string} path
   * @param {string} [body] Makes it a POST.
   * @returns {Promise<string>}
   */
  call(path, body) {
    return new Promise((resolve, reject) => {
      this.#waiter = { resolve, reject };
      this.#socket.write(
        `${body === undefined ? 'GET' : 'POST'} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\n` +
          `Content-Type: application/json\r\nContent-Length: ${body?.length ?? 0}\r\n\r\n` +
          (body ?? ''),
        'latin1',
      );
    });
  }

  close() {
    this.#socket.destroy();
  }
}
