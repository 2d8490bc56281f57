// Every page, and the menu.
import { caller, may } from './api.js';
import { t } from './language.js';
import { accountsPage } from './pages/accounts.js';
import { actionsPage } from './pages/actions.js';
import { alertsPage } from './pages/alerts.js';
import { auditPage, auditsPage } from './pages/audits.js';
import { batchPage, batchesPage } from './pages/batches.js';
import { campaignPage, campaignsPage } from './pages/campaigns.js';
import { collectorsPage, rejectsPage } from './pages/collectors.js';
import { jobPage, jobsPage } from './pages/jobs.js';
import { messagePage, messagesPage } from './pages/messages.js';
import { nodesPage } from './pages/nodes.js';
import { overviewPage } from './pages/overview.js';
import { blocksPage, packetPage, packetsPage } from './pages/packets.js';
import { codesPage, parcelPage, parcelsPage, unmappedPage } from './pages/parcels.js';
import { deadLettersPage, queuePage, queuesPage } from './pages/queues.js';
import { repliesPage } from './pages/replies.js';
import { schedulePage, schedulesPage } from './pages/schedules.js';
import { searchPage } from './pages/search.js';
import { suppressionsPage } from './pages/suppressions.js';
import { templatesPage } from './pages/templates.js';
import { usagePage } from './pages/usage.js';
import { verificationsPage } from './pages/verifications.js';
import { workersPage } from './pages/workers.js';

/** @typedef {import('./widgets.js').Place} Place */
/** @typedef {(place: Place) => Promise<import('./widgets.js').Page>} PageMaker */

/**
 * By route, where * is an id. The second is its entry in the menu, if that is not its first part.
 * @type {Record<string, [PageMaker, string?]>}
 */
const PAGES = {
  '': [overviewPage],
  search: [searchPage],
  queues: [queuesPage],
  'queues/*': [queuePage],
  jobs: [jobsPage, 'queues'],
  'jobs/*': [jobPage, 'queues'],
  'dead-letters': [deadLettersPage],
  batches: [batchesPage],
  'batches/*': [batchPage],
  schedules: [schedulesPage],
  'schedules/*': [schedulePage],
  workers: [workersPage],
  messages: [messagesPage],
  'messages/*': [messagePage],
  campaigns: [campaignsPage],
  'campaigns/*': [campaignPage],
  accounts: [accountsPage],
  templates: [templatesPage],
  suppressions: [suppressionsPage],
  replies: [repliesPage],
  verifications: [verificationsPage],
  usage: [usagePage],
  parcels: [parcelsPage],
  'parcels/*/*': [parcelPage],
  'unmapped-codes': [unmappedPage],
  'carriers/*': [codesPage, 'unmapped-codes'],
  collectors: [collectorsPage],
  'collectors/*': [rejectsPage],
  'sources/*': [rejectsPage, 'collectors'],
  packets: [packetsPage],
  'packets/*': [packetPage],
  blocks: [blocksPage, 'packets'],
  audits: [auditsPage],
  'audits/*': [auditPage],
  alerts: [alertsPage],
  actions: [actionsPage],
  nodes: [nodesPage],
};

/**
 * @param {string} route
 * @param {string} label
 * @param {string} icon A path in a square of 24.
 */
function entry(route, label, icon) {
  return { route, label, icon };
}

const CIRCLE = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18';

const MENU = [
  {
    isTechnical: true,
    entries: [
      entry('', t('Overview'), 'M3 12h4l3-7 4 14 3-7h4'),
      entry('alerts', t('Alerts'), 'M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 21h4'),
    ],
  },
  {
    title: t('Customer service'),
    entries: [
      entry('messages', t('Messages'), 'M4 5h16v11H10l-4 4v-4H4z'),
      entry('replies', t('Replies'), 'M10 6l-6 5 6 5M4 11h10a6 6 0 0 1 6 6v1'),
      entry('verifications', t('Login codes'), 'M6 11h12v9H6zM9 11V7a3 3 0 0 1 6 0v4'),
      entry('parcels', t('Parcels'), 'M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10'),
      entry('packets', t('Red packets'), 'M6 3h12v18H6zM6 7l6 4 6-4M12 15h.01'),
      entry('suppressions', t('Suppressions'), `${CIRCLE}M6 6l12 12`),
    ],
  },
  {
    title: t('Marketing'),
    entries: [
      entry('campaigns', t('Campaigns'), 'M4 10v4h4l9 5V5l-9 5zM20 10v4'),
      entry('templates', t('Templates'), 'M6 3h8l4 4v14H6zM9 12h6M9 16h6'),
      entry('usage', t('Usage'), 'M5 20v-8M12 20V5M19 20V9'),
    ],
  },
  {
    title: t('Engineering'),
    isTechnical: true,
    entries: [
      entry('queues', t('Queues'), 'M4 6h16M4 12h16M4 18h10'),
      entry('dead-letters', t('Dead letters'), `${CIRCLE}M9 9l6 6M15 9l-6 6`),
      entry('batches', t('Batches'), 'M12 4l9 4-9 4-9-4zM3 12l9 4 9-4M3 16l9 4 9-4'),
      entry('schedules', t('Schedules'), 'M4 6h16v14H4zM4 10h16M8 3v4M16 3v4'),
      entry('workers', t('Workers'), 'M4 5h16v6H4zM4 13h16v6H4zM8 8h.01M8 16h.01'),
      entry('collectors', t('Collectors'), 'M4 5h16l-6 8v7l-4-2v-5z'),
      entry('unmapped-codes', t('Unmapped codes'), 'M4 4h8l8 8-8 8-8-8zM8.5 8.5h.01'),
    ],
  },
  {
    title: t('Administration'),
    isTechnical: true,
    entries: [
      entry('accounts', t('Accounts'), 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 20a8 5 0 0 1 16 0'),
      entry('audits', t('Audits'), `${CIRCLE}M8 12l3 3 5-6`),
      entry('actions', t('Action log'), `${CIRCLE}M12 7v5l3 2`),
      entry('nodes', t('Nodes'), 'M9 3h6v6H9zM3 15h6v6H3zM15 15h6v6h-6zM12 9v3M6 15v-3h12v3'),
    ],
  },
];

/** An entry is offered to whoever may read the API's list of the same name, except for these. */
const LISTS = new Map([
  ['', 'activity'],
  ['dead-letters', 'jobs'],
  ['verifications', 'verifications/stats'],
]);

/** The pages that the caller can use. Support may read the technical ones, but can do nothing there. */
export function menuGroups() {
  const groups = MENU.filter(({ isTechnical }) => !isTechnical || caller().role !== 'support');
  const offered = groups.map(({ title, entries }) => ({
    title,
    entries: entries.filter(({ route }) => may(`GET ${LISTS.get(route) ?? route}`)),
  }));
  return offered.filter(({ entries }) => entries.length > 0);
}

/** Marketing starts at its campaigns, and everyone else at the top of their menu. */
function homeRoute() {
  return caller().role === 'marketing' ? 'campaigns' : menuGroups()[0].entries[0].route;
}

/**
 * @param {string} hash Such as #/jobs?state=failed.
 * @returns {{place: Place, make: PageMaker | undefined, section: string}}
 */
export function locate(hash) {
  const [asked, query = ''] = hash.replace(/^#\/?/, '').split('?');
  const route = asked || homeRoute();
  const [first, ...ids] = route.split('/');
  const key = [first, ...ids.map(() => '*')].join('/');
  const [make, section = first] = Object.hasOwn(PAGES, key) ? PAGES[key] : [];
  const place = {
    route,
    query: Object.fromEntries(new URLSearchParams(query)),
    ids: ids.map(decodeURIComponent),
  };
  return { place, make, section };
}
