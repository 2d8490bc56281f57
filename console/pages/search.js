// One box for everything: whatever the text could be, it is looked up as that.
import { Refusal, find, get, path, withQuery } from '../api.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { lifeEntries, parcelEntries, replyEntry, timeline, workEntries } from '../timeline.js';
import { card, empty, link, notice, table } from '../widgets.js';
import { JOB_COLUMNS } from './jobs.js';
import { MESSAGE_COLUMNS } from './messages.js';
import { PARCEL_COLUMNS, parcelRoute } from './parcels.js';

/** @typedef {import('../api.js').Row} Row */

const MOST_OF_A_KIND = 20;
const LABEL = /^\D*(：|: )\s*/;
const SENTENCE_END = /[\s。，、；！？.,;!?]+$/;
const MOSTLY_DIGITS = /^\P{Nd}{0,3}(\p{Nd}\P{Nd}{0,2}){5,}$/u;

class Findings {
  /** @type {Record<string, Map<string, Row>>} */
  #byKind = {};

  /** @type {string[]} The routes of the lists that have more. */
  cutShort = [];

  /** @param {string} kind */
  of(kind) {
    const rows = [...(this.#byKind[kind]?.values() ?? [])];
    return rows.sort((a, b) => Date.parse(b.created_at ?? b.at) - Date.parse(a.created_at ?? a.at));
  }

  /**
   * @param {string} kind
   * @param {Row | null} row
   */
  #add(kind, row) {
    if (row !== null) {
      this.#byKind[kind] ??= new Map();
      this.#byKind[kind].set(kind === 'parcels' ? parcelRoute(row) : row.id, row);
    }
  }

  /**
   * @param {string} kind
   * @param {string} name
   */
  async one(kind, name) {
    this.#add(kind, await find(path`${kind}/${name}`));
  }

  /**
   * @param {string} kind
   * @param {Record<string, string>} filter
   */
  async all(kind, filter) {
    const page = await find(kind, { ...filter, limit: MOST_OF_A_KIND });

    page?.items.forEach((/** @type {Row} */ row) => this.#add(kind, row));
    if (page?.next) {
      this.cutShort.push(withQuery(kind, filter));
    }
  }
}

/**
 * A number that is copied from a chat brings its label and the end of its sentence along.
 * @param {string} text
 */
function withoutSentence(text) {
  return text.replace(LABEL, '').replace(SENTENCE_END, '') || text;
}

/** @param {string} text */
async function lookUp(text) {
  const found = new Findings();
  const bare = withoutSentence(text);
  const isId = /^\d{1,19}$/.test(text);

  await Promise.all([
    ...['messages', 'jobs', 'parcels'].map((kind) => found.all(kind, { reference: text })),
    ...(bare === text ? [] : ['messages', 'jobs', 'parcels']).map((kind) =>
      found.all(kind, { reference: bare }),
    ),
    ...['messages', 'parcels'].map((kind) => found.all(kind, { to: bare })),
    found.all('replies', { from: bare }),
    found.all('parcels', { number: bare }),
    ...['name', 'tag', 'key'].map((filter) => found.all('jobs', { [filter]: text })),
    ...(isId ? ['messages', 'jobs'] : []).map((kind) => found.one(kind, text)),
    ...['batches', 'packets', 'suppressions'].map((kind) => found.one(kind, text)),
  ]);

  // A parcel's notices have its reference, or else its number.
  const byNumber = found.of('parcels').filter(({ number }) => number === bare.toUpperCase());
  await Promise.all(
    byNumber.map(({ reference, number }) =>
      found.all('messages', { reference: reference ?? number }),
    ),
  );
  return found;
}

/**
 * @param {Findings} found
 * @param {Row[]} parcels With their events.
 */
function mergedEntries(found, parcels) {
  /**
   * @param {import('../timeline.js').Entry[]} entries
   * @param {string} route
   * @param {string} name
   */
  const about = (entries, route, name) =>
    entries.map((entry) => ({ ...entry, about: link(route, name) }));

  return [
    parcels.map((row) => about(parcelEntries(row), parcelRoute(row), t('Parcel {0}', row.number))),
    found
      .of('batches')
      .map((row) =>
        about(lifeEntries(row), path`batches/${row.id}`, t('Batch {0}', row.name ?? row.id)),
      ),
    found
      .of('packets')
      .map((row) => about(lifeEntries(row), path`packets/${row.id}`, t('Red packet {0}', row.id))),
    found
      .of('jobs')
      .map((row) => about(workEntries(row), path`jobs/${row.id}`, t('Job {0}', row.id))),
    found
      .of('messages')
      .map((row) => about(workEntries(row), path`messages/${row.id}`, t('Message {0}', row.id))),
    found.of('replies').map(replyEntry),
  ].flat(2);
}

/** @param {string} text */
async function whyNothing(text) {
  const to = withoutSentence(text);

  try {
    if (MOSTLY_DIGITS.test(to) || to.includes('@') || to.startsWith('wechat:')) {
      await get('messages', { to, limit: 1 });
    }
  } catch (error) {
    if (error instanceof Refusal && error.code === 400) {
      return t(
        'Nothing was found, and this is not a valid phone number or address: {0}',
        sentence(error.message),
      );
    }
  }
  return t('Nothing was found. Type the whole number, id or reference.');
}

/** @type {import('../sitemap.js').PageMaker} */
export async function searchPage({ query }) {
  const text = query.q ?? '';
  const found = text === '' ? new Findings() : await lookUp(text);
  const parcels = await Promise.all(found.of('parcels').map((row) => get(parcelRoute(row))));
  const entries = mergedEntries(found, parcels);

  /**
   * @param {string} kind
   * @param {string} title
   * @param {import('../widgets.js').Column[]} columns
   */
  const section = (kind, title, columns) =>
    found.of(kind).length > 0 && card(title, table(columns, found.of(kind)));

  return {
    title: t('Results for {0}', text),
    isLive: false,
    content: [
      found
        .of('suppressions')
        .map(({ scope, by }) =>
          notice('warn', t('This recipient is suppressed by {0}: {1}.', by, word(scope))),
        ),
      found.cutShort.map((route) =>
        notice('busy', t('Only the newest are shown.'), ' ', link(route, t('Show more'))),
      ),
      section('messages', t('Messages'), MESSAGE_COLUMNS),
      section('parcels', t('Parcels'), PARCEL_COLUMNS),
      section('jobs', t('Jobs'), JOB_COLUMNS),
      entries.length > 0 ? timeline(entries) : card(null, empty(await whyNothing(text))),
    ],
  };
}
