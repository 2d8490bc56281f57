// A gateway and a pushed queue's endpoint are down for ten minutes, under default settings.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { connect, withBida } from '../lib/bida.js';
import { freePort } from '../lib/processes.js';
import { limitRow, report, verdict, whole } from '../lib/report.js';

const OUTAGE_SECONDS = 600;
const PATIENCE_SECONDS = 120;
const REFUSED = 0;

/** @typedef {import('../lib/wire.js').Connection} Connection */
/** @typedef {{id: string, kind?: string, expires_at?: string}} Posted */

/** Both the gateway and the endpoint. */
class Peer {
  /** @type {Map<string, number[]>} When each id was accepted. */
  accepted = new Map();
  refusedCount = 0;
  isDown = true;

  /**
   * @param {number} port
   * @param {number} status Its answer while it is down, or REFUSED.
   */
  constructor(port, status) {
    this.port = port;
    this.server = http.createServer(async (request, response) => {
      const { id } = JSON.parse(await text(request));

      if (this.isDown) {
        this.refusedCount++;
      } else {
        this.accepted.set(id, [...(this.accepted.get(id) ?? []), Date.now()]);
      }
      response.writeHead(this.isDown ? status : 200).end();
    });
    if (status !== REFUSED) {
      this.server.listen(port, '127.0.0.1');
    }
  }

  async comeBack() {
    this.isDown = false;
    if (!this.server.listening) {
      await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    }
  }
}

/**
 * Each second brings five notices, a code and two jobs.
 * @param {Connection} connection
 * @returns {Promise<Posted[]>}
 */
async function postDuringOutage(connection) {
  const kinds = ['code', ...Array(5).fill('notice')];
  const start = Date.now();
  const posted = [];

  for (let second = 0; second < OUTAGE_SECONDS; second++) {
    const texts = kinds.map((kind, index) => ({
      to: 13900000000 + second * kinds.length + index,
      text: `Order ${second}`,
      kind,
    }));
    const replies = [
      await connection.call('/v1/messages', JSON.stringify(texts)),
      await connection.call('/v1/queues/q/jobs', '[{"payload": 1}, {"payload": 2}]'),
    ];
    posted.push(...replies.flatMap((reply) => JSON.parse(reply).items));
    await sleep(start + (second + 1) * 1000 - Date.now());
  }
  return posted;
}

/** @param {Connection} connection */
async function awaitBacklog(connection) {
  for (let second = 0; second < PATIENCE_SECONDS; second++) {
    const messages = JSON.parse(await connection.call('/v1/messages/counts')).counts;
    const jobs = JSON.parse(await connection.call('/v1/queues/q')).counts;

    if (messages.queued + jobs.waiting + jobs.running === 0) {
      return;
    }
    await sleep(1000);
  }
}

/**
 * @param {string} name
 * @param {Posted[]} posted
 * @param {Peer} peer
 * @param {number} backAt
 * @returns {import('../lib/report.js').Row[]}
 */
function rowsOf(name, posted, { accepted, refusedCount }, backAt) {
  const firstOf = (/** @type {boolean} */ isText) =>
    Math.min(...posted.flatMap(({ id, kind }) => (!!kind === isText && accepted.get(id)) || []));
  const movingAt = Math.max(firstOf(true), firstOf(false));
  const missing = posted.filter(({ id }) => !accepted.has(id));
  const expired = missing.filter((item) => Date.parse(item.expires_at ?? '') < backAt + 30_000);
  const copyCount = [...accepted.values()].filter((times) => times.length > 1).length;
  const faultCount = missing.length - expired.length + copyCount;
  const calls = { name: `${name}: calls while down`, measured: whole(refusedCount) };

  return [
    { name: `${name}: arrived, of ${whole(posted.length)}`, measured: whole(accepted.size) },
    { name: `${name}: codes whose ttl passed`, measured: whole(expired.length) },
    {
      name: `${name}: lost or doubled`,
      measured: whole(faultCount),
      target: `none: ${verdict(faultCount === 0)}`,
    },
    ...(refusedCount > 0 ? [calls] : []),
    limitRow(`${name}: until both backlogs move`, (movingAt - backAt) / 1000, 30, 's'),
  ];
}

/**
 * @param {string} name
 * @param {number} status
 */
async function measure(name, status) {
  const peer = new Peer(await freePort(), status);
  const url = `http://127.0.0.1:${peer.port}/`;
  const settings = { providers: [{ type: 'http', url }], queues: [{ name: 'q', url }] };

  return withBida(settings, async (bida) => {
    const [connection] = await connect(bida, 1);
    const posted = await postDuringOutage(connection);
    const backAt = Date.now();

    await peer.comeBack();
    await awaitBacklog(connection);
    peer.server.close();
    return rowsOf(name, posted, peer, backAt);
  });
}

export async function outage() {
  const runs = [measure('No connection', REFUSED), measure('503', 503), measure('500', 500)];

  report('A gateway and an endpoint, down for ten minutes', (await Promise.all(runs)).flat());
}
