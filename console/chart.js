// An area chart of one figure over time.
import { h, svg } from './dom.js';
import { clock } from './format.js';
import { t } from './language.js';

const HEIGHT = 100;

/** @typedef {{at: string, value: number}} Point */

/**
 * The lowest of 1, 2, 5, 10, 20 and so on that is at least `value`.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {object} figure
 * @param {string} figure.title
 * @param {'busy' | 'warn' | 'bad'} figure.tone
 * @param {Point[]} figure.points At least two, oldest first.
 * @param {(value: number) => string} figure.format
 * @param {(at: string) => string} [figure.label] Of a point's time.
 */
export function chart({ title, tone, points, format, label = clock }) {
  const peak = Math.max(...points.map(({ value }) => value));
  const top = roundUp(peak);
  const width = points.length - 1;
  const latest = points[width];
  const line = points.map(({ value }, x) => `${x},${HEIGHT * (1 - value / top)}`).join(' ');

  const rules = [0, HEIGHT / 2, HEIGHT].map((y) =>
    svg('line', { class: 'rule', x2: width, y1: y, y2: y }),
  );
  const tips = points.map(({ at, value }, x) => {
    const tip = svg('title', {}, `${label(at)}  ${format(value)}`);
    return svg('rect', { x: x - 0.5, width: 1, height: HEIGHT }, tip);
  });
  const picture = svg(
    'svg',
    {
      viewBox: `0 0 ${width} ${HEIGHT}`,
      preserveAspectRatio: 'none',
      role: 'img',
      'aria-label': t('{0}: now {1}, at most {2}', title, format(latest.value), format(peak)),
    },
    rules,
    svg('polygon', { class: 'area', points: `0,${HEIGHT} ${line} ${width},${HEIGHT}` }),
    svg('polyline', { class: 'line', points: line }),
    tips,
  );
  const times = [points[0], points[width >> 1], latest].map(({ at }) => h('span', {}, label(at)));

  return h(
    'section',
    { class: `card ${tone}` },
    h('header', {}, h('h2', {}, title), h('span', { class: 'badge' }, format(latest.value))),
    h(
      'div',
      { class: 'chart' },
      h('div', { class: 'axis' }, format(top)),
      picture,
      h('div', { class: 'axis' }, times),
    ),
  );
}
