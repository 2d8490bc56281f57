import { get, path } from '../api.js';
import { time } from '../format.js';
import { t } from '../language.js';
import { card, code, link, table } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */

const MOST_JOBS_SHOWN = 10;

/** @param {Row} worker */
function runningLinks({ running }) {
  const links = running
    .slice(0, MOST_JOBS_SHOWN)
    .map((/** @type {Row} */ job) => [link(path`jobs/${job.id}`, job.name ?? code(job.id)), ' ']);
  return [links, running.length > MOST_JOBS_SHOWN && '…'];
}

/** @param {Row} worker */
function queueLinks({ queues }) {
  return queues.map((/** @type {string} */ name) => [link(path`queues/${name}`, name), ' ']);
}

/** @type {import('../widgets.js').Column[]} */
const COLUMNS = [
  [t('Host'), (worker) => worker.host],
  [t('Worker'), (worker) => worker.worker],
  [t('Queues'), queueLinks],
  [t('Jobs'), runningLinks],
  [t('Last seen'), (worker) => time(worker.seen_at), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function workersPage() {
  const { items } = await get('workers');
  const emptyText = t('No worker has asked for work lately.');

  return {
    title: t('Workers'),
    isLive: true,
    content: [card(null, table(COLUMNS, items, emptyText))],
  };
}
