// What customers have written back.
import { path, seesAll, withQuery } from '../api.js';
import { excerpt, time } from '../format.js';
import { t } from '../language.js';
import { badge, link, list } from '../widgets.js';

/** @type {import('../widgets.js').Column[]} */
const REPLY_COLUMNS = [
  [
    t('From'),
    ({ from }) => (seesAll() ? link(withQuery('search', { q: from }), from) : from),
    'tight',
  ],
  [t('Text'), (reply) => [excerpt(reply.text, 500), ' ', reply.opt_out && badge('opt_out')]],
  [t('Provider'), (reply) => reply.provider],
  [t('In answer to'), ({ message }) => message && link(path`messages/${message}`, message)],
  [t('Time'), (reply) => time(reply.at)],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function repliesPage(place) {
  const emptyText = t("No customer has replied. Replies arrive at each provider's hook.");

  return {
    title: t('Replies'),
    content: [await list(place, 'replies', REPLY_COLUMNS, { emptyText })],
  };
}
