import { call, find, get, ifUnchanged, may, path, seesAll, withQuery } from '../api.js';
import { action, retryFields } from '../dialog.js';
import { h } from '../dom.js';
import { excerpt, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { withPayload } from '../payload.js';
import { timeline, workEntries } from '../timeline.js';
import { badge, card, code, empty, facts, json, link, list, stateTabs } from '../widgets.js';
import {
  CLASSES,
  batchLink,
  cancelButton,
  errorNotice,
  referenceLink,
  retryAllButton,
} from './jobs.js';
import { optOutButton } from './suppressions.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../dialog.js').Field} Field */
/** @typedef {import('../dialog.js').Answers} Answers */

const STATES = [
  'queued',
  'sent',
  'delivered',
  'undelivered',
  'unknown',
  'held',
  'failed',
  'expired',
  'cancelled',
];
const STOPPED = ['unknown', 'held', 'failed', 'expired', 'cancelled'];
const PARAM = 'param:';

/** @type {import('../widgets.js').Column[]} */
export const MESSAGE_COLUMNS = [
  [t('Message'), (message) => link(path`messages/${message.id}`, code(message.id)), 'tight'],
  [t('To'), (message) => excerpt(message.to, 30), 'tight'],
  [t('State'), (message) => badge(message.state)],
  [t('Text'), (message) => excerpt(message.text ?? message.template, 60)],
  [t('Error'), (message) => excerpt(sentence(message.error ?? message.receipt?.error), 60)],
  [t('Created'), (message) => time(message.created_at)],
];

/** The class of the messages in each state that can be retried all at once. */
const RETRY_CLASSES = new Map([
  ['failed', undefined],
  ['held', 'content'],
  ['unknown', 'unknown'],
]);

/**
 * There is none on a page whose filter a retry cannot follow.
 * @param {Record<string, string>} query
 */
function retryShownButton(query) {
  const { state = 'failed', channel } = query;
  const isFollowed = Object.keys(query).every((name) =>
    ['state', 'channel', 'cursor'].includes(name),
  );
  const note =
    state === 'unknown'
      ? t('These may have arrived already.')
      : t('Verification codes are not retried.');
  const ofFailed = CLASSES.filter((name) => ![...RETRY_CLASSES.values()].includes(name));

  return (
    isFollowed &&
    RETRY_CLASSES.has(state) &&
    retryAllButton(
      'messages/retry',
      { channel, class: RETRY_CLASSES.get(state) },
      { note, classes: ofFailed },
    )
  );
}

/** @type {import('../sitemap.js').PageMaker} */
export async function messagesPage(place) {
  return {
    title: t('Messages'),
    buttons: [may('POST messages/retry') && retryShownButton(place.query)],
    content: [
      await list(place, 'messages', MESSAGE_COLUMNS, {
        filters: stateTabs(place, STATES),
        emptyText: t('A message appears here once your code or a campaign has sent it.'),
      }),
    ],
  };
}

/** @type {Map<string, string>} The key of each copy that is not known to have been made, by original. */
const copyKeys = new Map();

/**
 * A vendor takes only its own template, so there it is the parameters that can be edited.
 * @param {Row} message
 * @param {Row | null} template As it is now, which may have gained a field.
 * @returns {Field[]}
 */
function contentFields(message, template) {
  const params = message.params ?? {};

  if (message.template === null) {
    const isRequired = !message.html_size && message.channel !== 'webhook';
    return [{ name: 'text', label: t('Text'), type: 'lines', value: message.text, isRequired }];
  }
  return [...new Set([...Object.keys(params), ...(template?.fields ?? [])])].map((name) => ({
    name: PARAM + name,
    label: name,
    type: /[\r\n]/.test(params[name]) ? 'lines' : 'text',
    value: params[name],
    isRequired: !(name in params),
  }));
}

/** @param {Row} message */
function resendWarning({ attempts, actions }) {
  if (attempts.some((/** @type {Row} */ attempt) => attempt.outcome === 'unknown')) {
    return t('It may have arrived already.');
  }
  const isReplaced = actions.some((/** @type {Row} */ action) => action.by === 'topic');
  return isReplaced ? t('A newer message has replaced this one.') : undefined;
}

/**
 * Moves the parameters among the answers into `params`.
 * @param {Answers} answers
 */
function withParams(answers) {
  const entries = Object.entries(answers);
  const params = entries.filter(([name]) => name.startsWith(PARAM));
  const body = Object.fromEntries(entries.filter(([name]) => !name.startsWith(PARAM)));

  if (params.length > 0) {
    body.params = Object.fromEntries(
      params.map(([name, value]) => [name.slice(PARAM.length), value ?? '']),
    );
  }
  return body;
}

/**
 * @param {Row} message
 * @param {Field[]} content
 */
function resendButton(message, content) {
  /** @param {Answers} answers */
  function resend({ text, now, ...rest }) {
    const body = withParams({
      ...rest,
      delay: now ? 0 : undefined,
      text: text === message.text ? undefined : text,
    });
    return call('POST', path`messages/${message.id}/retry`, body, ifUnchanged(message));
  }

  /** @type {Field} */
  const early = {
    name: 'now',
    label: t('Send it now, instead of at its scheduled time.'),
    type: 'check',
  };
  const isAhead = Date.parse(message.run_at) > Date.now();
  const question = {
    title: t('Resend to {0}', message.to),
    note: resendWarning(message),
    fields: [...content, isAhead && early, ...retryFields(message.batch !== null)],
    verb: t('Resend'),
    act: resend,
  };
  return action(t('Edit and resend'), question, true);
}

/**
 * The parts that a copy must have too, as they are posted.
 * @param {Row} message
 */
function extrasOf({ link: url, from, to_name, other_to, cc, bcc, reply_to, headers, attachments }) {
  const files = attachments?.map((/** @type {Row} */ file) => ({ ...file, size: undefined }));
  return { link: url, from, to_name, other_to, cc, bcc, reply_to, headers, attachments: files };
}

/**
 * One that a provider has taken cannot be retried, so this makes another like it.
 * @param {Row} message
 * @param {Field[]} content
 */
function copyButton(message, content) {
  const { id, channel, to, kind, template, subject, reference, payload = null, source } = message;

  return action(t('Send again'), {
    title: t('Resend to {0}', to),
    note: t('This one was sent. The copy is a new message.'),
    fields: content,
    verb: t('Resend'),
    act: async (answers) => {
      // The same for each try, so that a lost reply does not send two.
      const key = copyKeys.get(id) ?? `again-${id}-${Date.now()}`;
      const fields = {
        channel,
        to,
        kind,
        template,
        subject,
        reference,
        key,
        copy_of: id,
        ...extrasOf(message),
        ...withParams(answers),
      };

      copyKeys.set(id, key);
      const copy = await call(
        'POST',
        'messages',
        payload === null ? fields : withPayload(fields, source),
      );
      copyKeys.delete(id);
      location.hash = path`#/messages/${copy.id}`;
    },
  });
}

/** @param {Row} message */
async function messageButtons(message) {
  if (message.fell_back_to) {
    return [];
  }

  const { state } = message;
  const template = message.template && (await find(path`templates/${message.template}`));
  const content = contentFields(message, template);
  const isCopyable = message.kind !== 'code' && (message.template !== null || !message.html_size);

  return [
    may('POST messages/*/retry') &&
      STOPPED.includes(state) &&
      !message.secret &&
      resendButton(message, content),
    may('POST messages') &&
      ['sent', 'delivered', 'undelivered'].includes(state) &&
      isCopyable &&
      copyButton(message, content),
    may('POST messages/*/cancel') &&
      ['queued', 'unknown', 'held', 'failed'].includes(state) &&
      cancelButton('messages', message, t('Cancel message {0}', message.id)),
    may('PUT suppressions/*') && message.channel !== 'webhook' && optOutButton(message),
  ];
}

/** @param {Row} message */
function textCard({ text, params, payload = null, source, secret }) {
  if (secret) {
    return card(t('Text'), empty(t('A login code is never shown.')));
  }
  if (payload !== null) {
    return card(t('Payload'), h('pre', {}, source));
  }
  if (text !== null) {
    return card(t('Text'), h('pre', { class: 'prose' }, text));
  }
  const why = seesAll() ? t('No content is stored.') : t('Your role is not allowed to see this.');
  return card(t('Text'), params ? h('pre', {}, json(params)) : empty(why));
}

/**
 * Gives the messages that it has fallen back from and to, and itself, in order.
 * @param {Row} message
 */
async function chainOf(message) {
  const chain = [message];

  for (let id = message.fallback_of; id; ) {
    const before = await find(path`messages/${id}`);
    chain.unshift(...(before ? [before] : []));
    id = before?.fallback_of;
  }
  for (let id = message.fell_back_to; id; ) {
    const next = await find(path`messages/${id}`);
    chain.push(...(next ? [next] : []));
    id = next?.fell_back_to;
  }
  return chain;
}

/** @param {Row[]} chain */
function chainTimeline(chain) {
  const entriesOf = (/** @type {Row} */ message) =>
    workEntries(message).map((entry) => ({
      ...entry,
      about: chain.length > 1 && link(path`messages/${message.id}`, word(message.channel)),
    }));
  return timeline(chain.flatMap(entriesOf));
}

/** @param {Row[]} [addresses] */
function addressList(addresses = []) {
  return addresses.map(({ address, name }) => (name ? `${name} <${address}>` : address)).join(', ');
}

/**
 * @param {Row} message
 * @param {Row} last The last message of its chain.
 * @returns {[string, import('../dom.js').Child][]}
 */
function extraFacts(message, last) {
  const attachments = (message.attachments ?? []).map(
    (/** @type {Row} */ { filename, size }) => `${filename ?? ''} (${Math.ceil(size / 1024)} KB)`,
  );
  const reserves = message.fallback.map(
    (/** @type {Row} */ { channel, to }) => `${word(channel)} ${to}`,
  );
  const instead = link(path`messages/${last.id}`, `${word(last.channel)} ${last.to}`);

  return [
    [t('Sent as'), addressList(message.from)],
    [t('Also to'), addressList(message.other_to)],
    [t('Cc'), addressList(message.cc)],
    [t('Bcc'), addressList(message.bcc)],
    [t('Reply to'), addressList(message.reply_to)],
    [t('Attachments'), attachments.join(', ')],
    [t('Link'), message.link],
    [t('If it does not get through'), reserves.join(', ')],
    [t('Fell back to'), last !== message && h('span', {}, instead, ' ', badge(last.state))],
  ];
}

/** @type {import('../sitemap.js').PageMaker} */
export async function messagePage({ ids: [id] }) {
  const message = await get(path`messages/${id}`);
  const chain = await chainOf(message);
  const last = chain[chain.length - 1];
  const { to } = message;

  return {
    title: t('Message {0}', message.id),
    badge: badge(message.state),
    buttons: await messageButtons(message),
    isLive: !['delivered', 'undelivered'].includes(last.state),
    content: [
      errorNotice(message),
      facts([
        [t('To'), seesAll() ? link(withQuery('search', { q: to }), to) : to],
        [t('Channel'), word(message.channel)],
        [t('Kind'), word(message.kind)],
        [t('Subject'), message.subject],
        ...extraFacts(message, last),
        [t('Template'), message.template],
        [t('Provider'), message.provider],
        [t('Segments'), message.segments],
        [t('Reference'), referenceLink(message)],
        [t('Batch'), batchLink(message)],
        [t('Due'), time(message.run_at)],
        [t('Expires'), time(message.expires_at)],
      ]),
      h('div', { class: 'columns' }, textCard(message), chainTimeline(chain)),
    ],
  };
}
