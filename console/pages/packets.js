// Red packets, and the block list that guards them.
import { call, get, may, path, withQuery } from '../api.js';
import { action, reasonField } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, money, number, time } from '../format.js';
import { t, word } from '../language.js';
import { badge, buttonRow, code, facts, link, list, progress, tiles } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** @param {Row} packet */
function shares(packet) {
  return t('{0} of {1}', number(packet.claimed_count), number(packet.count));
}

/** @param {Row} packet */
function packetBadge({ state, ended_at: end, expires_at: expiry }) {
  return badge(state === 'expired' && Date.parse(end) < Date.parse(expiry) ? 'closed' : state);
}

/** @param {string | null} id */
function jobLink(id) {
  return id && link(path`jobs/${id}`, code(id));
}

/** @type {Column[]} */
const COLUMNS = [
  [t('Red packet'), ({ id }) => link(path`packets/${id}`, id)],
  [t('State'), packetBadge],
  [t('Sender'), (packet) => packet.sender],
  [t('Progress'), (packet) => progress([['ok', packet.claimed_count]], packet.count)],
  [t('Shares claimed'), shares, 'number'],
  [t('Amount'), (packet) => money(packet.amount), 'number'],
  [t('Expires'), (packet) => time(packet.expires_at), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function packetsPage(place) {
  return {
    title: t('Red packets'),
    buttons: [h('a', { class: 'button', href: '#/blocks' }, t('Block list'))],
    isLive: true,
    content: [
      await list(place, 'packets', COLUMNS, {
        emptyText: t('A red packet appears here once your code has made it.'),
      }),
    ],
  };
}

/** @type {Column[]} */
const CLAIM_COLUMNS = [
  [t('No.'), (claim) => claim.seq],
  [t('User'), (claim) => claim.user],
  [t('Amount'), (claim) => money(claim.amount), 'number'],
  [t('IP address'), (claim) => claim.ip],
  [t('Payout'), (claim) => jobLink(claim.payout_job)],
  [t('When'), (claim) => time(claim.claimed_at)],
];

/** @param {import('../widgets.js').Place} place */
function findClaimButton(place) {
  return action(t('Find a user'), {
    title: t('Find a user'),
    fields: [{ name: 'user', label: t('User'), value: place.query.user }],
    verb: t('Search'),
    act: async ({ user }) => {
      location.hash = withQuery(`#/${place.route}`, { user });
    },
  });
}

/** @param {string} route That of a packet which a restore has frozen. */
function frozenButtons(route) {
  const resume = {
    title: t('Resume this packet'),
    note: t('Shares that were claimed after the backup will be given out again.'),
    fields: [reasonField()],
    verb: t('Resume'),
    act: (/** @type {Row} */ answers) => call('POST', `${route}/resume`, answers),
  };
  /** @type {import('../dialog.js').Question} */
  const close = {
    title: t('Close this packet'),
    note: t('The remaining amount includes any shares that were claimed after the backup.'),
    fields: [
      { name: 'refund', label: t('Refund the remaining amount'), type: 'check' },
      reasonField(),
    ],
    verb: t('Close now'),
    act: ({ refund, reason }) =>
      call('POST', `${route}/close`, { refund: Boolean(refund), reason }),
  };

  return may('POST packets/*/resume')
    ? [action(t('Resume'), resume), action(t('Close now'), close)]
    : [];
}

/** @type {import('../sitemap.js').PageMaker} */
export async function packetPage(place) {
  const route = path`packets/${place.ids[0]}`;
  const more = { title: t('Claims'), filters: findClaimButton(place) };
  const [packet, claims] = await Promise.all([
    get(route),
    list(place, `${route}/claims`, CLAIM_COLUMNS, more),
  ]);
  const { luckiest, payout_queue: queue } = packet;
  const close = {
    title: t('Close this packet'),
    note: t('The remaining amount will be refunded. This cannot be undone.'),
    fields: [reasonField()],
    verb: t('Close now'),
    act: (/** @type {Row} */ answers) => call('POST', `${route}/close`, answers),
  };

  return {
    title: t('Red packet {0}', packet.id),
    badge: packetBadge(packet),
    buttons: [
      may('POST packets/*/close') && packet.state === 'open' && action(t('Close now'), close),
      ...(packet.state === 'frozen' ? frozenButtons(route) : []),
    ],
    isLive: packet.state === 'open',
    content: [
      tiles([
        { label: t('Amount'), value: money(packet.amount) },
        { label: t('Claimed'), value: money(packet.claimed_amount) },
        { label: t('Remaining'), value: money(packet.remaining_amount) },
        { label: t('Refunded'), value: money(packet.refunded_amount) },
      ]),
      facts([
        [t('Sender'), packet.sender],
        [t('Created by'), packet.created_by],
        [t('Shares claimed'), shares(packet)],
        [t('Split'), word(packet.split)],
        [t('Luckiest'), luckiest && `${luckiest.user} · ${money(luckiest.amount)}`],
        [t('Payout'), queue && link(path`queues/${queue}`, queue)],
        [t('Refund'), jobLink(packet.refund_job)],
        [t('Opens'), time(packet.opens_at)],
        [t('Expires'), time(packet.expires_at)],
      ]),
      claims,
    ],
  };
}

/** @param {Row} block */
function unblockButton({ kind, value }) {
  return action(t('Lift'), {
    title: `${t('Lift')}: ${value}`,
    fields: [reasonField()],
    verb: t('Lift'),
    act: (answers) => call('DELETE', path`blocks/${kind}/${value}`, answers),
  });
}

/** @type {Column[]} */
const BLOCK_COLUMNS = [
  [t('Kind'), (block) => word(block.kind)],
  [t('Value'), (block) => block.value],
  [t('Reason'), (block) => excerpt(block.reason)],
  [t('By'), (block) => block.by],
  [t('Created'), (block) => time(block.created_at)],
  [t('Action'), (block) => may('DELETE blocks/*/*') && buttonRow(unblockButton(block)), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function blocksPage(place) {
  /** @type {import('../dialog.js').Question} */
  const question = {
    title: t('Add a block'),
    fields: [
      {
        name: 'kind',
        label: t('Kind'),
        choices: ['user', 'ip', 'device'].map((kind) => [kind, word(kind)]),
      },
      { name: 'value', label: t('Value'), isRequired: true },
      reasonField(),
    ],
    verb: t('Save'),
    act: ({ kind, value, reason }) => call('PUT', path`blocks/${kind}/${value.trim()}`, { reason }),
  };

  return {
    title: t('Block list'),
    buttons: [may('PUT blocks/*/*') && action(t('Add a block'), question, true)],
    content: [
      await list(place, 'blocks', BLOCK_COLUMNS, {
        emptyText: t('Add a block to keep a user, a device or an address from claiming.'),
      }),
    ],
  };
}
