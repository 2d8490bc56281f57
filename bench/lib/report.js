// The table of results: printed as it grows, and written into bench/README.md.
import fs from 'node:fs';
import path from 'node:path';

import { ROOT } from './processes.js';

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} [measured]
 * @property {string} [range]
 * @property {string} [ratio]
 * @property {string} [target]
 */

const PAGE = path.join(ROOT, 'bench/README.md');
const RESULTS = /(?<=<!-- make bench writes from here -->\n)[^]*(?=<!-- to here -->)/;
const HEAD = '| | Measured | Range | Ratio | Target |\n|---|--:|--:|--:|---|\n';

/** @type {string[]} Each is a title's line and the lines of its rows. */
const sections = [];

/** @param {number} value */
export function whole(value) {
  return Math.round(value).toLocaleString('en-US');
}

/** @param {boolean} isMet */
export function verdict(isMet) {
  return isMet ? 'met' : 'MISSED';
}

/**
 * The cells for a ratio, which may have a target to reach.
 * @param {number} ratio
 * @param {number} [least]
 */
export function ratioCells(ratio, least) {
  // Rounding up could show a missed target as reached.
  const shown = (Math.floor(ratio * 100) / 100).toFixed(2);
  return { ratio: shown, target: least ? `${least}: ${verdict(ratio >= least)}` : '' };
}

/**
 * A row for a figure that should stay under a limit.
 * @param {string} name
 * @param {number} value
 * @param {number} limit
 * @param {string} unit
 * @returns {Row}
 */
export function limitRow(name, value, limit, unit) {
  const measured = `${value.toFixed(value < 1 ? 3 : 0)} ${unit}`;
  return { name, measured, target: `under ${limit} ${unit}: ${verdict(value < limit)}` };
}

/** @param {Row} row */
function lineOf({ name, measured = '', range = '', ratio = '', target = '' }) {
  return `| ${[name, measured, range, ratio, target].join(' | ')} |\n`;
}

/**
 * Adds a section to the table, and prints it.
 * @param {string} title
 * @param {Row[]} rows
 */
export function report(title, rows) {
  const section = [{ name: `**${title}**` }, ...rows].map(lineOf).join('');

  process.stdout.write(sections.length === 0 ? HEAD + section : section);
  sections.push(section);
}

/**
 * Puts the sections so far into bench/README.md, in place of those with the same titles.
 * @param {string} setting What they were measured on.
 */
export function writeReport(setting) {
  const page = fs.readFileSync(PAGE, 'utf8');
  const earlier = RESULTS.exec(page)?.[0].match(/^\| \*\*.*\n(\| [^*].*\n)*/gm) ?? [];
  const byTitle = new Map([...earlier, ...sections].map((text) => [text.split('\n')[0], text]));
  const results = `\n${setting}\n\n${HEAD}${[...byTitle.values()].join('')}\n`;

  fs.writeFileSync(
    PAGE,
    page.replace(RESULTS, () => results),
  );
}
