// A cron expression in words. What has no short wording is given field by field.
import { duration } from './format.js';
import { locale, t } from './language.js';

/** @type {Record<string, string>} */
const MACROS = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
};

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');
const MOST_TIMES_LISTED = 6;

const LIST = new Intl.ListFormat(locale);
const MONTH = new Intl.DateTimeFormat(locale, { month: 'long', timeZone: 'UTC' });
const WEEKDAY = new Intl.DateTimeFormat(locale, { weekday: 'long', timeZone: 'UTC' });

/** @param {string} value A number or a name. */
function monthName(value) {
  const index = /^\d/.test(value) ? Number(value) - 1 : MONTHS.indexOf(value.slice(0, 3));
  return MONTH.format(Date.UTC(2023, index));
}

/** @param {string} value */
function weekdayName(value) {
  const index = /^\d/.test(value) ? Number(value) : WEEKDAYS.indexOf(value.slice(0, 3));
  return WEEKDAY.format(Date.UTC(2023, 0, 1 + index)); // that year began on a Sunday
}

/**
 * @param {string} field
 * @param {string} lowest The value at which * starts.
 * @param {(value: string) => string} [name]
 */
function values(field, lowest, name = String) {
  const items = field.split(',').map((item) => {
    const [range, step] = item.split('/');
    const [first, last] = range.replace('*', lowest).split('-').map(name);
    const span = last === undefined ? first : t('{0} to {1}', first, last);

    return step === undefined ? span : t('{0}, in steps of {1}', span, step);
  });
  return LIST.format(items);
}

/**
 * @param {string} minute
 * @param {string} hour
 */
function timeWords(minute, hour) {
  const times = hour
    .split(',')
    .flatMap((h) => minute.split(',').map((m) => `${h.padStart(2, '0')}:${m.padStart(2, '0')}`));

  if (/^[\d,]+$/.test(minute + hour) && times.length <= MOST_TIMES_LISTED) {
    return [t('at {0}', LIST.format(times))];
  }
  const step = Number(/^\*\/(\d+)$/.exec(minute)?.[1] ?? (minute === '*' ? 1 : NaN));

  return [
    60 % step === 0 ? t('every {0} min', step) : t('at minute {0}', values(minute, '0')),
    hour === '*' ? t('in every hour') : t('in hour {0}', values(hour, '0')),
  ];
}

/**
 * @param {string} day
 * @param {string} weekday
 */
function dayWords(day, weekday) {
  const dayName = (/** @type {string} */ value) => (value === 'l' ? t('the last') : value);
  const days = [
    day !== '*' && t('on day {0} of the month', values(day, '1', dayName)),
    weekday !== '*' && t('on {0}', values(weekday, '0', weekdayName)),
  ].filter((words) => words !== false);

  if (day === 'l' && weekday === '*') {
    return t('on the last day of the month');
  }
  return days.length === 0 ? t('every day') : LIST.format(days);
}

/** @param {import('./api.js').Row} schedule */
export function timingWords({ cron, timezone, every }) {
  if (cron === null) {
    return t('every {0}', duration(every));
  }
  const typed = cron.normalize('NFKC').trim().toLowerCase().replaceAll('?', '*');
  const [minute, hour, day, month, weekday] = (MACROS[typed] ?? typed).split(/\s+/);
  const parts = [
    month !== '*' && t('in {0}', values(month, '1', monthName)),
    dayWords(day, weekday),
    ...timeWords(minute, hour),
  ];
  return `${parts.filter(Boolean).join(' · ')} (${timezone})`;
}
