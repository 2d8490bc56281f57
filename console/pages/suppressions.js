// Who does not get messages.
import { call, may, path } from '../api.js';
import { action, reasonField } from '../dialog.js';
import { excerpt, time } from '../format.js';
import { t, word } from '../language.js';
import { buttonRow, list } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** The spelling of a recipient tells these. In a path, any other has its channel's name first. */
const CHANNELS_WITHOUT_PREFIX = ['sms', 'email', 'webhook'];

/** @param {Row} suppression */
function liftButton({ to, channel, cause, causes }) {
  const prefix = CHANNELS_WITHOUT_PREFIX.includes(channel) ? '' : `${channel}:`;
  const recipient = to.startsWith(prefix) ? to : prefix + to;
  return action(t('Lift'), {
    title: `${t('Lift')}: ${to}`,
    note:
      causes.length > 1
        ? t('This lifts only one cause: {0}. The others still apply.', word(cause))
        : t('They will get messages again.'),
    fields: [reasonField()],
    verb: t('Lift'),
    act: (answers) => call('DELETE', path`suppressions/${recipient}`, { ...answers, cause }),
  });
}

/** @type {Column[]} */
const SUPPRESSION_COLUMNS = [
  [t('To'), (suppression) => suppression.to],
  [t('Scope'), (suppression) => word(suppression.scope)],
  [t('Cause'), ({ causes }) => causes.map((/** @type {Row} */ one) => word(one.cause)).join(', ')],
  [t('Reason'), (suppression) => excerpt(suppression.reason)],
  [t('By'), (suppression) => suppression.by],
  [t('Created'), (suppression) => time(suppression.created_at)],
  [t('Action'), (suppression) => may('admin') && buttonRow(liftButton(suppression)), 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function suppressionsPage(place) {
  /** @type {import('../dialog.js').Question} */
  const question = {
    title: t('Suppress a recipient'),
    fields: [
      { name: 'to', label: t('Phone or e-mail address'), isRequired: true },
      {
        name: 'scope',
        label: t('Scope'),
        choices: [
          ['promotion', word('promotion')],
          ['all', word('all')],
        ],
      },
      reasonField(),
    ],
    verb: t('Save'),
    act: ({ to, ...rest }) => call('PUT', path`suppressions/${to}`, rest),
  };

  return {
    title: t('Suppressions'),
    buttons: [may('app') && action(t('Suppress a recipient'), question, true)],
    content: [await list(place, 'suppressions', SUPPRESSION_COLUMNS)],
  };
}
