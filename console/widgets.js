// The parts that pages are made of.
import { get, withQuery } from './api.js';
import { h } from './dom.js';
import { number } from './format.js';
import { t, word } from './language.js';

/** @typedef {import('./api.js').Row} Row */
/** @typedef {import('./dom.js').Child} Child */

/** @typedef {{route: string, query: Record<string, string>, ids: string[]}} Place Where one is. */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {Child} [badge]
 * @property {Child[]} [buttons]
 * @property {Child[]} content
 * @property {boolean} [isLive] It is read again every few seconds.
 */

/** @typedef {[title: string, cell: (row: Row) => Child, style?: 'number' | 'tight']} Column */

const TONES = {
  good: 'succeeded sent delivered up ok resolved healthy active finished enabled',
  busy: 'running started queued open in_transit picked_up customs out_for_delivery ready_for_pickup checking ready scheduled sending',
  warn: 'frozen unresponsive unknown missed held paused resting throttled connecting attempt_failed returning silent unmapped has_rejects opt_out suppressed',
  bad: 'failed undelivered failing exception returned has_findings unresolved refused',
};

/** @param {string} state */
export function toneOf(state) {
  const found = Object.entries(TONES).find(([, states]) => states.split(' ').includes(state));
  return found?.[0] ?? 'plain';
}

/** @param {string} state */
export function badge(state) {
  return h('span', { class: `badge ${toneOf(state)}` }, word(state));
}

/**
 * @param {string} route After "#/".
 * @param {Child[]} content
 */
export function link(route, ...content) {
  return h('a', { href: `#/${route}` }, content);
}

/** @param {Child} text */
export function code(text) {
  return h('code', {}, text);
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {boolean} [isPrimary]
 */
export function button(label, click, isPrimary = false) {
  return h('button', { type: 'button', class: isPrimary && 'primary', click }, label);
}

/** @param {Child[]} buttons */
export function buttonRow(...buttons) {
  return buttons.some(Boolean) && h('div', { class: 'buttons' }, buttons);
}

/**
 * @param {string | null} title
 * @param {Child[]} content
 */
export function card(title, ...content) {
  return h('section', { class: 'card' }, title && h('header', {}, h('h2', {}, title)), content);
}

/**
 * @param {'busy' | 'good' | 'warn' | 'bad'} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h('p', { class: `notice ${tone}` }, content);
}

/** @param {string} text */
export function empty(text) {
  return h('p', { class: 'empty' }, text);
}

/** @param {[label: string, value: Child][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  const items = given.map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value)));
  return card(null, h('dl', { class: 'facts' }, items));
}

/** @param {{label: string, value: number | string, route?: string, isAlarming?: boolean}[]} items */
export function tiles(items) {
  const cards = items.map(({ label, value, route, isAlarming }) => {
    const figure = h(
      'strong',
      { class: isAlarming && value !== 0 && 'bad' },
      typeof value === 'number' ? number(value) : value,
    );
    return h(route ? 'a' : 'div', { class: 'card', href: route && `#/${route}` }, label, figure);
  });
  return h('div', { class: 'tiles' }, cards);
}

/**
 * @param {[state: string, count: number][]} parts
 * @param {number} total
 */
export function progress(parts, total) {
  const bars = parts.map(([state, count]) => {
    const bar = h('span', { class: toneOf(state) });
    bar.style.width = `${(100 * count) / Math.max(total, 1)}%`;
    return bar;
  });
  const done = parts.reduce((sum, [, count]) => sum + count, 0);
  const label = t('{0} of {1}', number(done), number(total));
  return h('div', { class: 'progress', role: 'img', 'aria-label': label, title: label }, bars);
}

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {string} [emptyText]
 */
export function table(columns, rows, emptyText = t('There is nothing here.')) {
  if (rows.length === 0) {
    return empty(emptyText);
  }
  const heads = columns.map(([title, , style]) => h('th', { class: style, scope: 'col' }, title));
  const lines = rows.map((row) => {
    const cells = columns.map(([title, cell, style]) =>
      h(
        'td',
        { class: style, 'data-label': title.replace(/^./, (first) => first.toUpperCase()) },
        cell(row),
      ),
    );
    return h('tr', {}, cells);
  });
  return h('table', {}, h('thead', {}, h('tr', {}, heads)), h('tbody', {}, lines));
}

/**
 * Links that set one filter of the present page.
 * @param {Place} place
 * @param {string} name
 * @param {[value: string | null, label: string][]} choices
 */
export function tabs(place, name, choices) {
  const links = choices.map(([value, label]) => {
    const href = withQuery(`#/${place.route}`, { ...place.query, cursor: null, [name]: value });
    const isCurrent = (place.query[name] ?? null) === value;
    return h('a', { href, 'aria-current': isCurrent && 'true' }, label);
  });
  return h('div', { class: 'tabs' }, links);
}

/**
 * @param {Place} place
 * @param {string[]} states
 * @param {string} [name]
 */
export function stateTabs(place, states, name = 'state') {
  /** @type {[string, string][]} */
  const choices = states.map((state) => [state, word(state)]);
  return tabs(place, name, [[null, t('All')], ...choices]);
}

/**
 * One page of a list, with a link to the next.
 * @param {Place} place Its query is the list's, and has the cursor.
 * @param {string} route Of the API.
 * @param {Column[] | ((rows: Row[]) => Column[])} columns
 * @param {{title?: string, filters?: Child, query?: import('./api.js').Query, emptyText?: string}} [more]
 */
export async function list(place, route, columns, { title, filters, query, emptyText } = {}) {
  const page = await get(route, { ...place.query, ...query, limit: 25 });
  const turn = (/** @type {string | null} */ cursor, /** @type {string} */ label) => {
    const href = withQuery(`#/${place.route}`, { ...place.query, cursor });
    return h('a', { class: 'button', href }, label);
  };
  const isFiltered = Object.keys(place.query).length > 0;
  const whenEmpty = isFiltered ? t('Nothing matches. Try another filter.') : emptyText;
  const turns = buttonRow(
    place.query.cursor && turn(null, t('First page')),
    page.next && turn(page.next, t('Next page')),
  );

  return card(
    null,
    (title || filters) && h('header', {}, title && h('h2', {}, title), filters),
    table(Array.isArray(columns) ? columns : columns(page.items), page.items, whenEmpty),
    turns && h('footer', {}, turns),
  );
}

/** @param {unknown} value */
export function json(value) {
  return JSON.stringify(value, null, 2);
}
