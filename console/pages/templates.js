// What messages say.
import { call, caller, find, ifUnchanged, may, path } from '../api.js';
import { action, parseTyped } from '../dialog.js';
import { excerpt, time } from '../format.js';
import { t, word } from '../language.js';
import { buttonRow, json, list } from '../widgets.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

/** This stands for each parameter, as codes and order numbers have about that many characters. */
const SAMPLE_VALUE = '000000';

/** @param {string} pattern */
async function segmentsHint(pattern) {
  const text = pattern.replace(/\{\{.*?\}\}/g, SAMPLE_VALUE);
  const { mainland, abroad } = await call('POST', 'messages/segments', { text });

  return t(
    'Segments of SMS: {0} in mainland China ({1} characters with the signature), {2} abroad. Each parameter counts as {3} characters.',
    mainland.segments,
    mainland.length,
    abroad.segments,
    SAMPLE_VALUE.length,
  );
}

/**
 * @param {Row} [template] A new one, if there is none.
 * @returns {import('../dialog.js').Question}
 */
function templateForm(template) {
  const idsLabel = t("Vendors' template ids, as JSON");
  const providers =
    Object.keys(template?.providers ?? {}).length > 0 ? json(template?.providers) : '';

  return {
    title: template ? `${t('Edit')}: ${template.name}` : t('New template'),
    note: t('Write {{name}} where a parameter goes.'),
    fields: [
      !template && { name: 'name', label: t('Name'), isRequired: true },
      caller().role !== 'marketing' && {
        name: 'isPromotion',
        label: t('It is only for promotions, and marketing may edit it.'),
        type: 'check',
        value: template?.kind === 'promotion',
      },
      { name: 'text', label: t('Text'), type: 'lines', value: template?.text, hint: segmentsHint },
      { name: 'subject', label: t('Subject, for e-mail'), value: template?.subject },
      { name: 'html', label: t('HTML, for e-mail'), type: 'lines', value: template?.html },
      { name: 'ids', label: idsLabel, type: 'lines', value: providers },
    ],
    verb: t('Save'),
    act: async ({ name = template?.name, ids, isPromotion = true, ...content }) => {
      if (!template && (await find(path`templates/${name}`))) {
        throw new Error(t('A template with this name already exists.'));
      }
      const channel = content.subject || content.html ? undefined : 'sms';
      const kind = isPromotion ? 'promotion' : undefined;
      const body = { ...content, channel, kind, providers: ids && parseTyped(ids, idsLabel) };
      const { waiting } = await call('PUT', path`templates/${name}`, body, ifUnchanged(template));
      return waiting > 0 && t('Saved. Waiting messages that will go out with it: {0}', waiting);
    },
  };
}

/** @param {Row} template */
function templateButtons(template) {
  const removal = action(t('Delete'), {
    title: `${t('Delete')}: ${template.name}`,
    verb: t('Delete'),
    act: () => call('DELETE', path`templates/${template.name}`, undefined, ifUnchanged(template)),
  });
  return may('PUT templates/*') && buttonRow(action(t('Edit'), templateForm(template)), removal);
}

/** @type {Column[]} */
const TEMPLATE_COLUMNS = [
  [t('Name'), (template) => template.name, 'tight'],
  [t('Text'), (template) => excerpt(template.text ?? template.subject, 120)],
  [t('Kind'), (template) => word(template.kind), 'tight'],
  [t('Parameters'), (template) => template.fields.join(', ')],
  [t('Updated'), (template) => time(template.updated_at)],
  [t('Action'), templateButtons, 'number'],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function templatesPage(place) {
  return {
    title: t('Templates'),
    buttons: [may('PUT templates/*') && action(t('New template'), templateForm(), true)],
    content: [
      await list(place, 'templates', TEMPLATE_COLUMNS, {
        emptyText: t('Add a template, and your campaigns and your code can use it by its name.'),
      }),
    ],
  };
}
