// A batch's steps as a graph. Each step is to the right of those that it waits for.
import { path } from './api.js';
import { h, svg } from './dom.js';
import { excerpt, number } from './format.js';
import { t, word } from './language.js';
import { card, empty, toneOf } from './widgets.js';

/** @typedef {import('./api.js').Row} Row */
/** @typedef {{step: Row, x: number, y: number}} Placed */

const WIDTH = 150;
const HEIGHT = 44;
const COLUMN_GAP = 50;
const ROW_GAP = 14;
const MARGIN = 16;

/** Nobody can read a larger graph, and the list of items has them all. */
const MOST_DRAWN = 300;

/**
 * @param {Row[]} steps
 * @returns {Map<string, Placed>} By id.
 */
function layOut(steps) {
  /** @type {Map<string, Placed>} */
  const placed = new Map();
  const hasParentsPlaced = (/** @type {Row} */ step) =>
    step.after.every((/** @type {string} */ id) => placed.has(id));

  for (let column = 0; placed.size < MOST_DRAWN; column++) {
    const next = steps.filter((step) => !placed.has(step.id) && hasParentsPlaced(step));
    if (next.length === 0) {
      break;
    }
    next.slice(0, MOST_DRAWN - placed.size).forEach((step, row) => {
      const x = MARGIN + column * (WIDTH + COLUMN_GAP);
      placed.set(step.id, { step, x, y: MARGIN + row * (HEIGHT + ROW_GAP) });
    });
  }
  return placed;
}

/**
 * @param {Placed} from
 * @param {Placed} to
 */
function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  const bend = COLUMN_GAP / 2;
  return svg('path', { d: `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}` });
}

/** @param {Placed} placed */
function box({ step, x, y }) {
  const route = step.message ? path`messages/${step.id}` : path`jobs/${step.id}`;
  const name = step.step ?? step.id;

  return svg(
    'a',
    { href: `#/${route}`, class: toneOf(step.state), 'aria-label': `${name}: ${word(step.state)}` },
    svg('title', {}, name),
    svg('rect', { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    svg('text', { x: x + 10, y: y + 18 }, excerpt(name, /^[ -~]*$/.test(name) ? 17 : 9)),
    svg('text', { x: x + 10, y: y + 35, class: 'state' }, word(step.state)),
  );
}

/** @param {Row[]} steps */
export function stepGraph(steps) {
  const placed = layOut(steps);
  const all = [...placed.values()];
  const width = Math.max(...all.map(({ x }) => x)) + WIDTH + MARGIN;
  const height = Math.max(...all.map(({ y }) => y)) + HEIGHT + MARGIN;
  const edges = all.flatMap((to) =>
    to.step.after.map((/** @type {string} */ id) => edge(placed.get(id) ?? to, to)),
  );

  return card(
    t('Steps'),
    h('div', { class: 'graph' }, svg('svg', { width, height }, edges, all.map(box))),
    all.length < steps.length &&
      empty(t('The graph shows {0} of {1} steps.', number(all.length), number(steps.length))),
  );
}
