// Who does not get messages.
import { call, download, may, path, withQuery } from '../api.js';
import { action, explain, reasonField, toast } from '../dialog.js';
import { excerpt, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { button, buttonRow, list } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** The spelling of a recipient tells these. In a path, any other has its channel's name first. */
const CHANNELS_WITHOUT_PREFIX = ['sms', 'email', 'webhook'];

/** @param {Row} record A suppression or a message. */
function routeOf({ to, channel }) {
  const prefix = CHANNELS_WITHOUT_PREFIX.includes(channel) ? '' : `${channel}:`;
  return path`suppressions/${to.startsWith(prefix) ? to : prefix + to}`;
}

/** @type {import('../dialog.js').Field} */
const SCOPE_FIELD = {
  name: 'scope',
  label: t('What they will no longer get'),
  choices: [
    ['promotion', t('Promotions')],
    ['all', t('All messages, including login codes')],
  ],
};

/** @param {Row} message */
export function optOutButton(message) {
  return action(t('Record an opt-out'), {
    title: `${t('Record an opt-out')}: ${message.to}`,
    fields: [SCOPE_FIELD, reasonField()],
    verb: t('Save'),
    act: (answers) => call('PUT', routeOf(message), answers),
  });
}

/** @param {Row} answers */
async function importList({ list: { file, encoding }, ...options }) {
  const done = await call('POST', withQuery('suppressions.csv', { ...options, encoding }), file);
  const counts = [done.added, done.unchanged, done.refused, done.hidden].map(number);
  const summary = t(
    'Added: {0}. Listed already: {1}. Refused: {2}. Hidden rows left out: {3}.',
    ...counts,
  );
  const faults = done.faults.map((/** @type {Row} */ { line, reason }) =>
    t('Row {0}: {1}', line, sentence(reason)),
  );

  // The dialog stays open, as nobody must think that these people are suppressed.
  if (done.refused + done.hidden > 0) {
    dispatchEvent(new Event('changed'));
    throw new Error([summary, ...faults].join('\n'));
  }
  return summary;
}

function importButton() {
  return action(t('Import'), {
    title: t('Import a list'),
    note: t('It needs a column of phone numbers or e-mail addresses.'),
    fields: [
      { name: 'list', label: t('Drop an .xlsx or CSV file here'), type: 'sheet' },
      SCOPE_FIELD,
      reasonField(),
      { name: 'column', label: t('Header of the column, if there are several (optional)') },
      { name: 'sheet', label: t('Name of the sheet, if there are several (optional)') },
    ],
    verb: t('Import'),
    act: importList,
  });
}

function exportButton() {
  return button(t('Export'), () =>
    download('suppressions.xlsx', 'suppressions.xlsx').catch((error) => toast(explain(error))),
  );
}

/** @param {Row} suppression */
function liftButton(suppression) {
  const { to, cause, causes } = suppression;

  return action(t('Lift'), {
    title: `${t('Lift')}: ${to}`,
    note:
      causes.length > 1
        ? t('This lifts only one cause: {0}. The others still apply.', word(cause))
        : t('They will get messages again.'),
    fields: [reasonField()],
    verb: t('Lift'),
    act: (answers) => call('DELETE', routeOf(suppression), { ...answers, cause }),
  });
}

/** @type {Column[]} */
const SUPPRESSION_COLUMNS = [
  [t('To'), (suppression) => suppression.to],
  [t('Scope'), (suppression) => word(suppression.scope)],
  [t('Cause'), ({ causes }) => causes.map((/** @type {Row} */ one) => word(one.cause)).join(', ')],
  [t('Reason'), (suppression) => excerpt(sentence(suppression.reason))],
  [t('By'), (suppression) => suppression.by],
  [t('Created'), (suppression) => time(suppression.created_at)],
  [
    t('Action'),
    (suppression) => may('DELETE suppressions/*') && buttonRow(liftButton(suppression)),
    'number',
  ],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function suppressionsPage(place) {
  /** @type {import('../dialog.js').Question} */
  const question = {
    title: t('Suppress a recipient'),
    fields: [
      { name: 'to', label: t('Phone or e-mail address'), isRequired: true },
      SCOPE_FIELD,
      reasonField(),
    ],
    verb: t('Save'),
    act: ({ to, ...rest }) => call('PUT', path`suppressions/${to}`, rest),
  };

  return {
    title: t('Suppressions'),
    buttons: [
      may('GET suppressions.xlsx') && exportButton(),
      may('POST suppressions.csv') && importButton(),
      may('PUT suppressions/*') && action(t('Suppress a recipient'), question, true),
    ],
    content: [
      await list(place, 'suppressions', SUPPRESSION_COLUMNS, {
        emptyText: t(
          'Nobody is suppressed. If you have a list of people who have opted out, import it.',
        ),
      }),
    ],
  };
}
