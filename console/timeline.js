// What happened to a record, as entries that can be merged with those of others.
import { h } from './dom.js';
import { excerpt, time } from './format.js';
import { t, word } from './language.js';
import { sentence } from './sentences.js';
import { card, toneOf } from './widgets.js';

/** @typedef {import('./api.js').Row} Row */

/**
 * @typedef {object} Entry
 * @property {string | null} at It is left out if this is null.
 * @property {string} what
 * @property {string} [state] Gives it its colour.
 * @property {(string | null | undefined)[]} [details]
 * @property {import('./dom.js').Child} [about] Which record, where there are several.
 */

/**
 * @param {Row} attempt
 * @param {boolean} isMessage
 * @returns {Entry}
 */
function attemptEntry(attempt, isMessage) {
  const state = isMessage && attempt.outcome === 'succeeded' ? 'sent' : attempt.outcome;
  return {
    at: attempt.ended_at ?? attempt.started_at,
    what: t('Attempt {0}: {1}', attempt.attempt, word(state)),
    state,
    details: [attempt.provider, word(attempt.class), sentence(attempt.error)],
  };
}

/**
 * @param {Row} record
 * @returns {Entry[]}
 */
function actionEntries(record) {
  return record.actions.map((/** @type {Row} */ action) => ({
    at: action.at,
    what: t('By {0}: {1}', action.by, word(action.action)),
    state: 'running',
    details: [
      sentence(action.reason),
      action.old && t('Before: {0}', excerpt(action.old, 500) ?? ''),
    ],
  }));
}

/**
 * Of a job, or a message.
 * @param {Row} record
 * @returns {Entry[]}
 */
export function workEntries(record) {
  const isMessage = 'channel' in record;
  const { receipt } = record;
  const firstEdit = record.actions.find((/** @type {Row} */ { field }) => field === 'text');
  const firstText = firstEdit ? firstEdit.old : record.text;

  // Such as a message that expired, or was suppressed: no attempt says how it ended.
  const last = [...record.attempts, ...record.actions].map((entry) => entry.ended_at ?? entry.at);
  const endsUntold = !last.includes(record.finished_at) && !receipt;

  return [
    {
      at: record.created_at,
      what: record.fallback_of ? t('Fallback started') : t('Accepted'),
      details: [excerpt(firstText, 200)],
    },
    ...record.attempts.map((/** @type {Row} */ attempt) => attemptEntry(attempt, isMessage)),
    ...actionEntries(record),
    {
      at: endsUntold ? record.finished_at : null,
      what: t('Ended: {0}', word(record.state)),
      state: record.state,
      details: [sentence(record.error)],
    },
    {
      at: receipt?.at,
      what: t('Receipt: {0}', word(receipt?.state)),
      state: receipt?.state,
      details: [sentence(receipt?.error)],
    },
    { at: record.read_at, what: t('Read'), state: 'ok' },
  ];
}

/**
 * @param {Row} reply
 * @returns {Entry}
 */
export function replyEntry(reply) {
  return {
    at: reply.at,
    what: reply.opt_out ? t('The customer opted out') : t('The customer replied'),
    state: reply.opt_out ? 'opt_out' : 'running',
    details: [excerpt(reply.text, 500), reply.provider],
  };
}

/**
 * @param {Row} parcel
 * @returns {Entry[]}
 */
export function parcelEntries(parcel) {
  const events = parcel.events.map((/** @type {Row} */ event) => ({
    at: event.at,
    what: word(event.status ?? 'unmapped'),
    state: event.status ?? 'unmapped',
    details: [event.code && t('Code {0}', event.code), event.location, event.description],
  }));
  return [{ at: parcel.registered_at, what: t('Registered') }, ...events];
}

/**
 * Of a batch, or a red packet.
 * @param {Row} record
 * @returns {Entry[]}
 */
export function lifeEntries(record) {
  return [
    { at: record.created_at, what: t('Accepted') },
    ...(record.actions ? actionEntries(record) : []),
    {
      at: record.finished_at ?? record.ended_at,
      what: t('Ended: {0}', word(record.state)),
      state: record.state,
    },
  ];
}

/** @param {Entry[]} entries They are shown newest first; equals, as their reverse. */
export function timeline(entries) {
  const dated = entries.filter(({ at }) => at).reverse();
  dated.sort((a, b) => Date.parse(b.at ?? '') - Date.parse(a.at ?? ''));

  const items = dated.map(({ at, what, state = '', details = [], about }) =>
    h(
      'li',
      { class: toneOf(state) },
      h('div', { class: 'what' }, h('strong', {}, what), about, time(at)),
      h('div', { class: 'faint' }, details.filter(Boolean).join(' · ')),
    ),
  );
  return card(t('Timeline'), h('ol', { class: 'timeline' }, items));
}
