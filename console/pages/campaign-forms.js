// What a person can do with a campaign.
import { call, download, get, path, withQuery } from '../api.js';
import { action, explain, reasonField, toast } from '../dialog.js';
import { money, number } from '../format.js';
import { isChinese, t, word } from '../language.js';
import { button } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../dialog.js').Field} Field */
/** @typedef {import('../dialog.js').Question} Question */

const CHANNELS = ['sms', 'email', 'wechat', 'inbox'];
const MOST_TEMPLATES = 1000;
const CHECK_WAIT_SECONDS = 3;
const NIGHT_BEGINS = 21;
const NIGHT_ENDS = 8;

/**
 * @param {string[]} names
 * @returns {[string, string][]}
 */
function choicesOf(names) {
  return names.map((name) => [name, name]);
}

/** @param {Row} options */
async function check(options) {
  const { id } = await call('POST', 'campaigns', { ...options, wait: CHECK_WAIT_SECONDS });
  location.hash = path`#/campaigns/${id}`;
  return t('Nothing has been sent yet.');
}

/** @returns {Promise<Question>} */
async function newCampaignForm() {
  const { items } = await get('templates', { limit: MOST_TEMPLATES });
  const names = items.map((/** @type {Row} */ template) => template.name);
  const offered = names.length > 1 ? ['', ...names] : names; // so that none is sent by oversight

  if (names.length === 0) {
    location.hash = '#/templates';
    throw new Error(t('First add a template, which is the text that customers get.'));
  }
  return {
    title: t('New campaign'),
    note: t('The list needs a column of recipients, and one for each field of the template.'),
    fields: [
      { name: 'list', label: t('Drop an .xlsx or CSV file here'), type: 'sheet' },
      { name: 'template', label: t('Template'), choices: choicesOf(offered), isRequired: true },
      { name: 'channel', label: t('Channel'), choices: CHANNELS.map((one) => [one, word(one)]) },
      { name: 'name', label: t('Name (optional). Campaigns of one name reach each person once.') },
    ],
    verb: t('Check the list'),
    act: async ({ list: { file, encoding }, template, channel, name }) => {
      const uploaded = await call('POST', withQuery('files', { name: file.name }), file);
      return check({ name: name?.trim(), file: uploaded.id, template, channel, encoding });
    },
  };
}

export function newCampaignButton() {
  return action(t('New campaign'), newCampaignForm, true);
}

/**
 * A check cannot be changed, so this makes another of the same file.
 * @param {Row} campaign
 * @param {Row} changes
 */
async function checkAgain({ id, options }, changes) {
  const outcome = await check({ ...options, ...changes });
  await call('DELETE', path`campaigns/${id}`);
  return outcome;
}

/** @param {Row} campaign */
export function renameButton(campaign) {
  return action(t('Use another name'), {
    title: t('Use another name'),
    note: t('Those who have had a campaign of the old name will get this one too.'),
    fields: [{ name: 'name', label: t('Name'), isRequired: true }],
    verb: t('Check the list'),
    act: ({ name }) => checkAgain(campaign, { name: name.trim() }),
  });
}

/** @param {Row} campaign */
export function restButton({ options }) {
  return action(t('Send to the rest'), {
    title: t('Send to the rest'),
    note: t('This checks the list again, and leaves out whoever has had the message.'),
    verb: t('Check the list'),
    act: () => check({ ...options, rerun: false }),
  });
}

/** @param {Row} campaign */
export function sheetButton(campaign) {
  const { sheets, sheet } = campaign.layout;

  /** @type {Question} */
  const question = {
    title: t('Choose the sheet'),
    fields: [{ name: 'sheet', label: t('Sheet'), choices: choicesOf(sheets), value: sheet }],
    verb: t('Check the list'),
    act: (answers) => checkAgain(campaign, answers),
  };
  return action(t('Choose the sheet'), question, campaign.code === 'sheet_needed');
}

/** @param {Row} campaign */
export function columnsButton(campaign) {
  const { headers, recipients, fields } = campaign.layout;
  const { params = {} } = campaign.options;
  /** @type {Row[]} */
  const needs = [...fields, ...Object.keys(params).map((name) => ({ name }))];
  /** @type {[string, string][]} */
  const choices = [['', t('Find it by its name')], ...choicesOf(headers.filter(Boolean))];

  /** @param {Row} answers */
  function act(answers) {
    const given = (/** @type {string} */ kind) =>
      Object.fromEntries(needs.map(({ name }) => [name, answers[`${kind}:${name}`]]));
    const { column } = answers;

    return checkAgain(campaign, { column, columns: given('column'), params: given('value') });
  }

  const inputs = needs.flatMap(({ name, column }) => [
    { name: `column:${name}`, label: t('Column of {0}', name), choices, value: headers[column] },
    { name: `value:${name}`, label: t('Or the same {0} for everyone', name), value: params[name] },
  ]);
  const question = {
    title: t('Match the columns'),
    fields: [
      { name: 'column', label: t('Column of the recipients'), choices, value: headers[recipients] },
      ...inputs,
    ],
    verb: t('Check the list'),
    act,
  };
  return action(t('Match the columns'), question, campaign.code === 'column_needed');
}

/** @param {Row} campaign */
export function testButton({ id, channel }) {
  const label = channel === 'sms' ? t('Your own phone number') : t('Your own address');

  return action(t('Send a test'), {
    title: t('Send a test'),
    note: t('You get what the first recipient will get.'),
    fields: [{ name: 'to', label, isRequired: true }],
    verb: t('Send'),
    act: async (answers) => {
      const { to } = await call('POST', path`campaigns/${id}/test`, answers);
      return t('The test is on its way to {0}.', to);
    },
  });
}

/** @param {Row} answers */
async function nightWarning({ at }) {
  const hour = (at ? new Date(at) : new Date()).getHours();
  const isNight = hour >= NIGHT_BEGINS || hour < NIGHT_ENDS;

  return isNight
    ? t('That is at night. A message may wake your customers, so choose a time by day.')
    : '';
}

/** @param {Row} campaign */
export function startButton({ id, state, counts, cost, rate: oldRate, run_at: runAt }) {
  const label = state === 'ready' ? t('Start') : t('Change the time');
  const recipients = number(counts.recipients);
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

  /** @type {Question} */
  const question = {
    title: label,
    note:
      cost > 0
        ? t('Recipients: {0}. Cost: {1} yuan.', recipients, money(cost))
        : t('Recipients: {0}.', recipients),
    fields: [
      {
        name: 'at',
        label: t('Time in {0} (leave empty for now)', timeZone),
        type: 'datetime-local',
        value: runAt && new Date(runAt).toLocaleString('sv-SE').replace(' ', 'T').slice(0, -3),
      },
      {
        name: 'rate',
        label: t('Most messages a second (optional)'),
        value: oldRate && `${oldRate}`,
      },
    ],
    preview: nightWarning,
    verb: label,
    act: ({ at, rate = 0 }) =>
      call('POST', path`campaigns/${id}/start`, { run_at: at && new Date(at).toISOString(), rate }),
  };
  return action(label, question, true);
}

/**
 * @param {Row} campaign
 * @param {'pause' | 'resume' | 'cancel'} verb
 */
export function controlButton({ id, name }, verb) {
  const label = { pause: t('Pause'), resume: t('Resume'), cancel: t('Cancel the campaign') }[verb];

  /** @type {Question} */
  const question = {
    title: `${label}: ${name}`,
    note: verb === 'cancel' ? t('What has not been sent yet will not be sent.') : undefined,
    fields: [reasonField()],
    verb: label,
    act: (answers) => call('POST', path`campaigns/${id}/${verb}`, answers),
  };
  return action(label, question, verb === 'resume');
}

/** @param {Row} campaign */
export function deleteButton({ id, name }) {
  return action(t('Delete'), {
    title: `${t('Delete')}: ${name}`,
    note: t('This deletes the list and its report.'),
    verb: t('Delete'),
    act: async () => {
      await call('DELETE', path`campaigns/${id}`);
      location.hash = '#/campaigns';
    },
  });
}

/** @param {Row} campaign */
export function reportButton({ id, name, state }) {
  const route = withQuery(path`campaigns/${id}/report.xlsx`, { lang: isChinese ? 'zh' : 'en' });

  function save() {
    toast(t('The report is being prepared.'));
    download(route, `${name}.xlsx`).catch((error) => toast(explain(error)));
  }

  return button(t('Download the report'), save, state === 'finished');
}
