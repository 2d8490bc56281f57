// Alerts, each with a link to where it can be mended.
import { call, may, path } from '../api.js';
import { action } from '../dialog.js';
import { time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, link, list, tabs } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** Where the cause of each type of alert is dealt with. */
const REMEDIES = new Map([
  ['provider_down', ''],
  ['provider_paused', ''],
  ['provider_throttled', ''],
  ['provider_unreadable', 'messages?state=unknown'],
  ['endpoint_down', 'queues'],
  ['endpoint_throttled', 'queues'],
  ['receiver_down', 'messages?state=queued'],
  ['receiver_throttled', 'messages?state=queued'],
  ['phone_failures', 'messages?state=failed'],
  ['budget_low', 'usage'],
  ['budget_spent', 'usage'],
  ['codes_unused', 'verifications'],
  ['payouts_overdue', 'queues'],
  ['audit_findings', 'audits'],
  ['sink_failing', 'collectors'],
  ['source_failing', 'collectors'],
  ['rejects', 'collectors'],
  ['unmapped_code', 'unmapped-codes'],
  ['restored', 'messages?state=unknown'],
  ['group_held', 'dead-letters'],
  ['schedule_skipped', 'schedules'],
  ['silent_parcels', 'parcels?silent=true'],
]);

/** @param {Row} alert */
function remedyLink({ type, subject }) {
  let route = REMEDIES.get(type);

  if (type === 'campaign_paused') {
    route = subject;
  } else if (type === 'dead_letters' || type === 'backlog') {
    const isChannel = subject.startsWith('@');
    const state = type === 'dead_letters' ? 'failed' : 'queued';
    route = isChannel ? `messages?state=${state}` : path`queues/${subject}`;
  }
  return route === undefined ? word(type) : link(route, word(type));
}

/** @type {Column[]} */
export const ALERT_COLUMNS = [
  [t('Type'), remedyLink, 'tight'],
  [t('State'), (alert) => badge(alert.state === 'open' ? 'unresolved' : 'resolved')],
  [t('Detail'), (alert) => sentence(alert.detail)],
  [t('Since'), (alert) => time(alert.raised_at), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function alertsPage(place) {
  const filters = tabs(place, 'state', [
    [null, t('All')],
    ['open', word('unresolved')],
    ['resolved', word('resolved')],
  ]);
  const test = {
    title: t('Send a test alert'),
    note: t('It goes to each chat room and webhook that gets your alerts.'),
    verb: t('Send a test alert'),
    act: async () => {
      await call('POST', 'alerts/test', {});
    },
  };

  return {
    title: t('Alerts'),
    buttons: [may('POST alerts/test') && action(t('Send a test alert'), test)],
    isLive: true,
    content: [
      await list(place, 'alerts', ALERT_COLUMNS, {
        filters,
        emptyText: t('Nothing has gone wrong. Send a test alert to see that alerts reach you.'),
      }),
    ],
  };
}
