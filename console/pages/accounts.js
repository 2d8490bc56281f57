// The people who sign in.
import { call, caller, hasToken, ifUnchanged, path } from '../api.js';
import { action } from '../dialog.js';
import { time } from '../format.js';
import { t, word } from '../language.js';
import { passwordField } from '../sign-in.js';
import { badge, buttonRow, list } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../dialog.js').Field} Field */

const ROLES = {
  support: t('Finds and resends messages'),
  marketing: t('Runs campaigns'),
  viewer: t('Sees no texts or whole phone numbers'),
  admin: t('Does everything for this tenant'),
  operator: t('Also runs the server'),
};

/** Nobody has had to sign in so far. The first account ends that, so it must be able to add more. */
function isFirstAccount() {
  return !hasToken() && !caller().account;
}

/**
 * @param {string} [value]
 * @returns {Field}
 */
function roleField(value) {
  const offered = Object.entries({ ...(value === 'app' && { app: word('app') }), ...ROLES }).filter(
    ([role]) => (role === 'operator' ? caller().role === role : !isFirstAccount()),
  );
  return {
    name: 'role',
    label: t('Role'),
    value,
    choices: offered.map(([role, duty]) => [role, `${word(role)} · ${duty}`]),
  };
}

function newPasswordField() {
  return passwordField('password', t('New password, of 8 characters or more'));
}

function addButton() {
  const question = {
    title: t('Add an account'),
    note: isFirstAccount()
      ? t('Once there is an account, everyone must sign in, and your code needs a token.')
      : t('Tell the person their password. They can change it after they have signed in.'),
    fields: [
      { name: 'name', label: t('User name'), isRequired: true },
      roleField(),
      newPasswordField(),
    ],
    verb: t('Save'),
    act: (/** @type {Row} */ { name, ...account }) =>
      call('PUT', path`accounts/${name.trim()}`, account, ifUnchanged()),
  };
  return action(t('Add an account'), question, true);
}

/** @param {Row} account */
function accountButtons({ name, role, disabled }) {
  const route = path`accounts/${name}`;
  const isOwn = caller().account && caller().name === name;

  /**
   * @param {string} label
   * @param {Field[]} fields
   * @param {import('../dialog.js').Question['act']} act
   */
  const change = (label, fields, act = (answers) => call('PUT', route, answers)) =>
    action(label, {
      title: `${label}: ${name}`,
      note: disabled ? undefined : t('This signs them out everywhere.'),
      fields,
      verb: label,
      act,
    });

  return (
    !isOwn &&
    (role !== 'operator' || caller().role === role) &&
    buttonRow(
      change(t('Change role'), [roleField(role)]),
      change(t('Set password'), [newPasswordField()]),
      change(disabled ? t('Enable') : t('Disable'), [], () =>
        call('PUT', route, { disabled: !disabled }),
      ),
      change(t('Delete'), [], () => call('DELETE', route)),
    )
  );
}

/** @type {import('../widgets.js').Column[]} */
const COLUMNS = [
  [t('User name'), (account) => account.name],
  [t('Role'), (account) => word(account.role)],
  [t('State'), (account) => badge(account.disabled ? 'disabled' : 'enabled')],
  [t('Last sign-in'), (account) => time(account.signed_in_at)],
  [t('Action'), accountButtons, 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function accountsPage(place) {
  const emptyText = t('Add an account for each person, so that nobody has to share a token.');

  return {
    title: t('Accounts'),
    buttons: [addButton()],
    content: [await list(place, 'accounts', COLUMNS, { emptyText })],
  };
}
