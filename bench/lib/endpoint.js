// A shop's endpoint that accepts everything at once. It runs as a process of its own.
import net from 'node:net';

import { readMessages } from './wire.js';

const server = net.createServer((socket) => {
  socket.on('error', () => socket.destroy());
  readMessages(socket, () => socket.write('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n'));
});

server.listen(Number(process.argv[2]), '127.0.0.1', () => console.log('listening'));
