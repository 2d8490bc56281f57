import { call, get, may, path } from '../api.js';
import { action, reasonField, retryFields } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { stepGraph } from '../step-graph.js';
import { lifeEntries, timeline } from '../timeline.js';
import {
  badge,
  buttonRow,
  card,
  code,
  link,
  list,
  notice,
  progress,
  stateTabs,
  table,
  tiles,
} from '../widgets.js';
import { JOB_COLUMNS, classField, retrySummary } from './jobs.js';
import { MESSAGE_COLUMNS } from './messages.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

const STATES = ['open', 'running', 'succeeded', 'failed', 'cancelled'];
const STANDINGS = ['pending', 'succeeded', 'failed', 'skipped'];

/** @param {Row} batch */
function batchProgress({ counts }) {
  return progress(
    STANDINGS.slice(1).map((name) => [name, counts[name]]),
    counts.total,
  );
}

/** @type {Column[]} */
const COLUMNS = [
  [t('Batch'), (batch) => link(path`batches/${batch.id}`, batch.name ?? code(batch.id))],
  [t('State'), (batch) => badge(batch.state)],
  [t('Progress'), batchProgress],
  [t('Items'), (batch) => number(batch.counts.total), 'number'],
  [word('failed'), (batch) => number(batch.counts.failed), 'number'],
  [t('Round'), (batch) => batch.round, 'number'],
  [t('Created'), (batch) => time(batch.created_at), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function batchesPage(place) {
  return {
    title: t('Batches'),
    isLive: true,
    content: [
      await list(place, 'batches', COLUMNS, {
        filters: stateTabs(place, STATES),
        emptyText: t(
          'A batch appears here once your code has posted one, or a campaign has started.',
        ),
      }),
    ],
  };
}

/**
 * @param {string} id
 * @param {Row} order
 */
async function retry(id, order) {
  const done = await call('POST', path`batches/${id}/retry`, order);
  return retrySummary(t('Retried: {0}.', number(done.count)), done);
}

/**
 * @param {Row} batch
 * @param {Row[]} causes
 */
function batchButtons({ id, counts, suppressed, finished_at: finishedAt }, causes) {
  const retryAll = {
    title: t('Retry the failures'),
    note: t(
      'Failed: {0}. Skipped: {1}. Items that succeeded will not run again.',
      number(counts.failed),
      number(counts.skipped - suppressed),
    ),
    fields: [classField([...new Set(causes.map((cause) => cause.class))]), ...retryFields(true)],
    verb: t('Retry'),
    act: async (/** @type {Row} */ answers) => {
      return retry(id, answers);
    },
  };
  const cancel = {
    title: t('Cancel this batch'),
    note: t('Items that have not started are skipped.'),
    fields: [reasonField()],
    verb: t('Cancel it'),
    act: (/** @type {Row} */ answers) => call('POST', path`batches/${id}/cancel`, answers),
  };

  return [
    may('POST batches/*/retry') &&
      counts.failed + counts.skipped > suppressed &&
      action(t('Retry the failures'), retryAll, true),
    may('POST batches/*/cancel') && finishedAt === null && action(t('Cancel'), cancel),
  ];
}

/**
 * @param {Row} batch
 * @param {Row} cause
 */
function retryCauseButton({ id }, { class: errorClass, error, count }) {
  return action(t('Retry'), {
    title: t('Retry the failures'),
    note: `${number(count)} × ${sentence(error)}`,
    fields: retryFields(true),
    verb: t('Retry'),
    act: async (answers) => {
      return retry(id, { ...answers, class: errorClass, error });
    },
  });
}

/**
 * @param {Row} batch
 * @param {Row[]} causes
 */
function causesCard(batch, causes) {
  const kind = (/** @type {Row} */ cause) => (cause.message ? 'messages' : 'jobs');
  /** @param {Row} cause */
  const button = (cause) =>
    may('POST batches/*/retry') && cause.error && buttonRow(retryCauseButton(batch, cause));
  /** @type {Column[]} */
  const columns = [
    [t('Class'), (cause) => word(cause.class), 'tight'],
    [
      t('Error'),
      (cause) =>
        link(path`${kind(cause)}/${cause.example}`, sentence(cause.error) || cause.example),
    ],
    [t('Items'), (cause) => number(cause.count), 'number'],
    [t('Action'), button, 'number'],
  ];
  return card(t('Failures by cause'), table(columns, causes, t('No item has failed.')));
}

/** @param {Row} item */
function isMessage(item) {
  return 'channel' in item;
}

/** @param {Row} item */
function itemLink(item) {
  return link(
    path`${isMessage(item) ? 'messages' : 'jobs'}/${item.id}`,
    item.step ?? code(item.id),
  );
}

/** @type {Column[]} */
const MIXED_COLUMNS = [
  [t('Item'), itemLink],
  [t('Queue'), (item) => item.queue ?? word(item.channel)],
  [t('State'), (item) => badge(item.blocked_by ? 'blocked' : item.state)],
  [t('Error'), (item) => excerpt(sentence(item.error))],
];

/** @param {Row[]} items */
function itemColumns(items) {
  if (items.some((item) => item.step) || new Set(items.map(isMessage)).size > 1) {
    return MIXED_COLUMNS;
  }
  return items.some(isMessage) ? MESSAGE_COLUMNS : JOB_COLUMNS;
}

/** @type {import('../sitemap.js').PageMaker} */
export async function batchPage(place) {
  const route = path`batches/${place.ids[0]}`;
  const [batch, causes] = await Promise.all([get(route), get(`${route}/failures`)]);
  const steps = batch.steps > 0 && (await get(`${route}/steps`));
  const items = await list(place, `${route}/items`, itemColumns, {
    title: t('Items'),
    filters: stateTabs(place, STANDINGS),
  });
  const counts = STANDINGS.map((name) => ({
    label: word(name),
    value: batch.counts[name],
    isAlarming: name === 'failed',
  }));
  const stuck = batch.held + batch.unknown;

  return {
    title: t('Batch {0}', batch.name ?? batch.id),
    badge: badge(batch.state),
    buttons: batchButtons(batch, causes.items),
    isLive: batch.finished_at === null,
    content: [
      stuck > 0 &&
        notice('warn', t('Held or unknown messages that need manual action: {0}', stuck)),
      batchProgress(batch),
      tiles([
        { label: t('Items'), value: batch.counts.total },
        ...counts,
        { label: t('Round'), value: batch.round },
      ]),
      steps && stepGraph(steps.items),
      h('div', { class: 'columns' }, causesCard(batch, causes.items), timeline(lifeEntries(batch))),
      items,
    ],
  };
}
