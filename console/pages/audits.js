// Audits, and what they found.
import { call, get, may, path } from '../api.js';
import { action } from '../dialog.js';
import { money, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, card, code, link, list, notice, table, tiles } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** @param {string} subject Such as jobs/17. It is a link if it has a page. */
export function subjectLink(subject) {
  const [, kind, name] =
    /^(jobs|messages|queues|batches|packets|campaigns)\/([^@*][^*]*)$/.exec(subject) ?? [];
  return kind ? link(path`${kind}/${name}`, subject) : subject;
}

/** @param {Row} audit */
function auditBadge({ ok, state }) {
  if (ok === null) {
    return badge(state);
  }
  return badge(ok ? 'ok' : 'has_findings');
}

/** @type {Column[]} */
const AUDIT_COLUMNS = [
  [t('Audit'), ({ id }) => link(path`audits/${id}`, code(id))],
  [t('State'), auditBadge],
  [t('Findings'), (audit) => number(audit.finding_count), 'number'],
  [t('Claims'), (audit) => number(audit.checked.claims), 'number'],
  [t('By'), (audit) => audit.by ?? t('Scheduled')],
  [t('When'), (audit) => time(audit.created_at)],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function auditsPage(place) {
  const question = {
    title: t('Run an audit'),
    note: t('An audit checks all amounts and counts. It changes nothing.'),
    verb: t('Run an audit'),
    act: async () => {
      location.hash = path`#/audits/${(await call('POST', 'audits', { wait: 2 })).id}`;
    },
  };

  return {
    title: t('Audits'),
    buttons: [may('POST audits') && action(t('Run an audit'), question, true)],
    content: [
      await list(place, 'audits', AUDIT_COLUMNS, {
        emptyText: t('Run an audit to check that all amounts and counts add up.'),
      }),
    ],
  };
}

/** @param {Row} finding */
function findingDetail({ detail, parts = [detail] }) {
  const shown = (/** @type {string | number} */ part) =>
    typeof part === 'number' ? money(part) : part;
  return sentence(parts.map(shown).join(''));
}

/** @type {Column[]} */
const FINDING_COLUMNS = [
  [t('Type'), (finding) => word(finding.type), 'tight'],
  [t('About'), (finding) => subjectLink(finding.subject)],
  [t('Detail'), findingDetail],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function auditPage({ ids: [id] }) {
  const audit = await get(path`audits/${id}`);
  const { checked } = audit;

  return {
    title: t('Audit {0}', audit.id),
    badge: auditBadge(audit),
    isLive: audit.ok === null,
    content: [
      tiles([
        { label: t('Findings'), value: audit.finding_count, isAlarming: true },
        { label: t('Red packets'), value: checked.packets },
        { label: t('Claims'), value: checked.claims },
        { label: t('Queues'), value: checked.queues },
        { label: t('Batches'), value: checked.batches },
      ]),
      audit.ok && notice('good', t('All amounts and counts are correct.')),
      audit.ok === false &&
        notice(
          'warn',
          t(
            'Findings shown: {0} of {1}.',
            number(audit.findings.length),
            number(audit.finding_count),
          ),
        ),
      audit.ok === false && card(t('Findings'), table(FINDING_COLUMNS, audit.findings)),
    ],
  };
}
