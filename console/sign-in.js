// Signing in and out, and changing one's own password.
import { call, caller, hasToken, setToken } from './api.js';
import { action, explain, labelled } from './dialog.js';
import { h } from './dom.js';
import { t } from './language.js';
import { button, buttonRow } from './widgets.js';

/** @typedef {import('./dom.js').Child} Child */

/** @param {string | null} token */
function restartWith(token) {
  setToken(token);
  location.reload();
}

/** @param {HTMLElement} fault It says why a try was refused. */
function passwordForm(fault) {
  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    try {
      await call('POST', 'sign-in', Object.fromEntries(new FormData(form)));
      restartWith(null);
    } catch (error) {
      fault.textContent = explain(error);
    }
  }

  const form = h(
    'form',
    { submit },
    labelled({ name: 'name', label: t('User name'), isRequired: true, autocomplete: 'username' }),
    labelled(passwordField('password', t('Password'), 'current-password')),
    h('button', { class: 'primary' }, t('Sign in')),
  );
  return form;
}

function tokenForm() {
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    restartWith(String(new FormData(form).get('token')).trim());
  }

  const field = labelled(passwordField('token', t('Or a token'), 'off'));
  const form = h('form', { submit }, field, h('button', {}, t('Use the token')));

  // A header cannot carry anything else.
  field.querySelector('input')?.setAttribute('pattern', '[ -~]+');
  return form;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string} [autocomplete]
 * @returns {import('./dialog.js').Field}
 */
export function passwordField(name, label, autocomplete = 'new-password') {
  return { name, label, type: 'password', isRequired: true, autocomplete };
}

/**
 * @param {Child} brand
 * @param {Child} languageButton
 */
export function showSignIn(brand, languageButton) {
  const refusal = hasToken() && t('That token is not valid.');
  const fault = h('p', { class: 'notice bad', role: 'alert' }, refusal);
  const card = h(
    'div',
    { class: 'card' },
    h('div', { class: 'heading' }, h('h1', { class: 'brand' }, brand), buttonRow(languageButton)),
    fault,
    passwordForm(fault),
    tokenForm(),
  );

  setToken(null);
  document.title = `${t('Sign in')} · bida`;
  document.body.replaceChildren(h('main', { class: 'entrance' }, card));
  card.querySelector('input')?.focus();
}

export function signOutButton() {
  async function signOut() {
    if (caller().account) {
      await call('POST', 'sign-out', {});
    }
    restartWith(null);
  }

  return (hasToken() || caller().account) && button(t('Sign out'), signOut);
}

export function changePasswordButton() {
  return (
    caller().account &&
    action(t('Change my password'), {
      title: t('Change my password'),
      note: t('You will be signed out everywhere else.'),
      fields: [
        passwordField('current_password', t('Current password'), 'current-password'),
        passwordField('password', t('New password, of 8 characters or more')),
        passwordField('again', t('The new password again')),
      ],
      verb: t('Save'),
      act: async ({ again, ...passwords }) => {
        if (again !== passwords.password) {
          throw new Error(t('The two new passwords differ.'));
        }
        await call('POST', 'change-password', passwords);
      },
    })
  );
}
