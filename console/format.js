// Numbers and times, for people. Times are in the browser's zone.
import { h } from './dom.js';
import { locale, t } from './language.js';

const NUMBER = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 });
const MONEY = new Intl.NumberFormat(locale, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const CLOCK = new Intl.DateTimeFormat(locale, { timeStyle: 'short', hourCycle: 'h23' });

// Sweden writes 2027-03-01 09:00:00, which readers of both languages take the same way.
const MOMENT = new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'medium' });

/** @param {number} value */
export function number(value) {
  return NUMBER.format(value);
}

/** @param {number} minorUnits Such as fen. */
export function money(minorUnits) {
  return MONEY.format(minorUnits / 100);
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) {
    return t('{0} s', number(seconds));
  }
  if (seconds < 90 * 60) {
    return t('{0} min', number(seconds / 60));
  }
  return seconds < 48 * 3600
    ? t('{0} h', number(seconds / 3600))
    : t('{0} d', number(seconds / 86400));
}

/** @param {string} at */
export function clock(at) {
  return CLOCK.format(new Date(at));
}

/** @param {string | null | undefined} at */
export function time(at) {
  return at ? h('time', { datetime: at, title: at }, MOMENT.format(new Date(at))) : null;
}

/**
 * @param {string | null | undefined} text
 * @param {number} [length]
 */
export function excerpt(text, length = 80) {
  if (!text) {
    return null;
  }
  const characters = [...text.slice(0, 2 * length + 2)];
  return characters.length > length ? `${characters.slice(0, length).join('')}…` : text;
}
