import { call, get, may, path } from '../api.js';
import { action, reasonField } from '../dialog.js';
import { duration, number } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, link, list, notice, stateTabs, tabs, tiles } from '../widgets.js';
import { causesCard, namesCard, statsCharts } from './job-stats.js';
import { JOB_COLUMNS, JOB_STATES, filterNotice, retryAllButton } from './jobs.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

const QUEUES_A_PAGE = 1000;
const QUEUES_WITH_CAUSES = 10;

export async function allQueues() {
  /** @type {Row[]} */
  const queues = [];
  let cursor = null;

  do {
    const page = await get('queues', { limit: QUEUES_A_PAGE, cursor });
    queues.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return queues;
}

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
    notice(
      'warn',
      t('Jobs are waiting for the endpoint, which is failing: {0}', sentence(endpoint.error)),
    )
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

/** @type {import('../sitemap.js').PageMaker} */
export async function deadLettersPage(place) {
  const more = { query: { state: 'failed' }, emptyText: t('There are no dead letters.') };
  const queues = (await allQueues()).sort((a, b) => b.counts.failed - a.counts.failed);

  return {
    title: t('Dead letters'),
    isLive: true,
    content: await Promise.all([
      causesCard(queues.slice(0, QUEUES_WITH_CAUSES)),
      list(place, 'jobs', JOB_COLUMNS, more),
    ]),
  };
}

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

/**
 * @param {Row} queue
 * @param {string} [name] Of the jobs that the page shows.
 */
function queueButtons(queue, name) {
  const { waiting, running, failed } = queue.counts;

  return [
    pauseButton(queue),
    failed > 0 && retryAllButton(path`queues/${queue.name}/retry`, { name }, { note: name }),
    waiting + running + failed === 0 && !queue.pushed && deleteButton(queue),
  ];
}

/** @type {import('../sitemap.js').PageMaker} */
export async function queuePage(place) {
  const [name] = place.ids;
  const { name: jobName, period } = place.query;
  const filters = stateTabs(place, JOB_STATES);
  const query = { queue: name, period: null };
  const [queue, stats, jobs] = await Promise.all([
    get(path`queues/${name}`),
    get(path`queues/${name}/stats`, { since: period ?? '5m', name: jobName }),
    list(place, 'jobs', JOB_COLUMNS, { title: t('Jobs'), filters, query }),
  ]);
  const periods = tabs(place, 'period', [
    [null, t('{0} min', 5)],
    ['1h', t('{0} h', 1)],
    ['24h', t('{0} h', 24)],
  ]);
  const counts = JOB_STATES.map((state) => ({
    label: word(state),
    value: queue.counts[state],
    isAlarming: state === 'failed',
  }));

  return {
    title: t('Queue {0}', name),
    badge: queueBadge(queue),
    buttons: [periods, ...(may('POST queues/*/pause') ? queueButtons(queue, jobName) : [])],
    isLive: period === undefined, // a longer period reads too many jobs to do so every few seconds
    content: [
      outageNotice(queue),
      tiles([...counts, { label: t('Longest wait'), value: duration(queue.oldest_due_age) }]),
      filterNotice(place),
      statsCharts(stats),
      namesCard(place, stats),
      await causesCard([queue], jobName),
      jobs,
    ],
  };
}
