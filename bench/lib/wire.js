// HTTP/1.1 straight on a socket. Node's own client and server cost more for each request than bida
// does, and would be what is measured.
import { once } from 'node:events';
import net from 'node:net';

const LENGTH = 'Content-Length: ';
const READ_BUFFER = Buffer.alloc(256 * 1024);

/**
 * Opens a socket that hands over what arrives as text, without the cost of Node's streams.
 * @param {number} port
 * @param {(text: string) => void} onText
 */
export function dial(port, onText) {
  /** @param {number} size */
  function callback(size) {
    onText(READ_BUFFER.toString('latin1', 0, size));
    return true;
  }
  const onread = { buffer: READ_BUFFER, callback };
  return net.connect({ port, host: '127.0.0.1', noDelay: true, onread });
}

/** @param {string} head */
function contentLength(head) {
  const usual = head.lastIndexOf(LENGTH);
  const digits =
    usual < 0 ? /content-length: (\d+)/i.exec(head)?.[1] : head.slice(usual + LENGTH.length);
  return parseInt(digits ?? '0', 10);
}

/**
 * Gives a function that takes text, and calls `onMessage` for each request or reply in it. Each
 * must have a Content-Length.
 * @param {(head: string, body: string) => void} onMessage
 * @returns {(text: string) => void}
 */
function messageReader(onMessage) {
  let pending = '';

  return (text) => {
    pending += text;
    for (let split; (split = pending.indexOf('\r\n\r\n')) >= 0;) {
      const head = pending.slice(0, split);
      const end = split + 4 + contentLength(head);
      if (pending.length < end) {
        return;
      }
      const body = pending.slice(split + 4, end);
      pending = pending.slice(end);
      onMessage(head, body);
    }
  };
}

/**
 * @param {net.Socket} socket
 * @param {(head: string, body: string) => void} onMessage
 */
export function readMessages(socket, onMessage) {
  const read = messageReader(onMessage);

  socket.setNoDelay(true);
  socket.on('data', (chunk) => read(chunk.toString('latin1')));
}

/** One request at a time, with ASCII bodies. Any reply but a 2xx is an error. */
export class Connection {
  /** @type {{resolve: (body: string) => void, reject: (error: Error) => void} | null} */
  #waiter = null;
  #socket;
  #headers;

  /**
   * @param {number} port
   * @param {string} headers
   */
  constructor(port, headers) {
    const read = messageReader((head, body) => {
      if (head.startsWith('HTTP/1.1 2')) {
        this.#waiter?.resolve(body);
      } else {
        this.#waiter?.reject(new Error(`${head}\n${body}`));
      }
    });

    this.#headers = headers;
    this.#socket = dial(port, read);
    this.#socket.on('error', (error) => this.#waiter?.reject(error));
    this.#socket.on('close', () => this.#waiter?.reject(new Error('the connection closed')));
  }

  /**
   * @param {number} port
   * @param {string} [headers] Whole lines, for each request.
   */
  static async open(port, headers = '') {
    const connection = new Connection(port, headers);
    await once(connection.#socket, 'connect');
    return connection;
  }

  /**
   * @param {string} path
   * @param {string} [body] Makes it a POST, by default.
   * @param {string} [method]
   * @returns {Promise<string>}
   */
  call(path, body, method = body === undefined ? 'GET' : 'POST') {
    return new Promise((resolve, reject) => {
      if (this.#socket.destroyed) {
        throw new Error('the connection has closed');
      }
      this.#waiter = { resolve, reject };
      this.#socket.write(
        `${method} ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\n${this.#headers}` +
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
