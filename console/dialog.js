// Asking before a change, and saying how it went.
import { Refusal } from './api.js';
import { h } from './dom.js';
import { t } from './language.js';
import { sentence } from './sentences.js';
import { chosenSheet, sheetInput } from './sheet-input.js';
import { button, buttonRow } from './widgets.js';

const TOAST_MS = 6000;

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {'text' | 'lines' | 'check' | 'password' | 'date' | 'datetime-local' | 'sheet'} [type]
 * @property {[value: string, label: string][]} [choices] Makes it a list to choose from.
 * @property {string | boolean | null} [value]
 * @property {boolean} [isRequired]
 * @property {string} [autocomplete]
 * @property {(typed: string) => Promise<string>} [hint] Says something of the text as it is typed.
 */

/** @typedef {Record<string, any>} Answers A text that is left empty is undefined. */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [note]
 * @property {(Field | false)[]} [fields]
 * @property {(answers: Answers) => Promise<string>} [preview] Says what the answers would do.
 * @property {string} verb On the button.
 * @property {(answers: Answers) => Promise<unknown>} act A string that it gives is shown.
 */

/** Always in the document, so that screen readers notice what is put into it. */
export const toasts = h('div', { class: 'toast', role: 'status' });

/** @param {string} text */
export function toast(text) {
  const line = h('p', {}, text);
  toasts.replaceChildren(line);
  setTimeout(() => line.remove(), TOAST_MS);
}

/** @param {unknown} error */
function isOutdated(error) {
  return error instanceof Refusal && error.code === 412;
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof Refusal && error.code === 0) {
    return t('bida is not responding. If you were changing something, check whether it was saved.');
  }
  if (isOutdated(error)) {
    return t(
      'Someone else has changed this, so nothing was saved. The page now shows their version.',
    );
  }
  if (error instanceof Refusal) {
    return sentence(error.message);
  }
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} text
 * @param {string} label Of the field that it was typed into.
 */
export function parseTyped(text, label) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(t('{0} is not valid JSON.', label));
  }
}

/**
 * @param {boolean} [isRequired]
 * @returns {Field}
 */
export function reasonField(isRequired = false) {
  return { name: 'reason', label: isRequired ? t('Reason') : t('Reason (optional)'), isRequired };
}

/**
 * What a retry of a batch, or of one of its items, must say.
 * @param {boolean} isInBatch
 * @returns {Field[]}
 */
export function retryFields(isInBatch) {
  const label = t('I have checked that doing this work again does no harm.');
  /** @type {Field} */
  const check = { name: 'idempotency_checked', label, type: 'check', isRequired: true };
  return isInBatch ? [reasonField(true), check] : [reasonField()];
}

/**
 * @param {HTMLTextAreaElement} input
 * @param {NonNullable<Field['hint']>} describe
 */
function hintFor(input, describe) {
  const hint = h('small', { class: 'faint hint', 'aria-live': 'polite' });

  async function update() {
    const typed = input.value;
    const text = typed === '' ? '' : await describe(typed).catch(explain);

    if (typed === input.value) {
      hint.textContent = text;
    }
  }

  input.addEventListener('input', update);
  update();
  return hint;
}

/** @param {Field} field */
export function labelled(field) {
  const {
    name,
    label,
    type = 'text',
    choices,
    value,
    isRequired,
    hint,
    autocomplete = 'off',
  } = field;
  const common = { name, required: isRequired };

  if (type === 'check') {
    const box = h('input', { ...common, type: 'checkbox', checked: value });
    return h('label', { class: 'check' }, box, label);
  }
  if (choices) {
    const options = choices.map(([key, text]) =>
      h('option', { value: key, selected: key === value }, text),
    );
    return h('label', {}, label, h('select', common, options));
  }
  if (type === 'lines') {
    const area = h('textarea', { ...common, rows: 5 }, String(value ?? ''));
    return h('label', {}, label, area, hint && hintFor(area, hint));
  }
  return h('label', {}, label, h('input', { ...common, type, value, autocomplete }));
}

/**
 * A text area gives every line break as \n, which must not count as an edit.
 * @param {string} typed
 * @param {Field['value']} given
 */
function typedText(typed, given) {
  if (typeof given !== 'string' || !given.includes('\r')) {
    return typed || undefined;
  }
  if (typed === given.replace(/\r\n?/g, '\n')) {
    return given;
  }
  return typed.replaceAll('\n', '\r\n') || undefined;
}

/**
 * @param {HTMLFormElement} form
 * @param {Field[]} fields
 */
function answersOf(form, fields) {
  const pairs = fields.map(({ name, type, value }) => {
    const input = /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

    if (type === 'sheet') {
      return [name, chosenSheet(form, name)];
    }
    return [name, type === 'check' ? input.checked : typedText(input.value, value)];
  });
  return Object.fromEntries(pairs);
}

/**
 * Stays open, with the cause, if the change is refused. Once it is made, the page is read again.
 * @param {Question} question
 */
export function ask({ title, note, fields: maybeFields = [], preview, verb, act }) {
  const fields = maybeFields.filter((field) => field !== false);
  const fault = h('p', { class: 'notice bad', role: 'alert' });
  const outlook = h('p', { class: 'notice warn', 'aria-live': 'polite' });
  const confirm = h('button', { class: 'primary' }, verb);
  const back = button(t('Back'), () => dialog.close());

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const outcome = await act(answersOf(form, fields));
      dialog.close();
      toast(typeof outcome === 'string' ? outcome : t('Done.'));
      dispatchEvent(new Event('changed'));
    } catch (error) {
      fault.textContent = explain(error);
      confirm.disabled = isOutdated(error);
      (confirm.disabled ? back : confirm).focus();
      if (confirm.disabled) {
        dispatchEvent(new Event('changed'));
      }
    }
  }

  let previewCount = 0;

  /** Nothing can be saved until the latest answers have been previewed. */
  async function change() {
    if (preview === undefined) {
      return;
    }
    const number = ++previewCount;

    confirm.disabled = true;
    outlook.textContent = t('Counting…');
    const text = await preview(answersOf(form, fields)).catch(explain);
    if (number === previewCount) {
      outlook.textContent = text;
      confirm.disabled = false;
    }
  }

  const form = h(
    'form',
    { submit },
    h('h2', { id: 'question' }, title),
    note && h('p', { class: 'faint' }, note),
    fields.map((field) =>
      field.type === 'sheet' ? sheetInput(field.name, field.label) : labelled(field),
    ),
    preview && outlook,
    fault,
    buttonRow(back, confirm),
  );
  const dialog = h('dialog', { 'aria-labelledby': 'question' }, form);

  for (const input of form.querySelectorAll('select, [type=checkbox], [type=datetime-local]')) {
    input.addEventListener('change', change);
  }
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  change();
}

/**
 * A button that asks.
 * @param {string} label
 * @param {Question | (() => Promise<Question>)} question A function, if it needs fresh figures.
 * @param {boolean} [isPrimary]
 */
export function action(label, question, isPrimary = false) {
  async function click() {
    try {
      ask(typeof question === 'function' ? await question() : question);
    } catch (error) {
      toast(explain(error));
    }
  }
  return button(label, click, isPrimary);
}
