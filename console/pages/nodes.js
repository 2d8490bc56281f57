import { call, get } from '../api.js';
import { action } from '../dialog.js';
import { time } from '../format.js';
import { t } from '../language.js';
import { badge, card, notice, table } from '../widgets.js';

/** The API's words mean something else for jobs and parcels. */
const BADGES = new Map([
  ['running', 'up'],
  ['silent', 'unresponsive'],
]);

/** @type {import('../widgets.js').Column[]} */
const COLUMNS = [
  [t('Host'), (node) => node.host],
  [t('State'), (node) => badge(BADGES.get(node.state) ?? node.state)],
  [t('Version'), (node) => node.version],
  [t('Started'), (node) => time(node.started_at), 'number'],
  [t('Last seen'), (node) => time(node.seen_at), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function nodesPage() {
  const { items, upgrading } = await get('nodes');
  const finish = {
    title: t('Finish the upgrade'),
    note: t('An older version can then no longer start. This cannot be undone.'),
    verb: t('Finish the upgrade'),
    act: () => call('POST', 'nodes/finish-upgrade', {}),
  };

  return {
    title: t('Nodes'),
    buttons: [upgrading && action(t('Finish the upgrade'), finish, true)],
    isLive: true,
    content: [
      upgrading && notice('warn', t('An upgrade is under way. Finish it once every node is new.')),
      card(null, table(COLUMNS, items, '')),
    ],
  };
}
