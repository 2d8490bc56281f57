// The server's own sentences in Chinese: errors, alerts and findings. The server has the catalogue,
// as it needs it for chat rooms, and src/base/language/translate.h describes its patterns.
import { isChinese } from './language.js';

const MOST_DEPTH = 8;
const FIXED_START_WEIGHT = 1024;
const PART = /\{#?\}/g;
const NUMBER = /^[\d.,-]+$/;

/** @typedef {{literals: string[], parts: string[], weight: number, chinese: string}} Pattern */

/** @returns {Promise<Pattern[]>} Where several fit a text, the first is right. */
async function loadPatterns() {
  /** @type {Record<string, string>} */
  const catalogue = await (await fetch('console/chinese.json')).json();
  const patterns = Object.entries(catalogue).map(([english, chinese]) => ({
    literals: english.split(PART),
    parts: english.match(PART) ?? [],
    weight: english.length + (english.startsWith('{}') ? 0 : FIXED_START_WEIGHT),
    chinese,
  }));
  return patterns.sort((a, b) => b.weight - a.weight);
}

const PATTERNS = isChinese ? await loadPatterns() : [];

/**
 * Each part ends where the next literal first occurs, and the last ends with the text.
 * @param {Pattern} pattern
 * @param {string} text
 * @returns {string[] | null}
 */
function match({ literals, parts }, text) {
  const values = [];
  let at = literals[0].length;

  if (!text.startsWith(literals[0])) {
    return null;
  }
  for (const [index, part] of parts.entries()) {
    const next = literals[index + 1];
    const end = index + 1 === parts.length ? text.length - next.length : text.indexOf(next, at);
    const value = text.slice(at, end);

    if (end < at || !text.startsWith(next, end) || (part === '{#}' && !NUMBER.test(value))) {
      return null;
    }
    values.push(value);
    at = end + next.length;
  }
  return at === text.length ? values : null;
}

/**
 * @param {string} text
 * @param {number} depth
 * @returns {string}
 */
function translate(text, depth) {
  const pattern = depth < MOST_DEPTH && PATTERNS.find((one) => match(one, text));

  if (!pattern) {
    return text;
  }
  const values = match(pattern, text) ?? [];

  return pattern.chinese.replace(/\{(\d)(!?)\}/g, (_, index, isWord) =>
    isWord || values[index].includes(' ') ? translate(values[index], depth + 1) : values[index],
  );
}

/**
 * A sentence from the server, in the reader's language. A vendor's or a worker's stays as it is.
 * @param {string | null | undefined} text
 */
export function sentence(text) {
  const translated = text ? translate(text, 0) : '';
  return /\p{Script=Han}/u.test(translated) ? translated : (text ?? '');
}
