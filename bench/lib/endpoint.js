// A shop's endpoint, or an SMS gateway, that accepts everything. It runs as a process of its own.
// Usage: node endpoint.js PORT DELAY_MS [TEXT]. A request that holds TEXT is not delayed.
import net from 'node:net';

import { readMessages } from './wire.js';

const [port, delayMs] = process.argv.slice(2).map(Number);
const quickText = process.argv[4];

const server = net.createServer((socket) => {
  const accept = () => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n');

  socket.on('error', () => socket.destroy());
  readMessages(socket, (head, body) => {
    if (delayMs === 0 || (quickText && body.includes(quickText))) {
      accept();
    } else {
      setTimeout(accept, delayMs);
    }
  });
});

server.listen(port, '127.0.0.1', () => console.log('listening'));
