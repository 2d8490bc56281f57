// How many login codes were approved, and how long they took to arrive.
import { get } from '../api.js';
import { duration, number } from '../format.js';
import { t, word } from '../language.js';
import { card, table, tabs, tiles } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** @param {Row} figures */
function approvedShare({ approved, sent }) {
  return sent === 0 ? '–' : `${number(Math.min(100, (100 * approved) / sent))}%`;
}

/** @param {Row} figures */
function deliveryTime({ mean_delivery_ms: ms }) {
  return ms === null ? t('No receipts') : duration(ms / 1000);
}

/** @type {Column[]} */
const FIGURE_COLUMNS = [
  [t('Codes sent'), (row) => number(row.sent), 'number'],
  [t('Approved'), (row) => number(row.approved), 'number'],
  [t('Share approved'), approvedShare, 'number'],
  [t('Mean time to delivery'), deliveryTime, 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function verificationsPage(place) {
  const [providers, countries] = await Promise.all(
    ['provider', 'country'].map(async (by) => {
      const stats = await get('verifications/stats', { by, since: place.query.since });
      return /** @type {Row[]} */ (stats.items);
    }),
  );
  const sum = (/** @type {string} */ figure) =>
    providers.reduce((total, row) => total + row[figure], 0);
  const total = { sent: sum('sent'), approved: sum('approved') };

  /** @type {Column} */
  const provider = [t('Provider'), (row) => row.provider];
  /** @type {Column} */
  const country = [t('Country'), (row) => row.country ?? word('email')];

  return {
    title: t('Login codes'),
    buttons: [
      tabs(place, 'since', [
        ['1d', t('{0} h', 24)],
        [null, t('{0} d', 7)],
        ['90d', t('{0} d', 90)],
      ]),
    ],
    content: [
      tiles([
        { label: t('Codes sent'), value: total.sent },
        { label: t('Approved'), value: total.approved },
        { label: t('Share approved'), value: approvedShare(total) },
      ]),
      card(t('By provider'), table([provider, ...FIGURE_COLUMNS], providers)),
      card(t('By country'), table([country, ...FIGURE_COLUMNS], countries)),
    ],
  };
}
