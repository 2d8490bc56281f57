import { call, get, ifUnchanged, may, path } from '../api.js';
import { action } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { parcelEntries, timeline } from '../timeline.js';
import { badge, buttonRow, code, facts, link, list, notice, stateTabs, tabs } from '../widgets.js';
import { referenceLink } from './jobs.js';
import { MESSAGE_COLUMNS } from './messages.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

const STATUSES = [
  'pending',
  'info_received',
  'picked_up',
  'in_transit',
  'customs',
  'out_for_delivery',
  'ready_for_pickup',
  'attempt_failed',
  'exception',
  'delivered',
  'returning',
  'returned',
];

/** @param {Row} parcel */
export function parcelRoute(parcel) {
  return path`parcels/${parcel.carrier}/${parcel.number}`;
}

/** @param {Row} parcel */
function parcelBadges(parcel) {
  return h('span', {}, badge(parcel.status), parcel.silent && [' ', badge('silent')]);
}

/** @type {Column[]} */
export const PARCEL_COLUMNS = [
  [t('Number'), (parcel) => link(parcelRoute(parcel), code(parcel.number))],
  [t('Carrier'), (parcel) => parcel.carrier],
  [t('State'), parcelBadges],
  [t('Reference'), referenceLink],
  [t('Last event'), (parcel) => time(parcel.last_seen_at)],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function parcelsPage(place) {
  const filters = stateTabs(place, STATUSES, 'status');
  return {
    title: t('Parcels'),
    buttons: [
      tabs(place, 'silent', [
        [null, t('All')],
        ['true', t('Silent too long')],
      ]),
    ],
    content: [
      await list(place, 'parcels', PARCEL_COLUMNS, {
        filters,
        emptyText: t('A parcel appears here once your code has registered its tracking number.'),
      }),
    ],
  };
}

/** @param {Row} row */
function carrierCodesLink({ carrier }) {
  return link(path`carriers/${carrier}`, carrier);
}

/** @param {Row} subscriber */
function subscriberText({ to, fallback = [] }) {
  return [to, ...fallback.map((/** @type {Row} */ next) => next.to)].join(' → ');
}

/** @param {string} url It may be null. */
function outsideLink(url) {
  return (
    /^https?:\/\//i.test(url) &&
    h('a', { href: url, target: '_blank', rel: 'noreferrer' }, t('Open'))
  );
}

/** @type {import('../sitemap.js').PageMaker} */
export async function parcelPage(place) {
  const [carrier, trackingNumber] = place.ids;
  const parcel = await get(parcelRoute({ carrier, number: trackingNumber }));
  const notices = await list(place, 'messages', MESSAGE_COLUMNS, {
    title: t('Messages'),
    query: { topic: `parcels/${parcel.carrier}/${parcel.number}` },
  });
  const hasUnmapped = parcel.events.some((/** @type {Row} */ event) => event.status === null);

  return {
    title: t('Parcel {0}', parcel.number),
    badge: parcelBadges(parcel),
    isLive: true,
    content: [
      hasUnmapped &&
        notice(
          'warn',
          t('This parcel has a carrier code that is not mapped yet.'),
          ' ',
          link('unmapped-codes', t('Unmapped codes')),
        ),
      parcel.subscription?.error && notice('bad', sentence(parcel.subscription.error)),
      facts([
        [t('Carrier'), carrierCodesLink(parcel)],
        [t('Shown to the customer as'), parcel.visible && parcel.name],
        [t('Reference'), referenceLink(parcel)],
        [t('Notifies'), parcel.notify.map(subscriberText).join(', ')],
        [t('Leg'), parcel.leg > 1 && parcel.leg],
        [t("The customer's page"), outsideLink(parcel.page_url)],
        [t("The carrier's page"), outsideLink(parcel.tracking_url)],
      ]),
      timeline(parcelEntries(parcel)),
      notices,
    ],
  };
}

/** @param {Row} row A code that is unmapped, or one to correct. */
function mapButton(row) {
  const { carrier, sample, status, visible = true } = row;
  /** @type {[string, string][]} */
  const choices = STATUSES.map((choice) => [choice, word(choice)]);
  const route = path`carriers/${carrier}/codes/${row.code}`;

  /** @param {import('../dialog.js').Answers} answers */
  function mappingOf(answers) {
    // Another status has a rank and a name of its own.
    const isSame = answers.status === status;
    const name = isSame || answers.name !== row.name ? answers.name : undefined;
    return { ...answers, name, rank: isSame ? row.rank : undefined };
  }

  /** @param {import('../dialog.js').Answers} answers */
  async function preview(answers) {
    if (!answers.status) {
      return '';
    }
    const { parcels, notices } = await call('POST', `${route}/check`, mappingOf(answers));
    return t(
      'Parcels whose status will change: {0}. Customers who will be notified: {1}.',
      number(parcels),
      number(notices),
    );
  }

  return action(status ? t('Edit') : t('Map'), {
    title: t('Map the code {0} of {1}', row.code, carrier),
    note: sample?.description,
    fields: [
      {
        name: 'status',
        label: t('State'),
        choices: [['', ''], ...choices],
        value: status,
        isRequired: true,
      },
      { name: 'name', label: t('Name for customers (optional)'), value: row.name },
      {
        name: 'visible',
        label: t('Show it to customers, and notify them.'),
        type: 'check',
        value: visible,
      },
    ],
    preview,
    verb: t('Save'),
    act: (answers) => call('PUT', route, mappingOf(answers), ifUnchanged(row)),
  });
}

/** @type {Column[]} */
const CODE_COLUMNS = [
  [t('Code'), (row) => code(row.code)],
  [t('State'), (row) => badge(row.status)],
  [t('Shown to the customer as'), (row) => (row.visible ? row.name : t('Hidden'))],
  [t('Action'), (row) => may('PUT carriers/*/codes/*') && buttonRow(mapButton(row)), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function codesPage(place) {
  const [carrier] = place.ids;
  return {
    title: t('Codes of {0}', carrier),
    content: [
      await list(place, path`carriers/${carrier}/codes`, CODE_COLUMNS, {
        emptyText: t(
          'This carrier has no codes yet. Import them with: bida parcel codes CARRIER --import FILE',
        ),
      }),
    ],
  };
}

/** @type {Column[]} */
const UNMAPPED_COLUMNS = [
  [t('Carrier'), carrierCodesLink],
  [t('Code'), (row) => code(row.code)],
  [t('Events'), (row) => number(row.count), 'number'],
  [t('Example'), ({ sample }) => sample && link(parcelRoute(sample), code(sample.number))],
  [t('Text'), ({ sample }) => excerpt(sample?.description)],
  [t('Last event'), (row) => time(row.last_seen_at)],
  [t('Action'), (row) => may('PUT carriers/*/codes/*') && buttonRow(mapButton(row)), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function unmappedPage(place) {
  const emptyText = t('All received codes are mapped.');
  return {
    title: t('Unmapped codes'),
    content: [await list(place, 'unmapped-codes', UNMAPPED_COLUMNS, { emptyText })],
  };
}
