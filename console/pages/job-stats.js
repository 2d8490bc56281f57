// What a queue's jobs have done lately, and why they have failed, by their names.
import { get, may, path, withQuery } from '../api.js';
import { chart } from '../chart.js';
import { h } from '../dom.js';
import { duration, excerpt, number } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { buttonRow, card, link, table } from '../widgets.js';
import { retryAllButton } from './jobs.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

const MOST_CAUSES = 20;

/** @param {number} value */
function millisecondsText(value) {
  return value < 10_000 ? `${number(value)} ms` : duration(value / 1000);
}

/** @param {Row} percentiles */
function percentilesText({ p50, p95 }) {
  return p50 !== null && `${millisecondsText(p50)} / ${millisecondsText(p95)}`;
}

/** @param {Row} stats */
export function statsCharts({ series, step }) {
  const over = (/** @type {(point: Row) => number} */ figure) =>
    series.map((/** @type {Row} */ point) => ({ at: point.at, value: figure(point) }));
  const charts = [
    chart({
      title: t('Throughput'),
      tone: 'busy',
      points: over(({ succeeded, failed }) => (60 * (succeeded + failed)) / step),
      format: (value) => t('{0} / min', number(value)),
    }),
    chart({
      title: t('Mean run time'),
      tone: 'busy',
      points: over((point) => point.run_ms),
      format: millisecondsText,
    }),
    chart({
      title: t('Mean wait'),
      tone: 'warn',
      points: over((point) => point.wait_ms),
      format: millisecondsText,
    }),
  ];
  return h('div', { class: 'columns' }, charts);
}

/**
 * @param {string} queue
 * @param {string | null} name
 * @param {import('../api.js').Query} [query]
 */
function nameLink(queue, name, query = {}) {
  const isKnown = name !== null && !name.includes('****');
  return isKnown ? link(withQuery(path`queues/${queue}`, { ...query, name }), name) : name;
}

/**
 * @param {import('../widgets.js').Place} place
 * @param {Row} stats
 */
export function namesCard({ ids: [queue], query: { period } }, { items }) {
  /** @type {Column[]} */
  const columns = [
    [t('Job name'), (row) => nameLink(queue, row.name, { period })],
    [word('succeeded'), (row) => number(row.succeeded), 'number'],
    [word('failed'), (row) => number(row.failed), 'number'],
    [t('Run time, median / p95'), (row) => percentilesText(row.run_ms), 'number'],
    [t('Wait, median / p95'), (row) => percentilesText(row.wait_ms), 'number'],
  ];
  const hasNames = items.some((/** @type {Row} */ row) => row.name !== null);

  return hasNames && card(t('Ended jobs by name'), table(columns, items));
}

/** @param {Row} cause */
function retryCauseButton({ queue, name, class: errorClass, error }) {
  const filter = { name, class: errorClass, error };
  const button = retryAllButton(path`queues/${queue}/retry`, filter, { label: t('Retry these') });

  return may('POST queues/*/retry') && buttonRow(button);
}

/** @type {Column[]} */
const CAUSE_COLUMNS = [
  [t('Queue'), (row) => link(path`queues/${row.queue}`, row.queue), 'tight'],
  [t('Job name'), (row) => nameLink(row.queue, row.name, { state: 'failed' })],
  [
    t('Error'),
    (row) => link(path`jobs/${row.example}`, excerpt(sentence(row.error)) ?? word(row.class)),
  ],
  [t('Jobs'), (row) => number(row.count), 'number'],
  [t('Action'), retryCauseButton, 'number'],
];

/**
 * @param {Row[]} queues
 * @param {string} [name] Only the jobs with this one.
 */
export async function causesCard(queues, name) {
  const lists = await Promise.all(
    queues
      .filter(({ counts }) => counts.failed > 0)
      .map(async (queue) => {
        const { items } = await get(path`queues/${queue.name}/failures`);
        return items.map((/** @type {Row} */ cause) => ({ ...cause, queue: queue.name }));
      }),
  );
  const causes = lists.flat().filter((cause) => name === undefined || cause.name === name);
  const commonest = causes.sort((a, b) => b.count - a.count).slice(0, MOST_CAUSES);

  return causes.length > 0 && card(t('Failures by cause'), table(CAUSE_COLUMNS, commonest));
}
