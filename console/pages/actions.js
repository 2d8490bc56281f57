// The log of who did what.
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { list } from '../widgets.js';
import { subjectLink } from './audits.js';

/** @typedef {import('../widgets.js').Column} Column */

/** @type {Column[]} */
const ACTION_COLUMNS = [
  [t('When'), (row) => time(row.at)],
  [t('By'), (row) => row.by],
  [t('Action'), (row) => word(row.action)],
  [t('About'), (row) => subjectLink(row.subject)],
  [t('Items'), (row) => number(row.count), 'number'],
  [t('Reason'), (row) => excerpt(sentence(row.reason), 200)],
  [t('Before'), (row) => excerpt(row.old, 500)],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function actionsPage(place) {
  return {
    title: t('Action log'),
    content: [
      await list(place, 'actions', ACTION_COLUMNS, {
        emptyText: t('When someone retries, cancels or edits anything, it is recorded here.'),
      }),
    ],
  };
}
