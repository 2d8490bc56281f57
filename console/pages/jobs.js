import { call, get, ifUnchanged, may, path, seesAll, withQuery } from '../api.js';
import { action, parseTyped, reasonField, retryFields } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { withPayload } from '../payload.js';
import { timeline, workEntries } from '../timeline.js';
import { traceCard } from '../trace.js';
import {
  badge,
  buttonRow,
  card,
  code,
  empty,
  facts,
  json,
  link,
  list,
  notice,
  stateTabs,
} from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

export const JOB_STATES = ['waiting', 'running', 'succeeded', 'failed', 'cancelled'];

export const CLASSES = [
  'transient',
  'rate_limited',
  'balance',
  'auth',
  'invalid_recipient',
  'content',
  'permanent',
  'unknown',
];

/** More would make the page slow, and nobody would read it. */
const LONGEST_SHOWN = 100_000;

/** @param {Row} record */
export function referenceLink({ reference }) {
  const isMasked = !seesAll() && reference?.includes('****');
  return reference && !isMasked
    ? link(withQuery('search', { q: reference }), reference)
    : reference;
}

/** @param {Row} record */
export function batchLink({ batch }) {
  return batch && link(path`batches/${batch}`, code(batch));
}

/** @param {Row} record A job or a message. */
export function errorNotice({ error, class: errorClass }) {
  return error && notice('bad', h('strong', {}, word(errorClass)), ' · ', sentence(error));
}

/**
 * @param {string[]} [classes]
 * @returns {import('../dialog.js').Field}
 */
export function classField(classes = CLASSES) {
  /** @type {[string, string][]} */
  const choices = classes.map((name) => [name, word(name)]);
  return { name: 'class', label: t('Only this class'), choices: [['', t('All')], ...choices] };
}

/**
 * @param {string} headline
 * @param {Row} reply Of a retry of many.
 */
export function retrySummary(headline, reply) {
  const left = [
    reply.in_batches > 0 && t('In batches, so retry them there: {0}.', number(reply.in_batches)),
    reply.held_back > 0 && t('Expired, capped or suppressed: {0}.', number(reply.held_back)),
    reply.may_have_arrived > 0 &&
      t('May have arrived, so resend them one by one: {0}.', number(reply.may_have_arrived)),
  ];
  return [headline, ...left.filter(Boolean)].join(' ');
}

/**
 * @param {string} route
 * @param {Row} [filter] What the page shows.
 * @param {{note?: string, classes?: string[], label?: string}} [more] `classes` are those that the
 *   page's records can have.
 */
export function retryAllButton(route, filter = {}, more = {}) {
  const { note, classes = CLASSES, label = t('Retry all failed') } = more;

  /** @param {import('../dialog.js').Answers} answers */
  async function preview(answers) {
    const plan = await call('POST', route, { ...filter, ...answers, dry_run: true });
    return retrySummary(t('To be retried: {0}.', number(plan.count)), plan);
  }

  return action(label, {
    title: label,
    note,
    fields: [!filter.class && classField(classes), reasonField()],
    preview,
    verb: t('Retry'),
    act: async (answers) => {
      const done = await call('POST', route, { ...filter, ...answers });
      return retrySummary(t('Retried: {0}.', number(done.count)), done);
    },
  });
}

/**
 * @param {'jobs' | 'messages'} kind
 * @param {Row} record
 * @param {string} title
 */
export function cancelButton(kind, record, title) {
  const { id } = record;

  return action(t('Cancel'), {
    title,
    fields: [reasonField()],
    verb: t('Cancel it'),
    act: async (answers) =>
      (await get(path`${kind}/${id}`)).state === 'cancelled'
        ? t('It was already cancelled. The timeline shows who cancelled it.')
        : call('POST', path`${kind}/${id}/cancel`, answers, ifUnchanged(record)),
  });
}

/**
 * An edited payload is sent as it was typed, so that nothing else in it changes on the way.
 * @param {Row} job
 * @param {import('../dialog.js').Answers} answers
 */
function retry(job, { payload, ...rest }) {
  const fields = { ...rest, reason: rest.reason ?? null };

  const isEdited = payload !== undefined && payload !== job.source;

  if (isEdited && parseTyped(payload, t('Payload')) === null) {
    throw new Error(t('The payload cannot be empty.'));
  }
  const body = isEdited ? withPayload(fields, payload) : fields;
  return call('POST', path`jobs/${job.id}/retry`, body, ifUnchanged(job));
}

/**
 * @param {Row} job
 * @param {boolean} [isAlone] On its own page, where its payload can be edited.
 */
function jobButtons(job, isAlone = false) {
  const isEditable = isAlone && 'payload' in job && job.source.length < LONGEST_SHOWN;
  /** @type {import('../dialog.js').Question} */
  const question = {
    title: t('Retry job {0}', job.id),
    fields: [
      isEditable && {
        name: 'payload',
        label: t('Payload'),
        type: 'lines',
        value: job.source,
        isRequired: true,
      },
      ...retryFields(job.batch !== null),
    ],
    verb: t('Retry'),
    act: (answers) => retry(job, answers),
  };

  return [
    may('POST jobs/*/retry') &&
      ['failed', 'cancelled'].includes(job.state) &&
      action(t('Retry'), question, isAlone),
    may('POST jobs/*/cancel') &&
      ['waiting', 'failed'].includes(job.state) &&
      cancelButton('jobs', job, t('Cancel job {0}', job.id)),
  ];
}

/** @param {Row} job */
function jobBadge(job) {
  return badge(job.blocked_by ? 'blocked' : job.state);
}

/** @param {Row} job */
function blockedNotice({ blocked_by: cause, blocking_job: id, batch }) {
  /** @type {Record<string, string>} */
  const causes = {
    group: t('It waits for an earlier job of its group:'),
    unique: t('It waits for an earlier job with the same unique value:'),
    steps: t('It waits for another step:'),
  };
  // A step may be a message, and the batch's graph shows which.
  const route = cause === 'steps' ? path`batches/${batch}` : path`jobs/${id}`;

  return cause && notice('busy', causes[cause], ' ', id && link(route, code(id)));
}

/**
 * @param {'name' | 'group' | 'tag'} filter
 * @param {string | null} value
 */
function sameJobsLink(filter, value) {
  return value && !value.includes('****')
    ? link(withQuery('jobs', { [filter]: value }), value)
    : value;
}

/** @param {Row} job */
function tagLinks({ tags }) {
  return (
    tags.length > 0 &&
    tags.map((/** @type {string} */ tag) => h('div', {}, sameJobsLink('tag', tag)))
  );
}

/** @param {Row} job */
function jobLink({ id, name }) {
  return [
    link(path`jobs/${id}`, code(id)),
    name && h('div', { class: 'faint' }, excerpt(name, 48)),
  ];
}

/** @param {import('../widgets.js').Place} place */
export function filterNotice({ route, query }) {
  const { name, group, tag, state, period } = query;
  const shown = [name, group, tag].filter(Boolean).join(', ');
  const showAll = link(withQuery(route, { state, period }), t('Show all'));

  return shown !== '' && notice('busy', t('Only these jobs are shown: {0}', shown), ' ', showAll);
}

/** @type {Column[]} */
export const JOB_COLUMNS = [
  [t('Job'), jobLink, 'tight'],
  [t('Queue'), (job) => link(path`queues/${job.queue}`, job.queue), 'tight'],
  [t('State'), jobBadge],
  [t('Attempts'), (job) => job.attempts.length, 'number'],
  [t('Error'), (job) => excerpt(sentence(job.error))],
  [t('Created'), (job) => time(job.created_at)],
  [t('Action'), (job) => buttonRow(...jobButtons(job)), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function jobsPage(place) {
  const filters = stateTabs(place, JOB_STATES);
  return {
    title: t('Jobs'),
    content: [
      filterNotice(place),
      await list(place, 'jobs', JOB_COLUMNS, {
        filters,
        emptyText: t('A job appears here once your code has posted it.'),
      }),
    ],
  };
}

/** @param {Row} job */
function payloadCard(job) {
  if (!seesAll()) {
    return card(t('Payload'), empty(t('Your role is not allowed to see this.')));
  }
  const isJson = 'payload' in job;
  const text = excerpt(isJson ? job.source : job.payload_base64, LONGEST_SHOWN);
  return card(isJson ? t('Payload') : t('Payload, as Base64'), h('pre', {}, text));
}

/** @type {import('../sitemap.js').PageMaker} */
export async function jobPage({ ids: [id] }) {
  const job = await get(path`jobs/${id}`);
  const trace = job.attempts
    .map((/** @type {Row} */ attempt) => attempt.trace)
    .filter(Boolean)
    .pop();

  return {
    title: t('Job {0}', job.id),
    badge: jobBadge(job),
    buttons: jobButtons(job, true),
    isLive: job.state !== 'succeeded',
    content: [
      errorNotice(job),
      blockedNotice(job),
      facts([
        [t('Queue'), link(path`queues/${job.queue}`, job.queue)],
        [t('Job name'), sameJobsLink('name', job.name)],
        [t('Group'), sameJobsLink('group', job.group)],
        [t('Tags'), tagLinks(job)],
        [t('Unique value'), job.unique],
        [t('Step'), job.step],
        [t('Scheduled for'), time(job.scheduled_for)],
        [t('Reference'), referenceLink(job)],
        [t('Batch'), batchLink(job)],
        [t('Priority'), job.priority],
        [t('Key'), job.key],
        [t('Due'), time(job.run_at)],
        [t('Lease ends'), time(job.lease_expires_at)],
      ]),
      trace && traceCard(trace),
      h('div', { class: 'columns' }, payloadCard(job), timeline(workEntries(job))),
      job.result !== null && card(t('Result'), h('pre', {}, json(job.result))),
    ],
  };
}
