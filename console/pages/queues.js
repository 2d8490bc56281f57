import { call, get, may, path } from '../api.js';
import { action, reasonField } from '../dialog.js';
import { duration, number } from '../format.js';
import { t, word } from '../language.js';
import { badge, card, link, list, notice, stateTabs, table, tiles } from '../widgets.js';
import { JOB_COLUMNS, JOB_STATES, retryAllButton } from './jobs.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** @param {Row} queue */
function queueBadge({ paused, endpoint }) {
  if (paused) {
    return badge('paused');
  }
  return badge(endpoint === null || endpoint.state === 'up' ? 'active' : endpoint.state);
}

/** @param {Row} queue */
function outageNotice({ endpoint }) {
  return (
    endpoint?.error &&
    notice('warn', t('Jobs are waiting for the endpoint, which is failing: {0}', endpoint.error))
  );
}

/**
 * @param {string} state
 * @returns {Column}
 */
function countColumn(state) {
  return [word(state), (queue) => number(queue.counts[state]), 'number'];
}

/** @type {Column[]} */
export const QUEUE_COLUMNS = [
  [t('Queue'), (queue) => link(path`queues/${queue.name}`, queue.name)],
  [t('State'), queueBadge],
  ...['waiting', 'running', 'succeeded', 'failed'].map(countColumn),
  [t('Longest wait'), (queue) => queue.oldest_due_at && duration(queue.oldest_due_age), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function queuesPage(place) {
  const emptyText = t('A queue appears here once it has had a job.');
  return {
    title: t('Queues'),
    isLive: true,
    content: [await list(place, 'queues', QUEUE_COLUMNS, { emptyText })],
  };
}

/** @param {Row} percentiles */
function milliseconds({ p50, p95 }) {
  return p50 !== null && `${number(p50)} / ${number(p95)} ms`;
}

/** @type {Column[]} */
const STATS_COLUMNS = [
  [t('Job name'), (row) => row.name],
  [word('succeeded'), (row) => number(row.succeeded), 'number'],
  [word('failed'), (row) => number(row.failed), 'number'],
  [t('Run time, median / p95'), (row) => milliseconds(row.run_ms), 'number'],
  [t('Wait, median / p95'), (row) => milliseconds(row.wait_ms), 'number'],
];

/** @param {Row} queue */
function pauseButton({ name, paused }) {
  const label = paused ? t('Resume') : t('Pause');
  return action(label, {
    title: `${label}: ${name}`,
    fields: [reasonField()],
    verb: label,
    act: (answers) => call('POST', path`queues/${name}/${paused ? 'resume' : 'pause'}`, answers),
  });
}

/** @param {Row} queue */
function deleteButton({ name }) {
  return action(t('Delete'), {
    title: `${t('Delete')}: ${name}`,
    fields: [reasonField()],
    verb: t('Delete'),
    act: async (answers) => {
      await call('DELETE', path`queues/${name}`, answers);
      location.hash = '#/queues';
    },
  });
}

/** @param {Row} queue */
function queueButtons(queue) {
  const { waiting, running, failed } = queue.counts;

  return [
    pauseButton(queue),
    failed > 0 && retryAllButton(path`queues/${queue.name}/retry`),
    waiting + running + failed === 0 && !queue.pushed && deleteButton(queue),
  ];
}

/** @type {import('../sitemap.js').PageMaker} */
export async function queuePage(place) {
  const [name] = place.ids;
  const filters = stateTabs(place, JOB_STATES);
  const [queue, stats, jobs] = await Promise.all([
    get(path`queues/${name}`),
    get(path`queues/${name}/stats`, { since: '5m' }),
    list(place, 'jobs', JOB_COLUMNS, { title: t('Jobs'), filters, query: { queue: name } }),
  ]);
  const counts = JOB_STATES.map((state) => ({
    label: word(state),
    value: queue.counts[state],
    isAlarming: state === 'failed',
  }));

  return {
    title: t('Queue {0}', name),
    badge: queueBadge(queue),
    buttons: may('admin') ? queueButtons(queue) : [],
    isLive: true,
    content: [
      outageNotice(queue),
      tiles([...counts, { label: t('Longest wait'), value: duration(queue.oldest_due_age) }]),
      stats.items.some((/** @type {Row} */ row) => row.name !== null) &&
        card(t('The last five minutes'), table(STATS_COLUMNS, stats.items)),
      jobs,
    ],
  };
}
