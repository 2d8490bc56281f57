// A field that takes a spreadsheet. For a CSV file that is not UTF-8, it asks for the encoding.
import { h } from './dom.js';
import { t } from './language.js';

const SAMPLE_SIZE = 256 * 1024;
const PREVIEW_LINES = 2;
const PREVIEW_WIDTH = 60;

/** The browser and the server both know each of these names. */
const ENCODINGS = [
  ['gb18030', t('Simplified Chinese (GBK)')],
  ['big5', t('Traditional Chinese (Big5)')],
  ['utf-16', t('Unicode text (UTF-16)')],
  ['windows-1252', t('Western European')],
];

/** @param {File} file */
async function needsEncoding(file) {
  const decoder = new TextDecoderStream('utf-8', { fatal: true });
  const reading = () => file.stream().pipeThrough(decoder).pipeTo(new WritableStream());

  return (
    !/\.xlsx?$/i.test(file.name) &&
    reading().then(
      () => false,
      () => true,
    )
  );
}

/**
 * Only lines that are not plain ASCII tell one encoding from another.
 * @param {ArrayBuffer} sample
 * @param {string} encoding
 */
function preview(sample, encoding) {
  const lines = new TextDecoder(encoding).decode(sample).split(/[\r\n]+/);
  const telling = lines.filter((line) => /\P{ASCII}/u.test(line));
  const shown = (telling.length > 0 ? telling : lines).slice(0, PREVIEW_LINES);

  return shown.map((line) => line.slice(0, PREVIEW_WIDTH)).join('\n');
}

/** @param {File} file */
async function encodingChoice(file) {
  const sample = await file.slice(0, SAMPLE_SIZE).arrayBuffer();
  const options = ENCODINGS.map(([encoding, name]) =>
    h(
      'label',
      { class: 'check' },
      h('input', { type: 'radio', name: 'encoding', value: encoding, required: true }),
      h('span', {}, name, h('samp', {}, preview(sample, encoding))),
    ),
  );
  const question = t('The file is not UTF-8. Which of these reads correctly?');

  return h('fieldset', {}, h('legend', {}, question), options);
}

/**
 * @param {string} name
 * @param {string} label
 */
export function sheetInput(name, label) {
  const input = h('input', { type: 'file', name, required: true, accept: '.xlsx,.csv,.txt,.tsv' });
  const choice = h('div', { class: 'hint' });

  input.addEventListener('change', async () => {
    const file = input.files?.[0];
    const question = file && (await needsEncoding(file)) && (await encodingChoice(file));

    if (file === input.files?.[0]) {
      choice.replaceChildren(...(question ? [question] : []));
    }
  });
  return [h('label', {}, label, input), choice];
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function chosenSheet(form, name) {
  const answers = new FormData(form);
  const file = /** @type {File} */ (answers.get(name));

  if (file.size === 0) {
    throw new Error(t('The file is empty.'));
  }
  return { file, encoding: answers.get('encoding') ?? undefined };
}
