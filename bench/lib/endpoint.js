// A shop's endpoint, or an SMS gateway, that accepts everything. It runs as a process of its own.
// Usage: node endpoint.js PORT DELAY_MS
import net from 'node:net';

import { readMessages } from './wire.js';

const [port, delayMs] = process.argv.slice(2).map(Number);

const server = net.createServer((socket) => {
  const accept = () => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n');

  socket.on('error', () => socket.destroy());
  readMessages(socket, delayMs === 0 ? accept : () => setTimeout(accept, delayMs));
});

server.listen(port, '127.0.0.1', () => console.log('listening'));
