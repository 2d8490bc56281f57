// What texts have cost, and how much of each budget is used.
import { download, get, path, withQuery } from '../api.js';
import { chart } from '../chart.js';
import { explain, labelled, toast } from '../dialog.js';
import { h } from '../dom.js';
import { money, number, time } from '../format.js';
import { t, word } from '../language.js';
import { button, card, link, notice, progress, table, tabs, tiles } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */
/** @typedef {import('../widgets.js').Place} Place */

const DAY_MS = 86_400_000;
const MOST_DAYS_CHARTED = 400;
const MOST_ROWS = 400;
const WARNING_SHARE = 0.8;

/** @type {Record<string, Column>} */
const GROUPINGS = {
  day: [t('Day'), (row) => row.day],
  provider: [t('Provider'), (row) => row.provider],
  template: [t('Template'), (row) => row.template ?? t('No template')],
  kind: [t('Kind'), (row) => word(row.kind)],
  batch: [
    t('Batch'),
    (row) => (row.batch ? link(path`batches/${row.batch}`, row.batch) : t('No batch')),
  ],
};

/** @type {Column[]} */
const FIGURE_COLUMNS = [
  [t('Texts'), (row) => number(row.count), 'number'],
  [t('Segments'), (row) => number(row.segments), 'number'],
  [t('Cost'), (row) => money(row.cost), 'number'],
];

/** @param {Row} budget */
function budgetBar({ spent, max }) {
  const nearly = spent >= WARNING_SHARE * max ? 'held' : 'ok';
  return progress([[spent >= max ? 'failed' : nearly, Math.min(spent, max)]], max);
}

/** @type {Column[]} */
const BUDGET_COLUMNS = [
  [t('Kind'), (budget) => (budget.kind ? word(budget.kind) : t('All but codes'))],
  [t('Period'), (budget) => word(budget.per)],
  [t('Progress'), budgetBar],
  [t('Cost'), (budget) => t('{0} of {1}', money(budget.spent), money(budget.max)), 'number'],
  [t('Renews'), (budget) => time(budget.renews_at), 'number'],
];

/**
 * The API leaves out the days that had no texts.
 * @param {Row} usage By day.
 * @param {'count' | 'cost'} figure
 */
function dailyPoints({ from, to, items }, figure) {
  const byDay = new Map(items.map((/** @type {Row} */ item) => [item.day, item[figure]]));
  const last = Date.parse(to);
  const first = Math.max(Date.parse(from), last - MOST_DAYS_CHARTED * DAY_MS);

  return Array.from({ length: (last - first) / DAY_MS + 1 }, (_, index) => {
    const at = new Date(first + index * DAY_MS).toISOString().split('T')[0];
    return { at, value: byDay.get(at) ?? 0 };
  });
}

/** @param {Row} usage By day. */
function dailyCharts(usage) {
  const costs = dailyPoints(usage, 'cost');
  const counts = dailyPoints(usage, 'count');
  const label = String;

  return (
    usage.from !== usage.to &&
    h(
      'div',
      { class: 'columns' },
      chart({ title: t('Cost by day'), tone: 'warn', points: costs, format: money, label }),
      chart({ title: t('Texts by day'), tone: 'busy', points: counts, format: number, label }),
    )
  );
}

/**
 * @param {Place} place
 * @param {Row} usage
 */
function rangeForm({ route, query }, { from, to }) {
  /** @param {Event} event */
  function submit(event) {
    const typed = new FormData(form);

    event.preventDefault();
    location.hash = withQuery(`#/${route}`, {
      ...query,
      from: String(typed.get('from')),
      to: String(typed.get('to')),
    });
  }

  const form = h(
    'form',
    { class: 'range', submit },
    labelled({ name: 'from', label: t('First day'), type: 'date', value: from, isRequired: true }),
    labelled({ name: 'to', label: t('Last day'), type: 'date', value: to, isRequired: true }),
    h('button', {}, t('Show')),
  );
  return form;
}

/**
 * @param {Row} usage
 * @param {string} by
 */
function exportButton({ from, to }, by) {
  const save = () =>
    download(withQuery('usage.csv', { from, to, by }), `usage-${by}-${from}-${to}.csv`).catch(
      (error) => toast(explain(error)),
    );
  return button(t('Export CSV'), save);
}

/** @type {import('../sitemap.js').PageMaker} */
export async function usagePage(place) {
  const { from, to, by = 'day' } = place.query;
  const daily = await get('usage', { from, to });
  const { items } = by === 'day' ? daily : await get('usage', { from, to, by });
  const { total, budgets } = daily;

  /** @type {[string | null, string][]} */
  const choices = Object.entries(GROUPINGS).map(([name, [title]]) => [
    name === 'day' ? null : name,
    title,
  ]);

  return {
    title: t('Usage'),
    isLive: false,
    buttons: [exportButton(daily, by)],
    content: [
      rangeForm(place, daily),
      total.count > 0 &&
        total.cost === 0 &&
        notice('busy', t('To see costs, give each provider a price_per_1000 in the settings.')),
      tiles([
        { label: t('Cost'), value: money(total.cost) },
        { label: t('Texts'), value: total.count },
        { label: t('Segments'), value: total.segments },
      ]),
      dailyCharts(daily),
      budgets.length > 0 && card(t('Budgets'), table(BUDGET_COLUMNS, budgets)),
      card(
        null,
        h('header', {}, tabs(place, 'by', choices)),
        table([GROUPINGS[by], ...FIGURE_COLUMNS], items.slice(0, MOST_ROWS)),
        items.length > MOST_ROWS && h('footer', {}, t('The export has the remaining rows.')),
      ),
    ],
  };
}
