import { call, caller, get, may, path } from '../api.js';
import { chart } from '../chart.js';
import { action, reasonField } from '../dialog.js';
import { h } from '../dom.js';
import { duration, excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, buttonRow, card, link, table, tabs, tiles } from '../widgets.js';
import { SOURCE_COLUMNS } from './collectors.js';
import { QUEUE_COLUMNS, allQueues } from './queues.js';
import { ALERT_COLUMNS } from './alerts.js';

/** @typedef {import('../api.js').Row} Row */

const ALERTS_SHOWN = 5;
const QUEUES_SHOWN = 5;
const LOOKS_AFTER_RESUME = 6;
const LOOK_PAUSE_MS = 500;

async function slowestQueues() {
  const waiting = (await allQueues()).filter((queue) => queue.oldest_due_at);
  return waiting.sort((a, b) => b.oldest_due_age - a.oldest_due_age).slice(0, QUEUES_SHOWN);
}

/** @param {Row} activity */
function charts({ items, step }) {
  const over = (/** @type {(item: Row) => number} */ figure) =>
    items.map((/** @type {Row} */ item) => ({ at: item.at, value: figure(item) }));
  const perMinute = (/** @type {number} */ value) => t('{0} / min', number(value));

  return [
    chart({
      title: t('Throughput'),
      tone: 'busy',
      points: over(({ finished }) => (60 * finished) / step),
      format: perMinute,
    }),
    chart({
      title: t('Failed attempts'),
      tone: 'bad',
      points: over(({ failed }) => (60 * failed) / step),
      format: perMinute,
    }),
    chart({
      title: t('Longest wait'),
      tone: 'warn',
      points: over((item) => item.oldest_due_age),
      format: duration,
    }),
  ];
}

/**
 * Only a send can show whether the cause is gone, so this watches the provider for a moment.
 * @param {Row} provider As it was before it was resumed.
 */
async function resumeOutcome({ name, error }) {
  for (let look = 0; look < LOOKS_AFTER_RESUME; look++) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_PAUSE_MS));
    const now = (await get('providers')).items.find((/** @type {Row} */ one) => one.name === name);

    if (now && now.state !== 'up') {
      return t(
        'The provider has stopped again. Fix this first, then resume it: {0}',
        sentence(now.error),
      );
    }
  }
  return t(
    'Resumed. It will stop again at the next send, unless this is fixed: {0}',
    sentence(error),
  );
}

/** @param {Row} provider */
function providerButtons(provider) {
  const change = (/** @type {string} */ verb, /** @type {string} */ label) =>
    action(label, {
      title: `${label}: ${provider.name}`,
      fields: [reasonField()],
      verb: label,
      act: async (answers) => {
        await call('POST', path`providers/${provider.name}/${verb}`, answers);
        return verb === 'resume' && provider.class && resumeOutcome(provider);
      },
    });

  return (
    may('POST providers/*/pause') &&
    (!provider.shared || caller().role === 'operator') &&
    buttonRow(
      provider.state !== 'up' && change('resume', t('Resume')),
      provider.state !== 'paused' && change('pause', t('Pause')),
    )
  );
}

/** @type {import('../widgets.js').Column[]} */
const PROVIDER_COLUMNS = [
  [t('Name'), (provider) => provider.name],
  [t('Type'), (provider) => provider.type],
  [t('Channel'), (provider) => provider.channels.map(word).join(', ')],
  [t('State'), (provider) => badge(provider.state)],
  [t('Since'), (provider) => time(provider.since)],
  [t('Error'), (provider) => excerpt(sentence(provider.error))],
  [t('Action'), providerButtons, 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function overviewPage(place) {
  const [activity, messages, providers, sources, alerts, queues] = await Promise.all([
    get('activity', { period: place.query.period ?? '1h' }),
    get('messages/counts'),
    get('providers'),
    get('sources'),
    get('alerts', { state: 'open', limit: ALERTS_SHOWN }),
    slowestQueues(),
  ]);
  const { jobs } = activity;
  const { queued, failed, held } = messages.counts;
  const periods = tabs(place, 'period', [
    ['5m', t('{0} min', 5)],
    [null, t('{0} h', 1)],
    ['24h', t('{0} h', 24)],
  ]);

  return {
    title: t('Overview'),
    buttons: [periods],
    isLive: true,
    content: [
      tiles([
        { label: t('Jobs waiting'), value: jobs.waiting, route: 'jobs?state=waiting' },
        { label: t('Jobs running'), value: jobs.running, route: 'jobs?state=running' },
        { label: t('Dead letters'), value: jobs.failed, route: 'dead-letters', isAlarming: true },
        { label: t('Messages queued'), value: queued, route: 'messages?state=queued' },
        {
          label: t('Messages failed'),
          value: failed,
          route: 'messages?state=failed',
          isAlarming: true,
        },
        { label: t('Messages held'), value: held, route: 'messages?state=held', isAlarming: true },
      ]),
      h('div', { class: 'columns' }, charts(activity)),
      queues.length > 0 && card(t('Queues that wait longest'), table(QUEUE_COLUMNS, queues)),
      card(
        t('Open alerts'),
        table(ALERT_COLUMNS, alerts.items, t('No alert is open.')),
        alerts.next && h('footer', {}, link('alerts?state=open', t('Show more'))),
      ),
      card(t('Providers'), table(PROVIDER_COLUMNS, providers.items)),
      sources.items.length > 0 && card(t('Sources'), table(SOURCE_COLUMNS, sources.items)),
    ],
  };
}
