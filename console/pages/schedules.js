import { call, get, may, path } from '../api.js';
import { timingWords } from '../cron-words.js';
import { action, reasonField } from '../dialog.js';
import { h } from '../dom.js';
import { number, time } from '../format.js';
import { t } from '../language.js';
import { badge, card, code, facts, link, list, notice, table } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** @param {Row} schedule */
function lastRun({ last_run: job }) {
  return job && link(path`jobs/${job.id}`, badge(job.state), ' ', time(job.scheduled_for));
}

/** @type {Column[]} */
const COLUMNS = [
  [t('Schedule'), (schedule) => link(path`schedules/${schedule.name}`, schedule.name)],
  [t('State'), (schedule) => badge(schedule.state)],
  [t('Timing'), timingWords],
  [t('Last run'), lastRun],
  [t('Next run'), (schedule) => time(schedule.next_runs[0]), 'number'],
];

/** @type {Column[]} */
const HISTORY_COLUMNS = [
  [t('Scheduled for'), (run) => [time(run.scheduled_for), run.until && [' – ', time(run.until)]]],
  [t('State'), (run) => badge(run.outcome)],
  [t('Job'), (run) => run.job && link(path`jobs/${run.job}`, code(run.job))],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function schedulesPage(place) {
  const emptyText = t('A schedule appears here once your code has saved it.');
  return {
    title: t('Schedules'),
    isLive: true,
    content: [await list(place, 'schedules', COLUMNS, { emptyText })],
  };
}

/**
 * @param {string} name
 * @param {string} label
 * @param {(answers: Row) => Promise<any>} act
 */
function changeButton(name, label, act) {
  return action(label, { title: `${label}: ${name}`, fields: [reasonField()], verb: label, act });
}

/** @param {Row} schedule */
function scheduleButtons({ name, state }) {
  const route = path`schedules/${name}`;
  const [verb, label] = state === 'paused' ? ['resume', t('Resume')] : ['pause', t('Pause')];

  return [
    may('POST schedules/*/run') &&
      changeButton(name, t('Run now'), (answers) => call('POST', `${route}/run`, answers)),
    may('POST schedules/*/pause') &&
      changeButton(name, label, (answers) => call('POST', `${route}/${verb}`, answers)),
    may('DELETE schedules/*') &&
      changeButton(name, t('Delete'), async (answers) => {
        await call('DELETE', route, answers);
        location.hash = '#/schedules';
      }),
  ];
}

/** @param {Row} schedule */
function ruleFacts({ overlap, missed }) {
  /** @type {Record<string, string>} */
  const afterDowntime = { once: t('Run once'), all: t('Make every missed run'), skip: t('Skip') };

  /** @type {[string, string][]} */
  const rules = [
    [t('If the last run has not ended'), overlap === 'skip' ? t('Skip') : t('Run anyway')],
    [t('After downtime'), afterDowntime[missed]],
  ];
  return rules;
}

/** @type {import('../sitemap.js').PageMaker} */
export async function schedulePage({ ids: [name] }) {
  const schedule = await get(path`schedules/${name}`);
  const skips = schedule.skipped_in_a_row;
  const next = schedule.next_runs.map((/** @type {string} */ at) => ({ at }));

  return {
    title: t('Schedule {0}', schedule.name),
    badge: badge(schedule.state),
    buttons: scheduleButtons(schedule),
    isLive: true,
    content: [
      skips > 0 && notice('warn', t('Runs skipped in a row: {0}', number(skips))),
      facts([
        [t('Timing'), timingWords(schedule)],
        [t('Cron expression'), schedule.cron && code(schedule.cron)],
        [t('Queue'), link(path`queues/${schedule.queue}`, schedule.queue)],
        [t('Last run'), lastRun(schedule)],
        ...ruleFacts(schedule),
      ]),
      h(
        'div',
        { class: 'columns' },
        card(t('Next runs'), table([[t('Scheduled for'), (run) => time(run.at)]], next)),
        card(t('Latest runs'), table(HISTORY_COLUMNS, [...schedule.history].reverse())),
      ),
    ],
  };
}
