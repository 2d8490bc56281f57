// Collectors, the sources that feed them and others, and the rejects of both.
import { call, get, may, path } from '../api.js';
import { action, reasonField } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, buttonRow, card, link, list, table } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/**
 * @param {string} name
 * @returns {Column}
 */
function countColumn(name) {
  return [word(name), (row) => number(row.counts[name]), 'number'];
}

/** @param {Row} collector */
function flushButton({ name, counts }) {
  const question = {
    title: `${t('Write now')}: ${name}`,
    verb: t('Write now'),
    act: async () => {
      const { error } = await call('POST', path`collectors/${name}/flush`);
      return error
        ? t('The sink is failing. bida keeps the records and will try again: {0}', sentence(error))
        : t('The records are on their way to the sink.');
    },
  };
  return (
    may('POST collectors/*/flush') &&
    counts.buffered > 0 &&
    buttonRow(action(t('Write now'), question))
  );
}

/** @param {Row} collector */
function collectorBadge({ error, counts }) {
  if (error) {
    return badge('failing');
  }
  return badge(counts.rejected > 0 ? 'has_rejects' : 'healthy');
}

/** @type {Column[]} */
const COLLECTOR_COLUMNS = [
  [t('Name'), ({ name }) => link(path`collectors/${name}`, name)],
  [t('State'), collectorBadge],
  ...['buffered', 'written', 'filtered', 'rejected'].map(countColumn),
  [t('Error'), ({ error }) => excerpt(sentence(error), 160)],
  [t('Last written'), (collector) => time(collector.flushed_at)],
  [t('Action'), flushButton, 'number'],
];

/**
 * The rejects of a source that feeds a collector are that collector's.
 * @param {Row} source
 */
function rejectsRoute({ name, into }) {
  return into?.startsWith('collectors/') ? into : path`sources/${name}`;
}

/** @type {Column[]} */
export const SOURCE_COLUMNS = [
  [t('Name'), (source) => link(rejectsRoute(source), source.name)],
  [t('Type'), (source) => source.type],
  [t('Target'), (source) => source.into],
  [t('State'), (source) => badge(source.state)],
  [t('Error'), (source) => excerpt(sentence(source.error), 160)],
  ...['received', 'rejected'].map(countColumn),
];

/** @type {import('../sitemap.js').PageMaker} */
export async function collectorsPage() {
  const [collectors, sources] = await Promise.all([get('collectors'), get('sources')]);
  const none = t('None are configured. Add one in the settings.');

  return {
    title: t('Collectors'),
    isLive: true,
    content: [
      card(null, table(COLLECTOR_COLUMNS, collectors.items, none)),
      card(t('Sources'), table(SOURCE_COLUMNS, sources.items, none)),
    ],
  };
}

/**
 * @param {string} route Of the rejects.
 * @param {Row} outcome
 */
function retryOutcome(route, { count, refused, left }) {
  if (count === 0 && left > 0) {
    return t(
      'Nothing was retried. If the collector is full, try again after its records are written.',
    );
  }
  if (route.startsWith('collectors/')) {
    return t(
      'Back in the buffer: {0}. Any that the sink refuses again will return here.',
      number(count),
    );
  }
  return t(
    'Accepted: {0}. Refused again, and still here with their errors: {1}.',
    number(count - refused),
    number(refused),
  );
}

/**
 * @param {string} route Of the rejects.
 * @param {[retry: string, dismiss: string]} labels
 * @param {string[]} [ids] All, if there are none.
 */
function rejectButtons(route, labels, ids) {
  return ['retry', 'dismiss'].map((verb, index) =>
    action(labels[index], {
      title: labels[index],
      note: verb === 'dismiss' ? t('Dismissed records are deleted permanently.') : undefined,
      fields: [reasonField()],
      verb: labels[index],
      act: async (answers) => {
        const outcome = await call('POST', `${route}/${verb}`, { ...answers, ids });
        return verb === 'retry'
          ? retryOutcome(route, outcome)
          : t('Dismissed: {0}. Still here: {1}.', number(outcome.count), number(outcome.left));
      },
    }),
  );
}

/** @param {string} text */
function expandable(text) {
  const start = excerpt(text, 300);
  return start === text ? text : h('details', {}, h('summary', {}, start), h('pre', {}, text));
}

/** @type {import('../sitemap.js').PageMaker} */
export async function rejectsPage(place) {
  const route = `${place.route}/rejects`;
  const buttonsOf = (/** @type {Row} */ { id }) =>
    may('POST collectors/*/rejects/retry') &&
    buttonRow(...rejectButtons(route, [t('Retry'), t('Dismiss')], [id]));

  /** @type {Column[]} */
  const columns = [
    [t('When'), (reject) => time(reject.rejected_at)],
    [t('Error'), (reject) => expandable(sentence(reject.error))],
    [t('Record'), ({ data, source }) => data !== null && expandable(source)],
    [t('Action'), buttonsOf, 'number'],
  ];

  return {
    title: t('Rejects of {0}', place.ids[0]),
    buttons: may('POST collectors/*/rejects/retry')
      ? rejectButtons(route, [t('Retry all'), t('Dismiss all')])
      : [],
    content: [await list(place, route, columns, { emptyText: t('Nothing has been rejected.') })],
  };
}
