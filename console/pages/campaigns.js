// Campaigns: what a list would send, and how the sending goes.
import { get, may, path } from '../api.js';
import { h } from '../dom.js';
import { money, number, time } from '../format.js';
import { t, word } from '../language.js';
import { sentence } from '../sentences.js';
import { badge, card, facts, link, list, notice, progress, table, tiles } from '../widgets.js';
import {
  columnsButton,
  controlButton,
  deleteButton,
  newCampaignButton,
  renameButton,
  reportButton,
  restButton,
  sheetButton,
  startButton,
  testButton,
} from './campaign-forms.js';

/** @typedef {import('../api.js').Row} Row */
/** @typedef {import('../widgets.js').Column} Column */

const ACTIVE = ['scheduled', 'sending', 'paused'];
const DRAFTS = ['ready', 'refused'];
const TEXTS_SHOWN = 6;

/** @param {Row} campaign */
function progressBar({ counts, progress: { sent, failed, skipped }, batch }) {
  /** @type {[string, number][]} */
  const parts = [
    ['sent', sent],
    ['failed', failed],
    ['skipped', skipped],
  ];
  return batch && progress(parts, counts.recipients + counts.suppressed);
}

/** @type {Column[]} */
const COLUMNS = [
  [t('Name'), ({ id, name }) => link(path`campaigns/${id}`, name)],
  [t('State'), (campaign) => badge(campaign.state)],
  [t('Recipients'), (campaign) => number(campaign.counts.recipients), 'number'],
  [t('Cost'), (campaign) => money(campaign.cost), 'number'],
  [t('Progress'), progressBar],
  [t('By'), (campaign) => campaign.created_by],
  [t('When'), (campaign) => time(campaign.run_at ?? campaign.created_at)],
];

/** @type {import('../sitemap.js').PageMaker} */
export async function campaignsPage(place) {
  const emptyText = t('To send a promotion, write a template, then add a campaign with your list.');

  return {
    title: t('Campaigns'),
    buttons: [may('POST campaigns') && newCampaignButton()],
    isLive: true,
    content: [await list(place, 'campaigns', COLUMNS, { emptyText })],
  };
}

/** @param {Row} campaign */
function controls(campaign) {
  const { state, layout, counts, progress: sums } = campaign;
  const isDraft = DRAFTS.includes(state);
  const hasEnded =
    ['finished', 'cancelled'].includes(state) && campaign.run_at && sums.queued === 0;
  const canStart = state === 'scheduled' || (state === 'ready' && counts.recipients > 0);

  return [
    !ACTIVE.includes(state) && deleteButton(campaign),
    isDraft && layout?.sheets.length > 1 && sheetButton(campaign),
    isDraft && layout && campaign.code !== 'sheet_needed' && columnsButton(campaign),
    state === 'refused' && !campaign.code.endsWith('_needed') && newCampaignButton(),
    state === 'ready' && counts.already_sent > 0 && renameButton(campaign),
    hasEnded && sums.sent < counts.recipients && restButton(campaign),
    (ACTIVE.includes(state) || sums.queued > 0) && controlButton(campaign, 'cancel'),
    ACTIVE.includes(state) && controlButton(campaign, state === 'paused' ? 'resume' : 'pause'),
    canStart && testButton(campaign),
    canStart && startButton(campaign),
  ];
}

/** @param {Row} campaign */
function notices({ state, error, counts, template_changed: hasChanged, run_at: runAt }) {
  const isReady = state === 'ready';

  return [
    state === 'checking' &&
      notice('busy', t('bida is checking the list. Rows so far: {0}', number(counts.rows))),
    error && notice('bad', sentence(error)),
    isReady && counts.recipients > 0 && notice('busy', t('Nothing is sent until you press Start.')),
    state === 'scheduled' && notice('busy', t('It will start at'), ' ', time(runAt)),
    isReady &&
      counts.already_sent > 0 &&
      notice(
        'warn',
        t('Some have had a campaign of this name. To reach them again, use another name.'),
      ),
    isReady &&
      hasChanged &&
      notice('warn', t('The template has changed since the check, so the cost may differ.')),
  ];
}

/** @param {Row} campaign */
function figures({ batch, channel, counts, segments, cost, progress: sums }) {
  const leftOut = { label: t('Left out'), value: counts.rows - counts.recipients };
  const sending = [
    { label: word('sent'), value: sums.sent },
    { label: word('queued'), value: sums.queued },
    { label: word('failed'), value: sums.failed, isAlarming: true },
    { label: word('skipped'), value: sums.skipped },
  ];
  const price = [
    { label: t('Segments'), value: segments },
    { label: t('Estimate in yuan'), value: money(cost) },
  ];

  return tiles([
    { label: t('Recipients'), value: counts.recipients },
    leftOut,
    ...(batch ? sending : []),
    ...(channel === 'sms' ? price : []),
  ]);
}

/** @param {Row} campaign */
function matchCard({ layout, options }) {
  const columnAt = (/** @type {number} */ index) =>
    layout.headers[index] || t('Column {0}', index + 1);
  const rows = [
    { name: t('Recipient'), source: columnAt(layout.recipients) },
    ...layout.fields.map((/** @type {Row} */ { name, column }) => ({
      name,
      source: columnAt(column),
    })),
    ...Object.entries(options.params ?? {}).map(([name, value]) => ({
      name,
      source: t('For everyone: {0}', value),
    })),
  ];

  /** @type {Column[]} */
  const columns = [
    [t('Field'), (row) => row.name],
    [t('Taken from'), (row) => row.source],
  ];
  return card(t('Columns'), table(columns, rows));
}

/** @param {Row[]} samples */
function previewCard(samples) {
  const texts = samples
    .slice(0, TEXTS_SHOWN)
    .map(({ to, subject, text, error }) =>
      h(
        'li',
        {},
        h('small', { class: 'faint' }, to),
        h('p', {}, subject && h('strong', {}, subject, '\n'), text ?? sentence(error)),
      ),
    );
  return card(t('What customers will read'), h('ul', { class: 'texts' }, texts));
}

/** @type {Column[]} */
const LEFT_OUT_COLUMNS = [
  [t('Row'), (row) => row.line, 'tight'],
  [t('To'), (row) => row.to],
  [t('Outcome'), (row) => badge(row.outcome)],
  [t('Reason'), (row) => (row.outcome === 'title' ? row.reason : sentence(row.reason))],
];

/** @param {Row} campaign */
function campaignFacts(campaign) {
  const { batch, counts } = campaign;
  const causes = ['refused', 'suppressed', 'duplicates', 'already_sent', 'hidden']
    .filter((cause) => counts[cause] > 0)
    .map((cause) => `${word(cause)} ${number(counts[cause])}`);

  return facts([
    [t('File'), campaign.file_name],
    [t('Sheet'), campaign.layout?.sheet],
    [t('Template'), campaign.template],
    [t('Channel'), word(campaign.channel)],
    [t('Left out'), causes.join(' · ')],
    [t('By'), campaign.created_by],
    [t('Started'), campaign.state !== 'scheduled' && time(campaign.run_at)],
    [t('Batch'), batch && may('GET batches') && link(path`batches/${batch}`, t('Its messages'))],
  ]);
}

/** @type {import('../sitemap.js').PageMaker} */
export async function campaignPage(place) {
  const route = path`campaigns/${place.ids[0]}`;
  const campaign = await get(route);
  const { state, layout, preview, counts } = campaign;
  const isChecked = !['checking', 'refused'].includes(state);
  const hasRows = state !== 'checking' && counts.rows > 0 && may('GET campaigns/*/left-out');
  const more = { title: t('Who is left out'), emptyText: t('The check has left nobody out.') };

  return {
    title: campaign.name,
    badge: badge(state),
    buttons: [
      hasRows && reportButton(campaign),
      ...(may('POST campaigns') ? controls(campaign) : []),
    ],
    isLive: !DRAFTS.includes(state),
    content: [
      notices(campaign),
      progressBar(campaign),
      isChecked && figures(campaign),
      campaignFacts(campaign),
      layout &&
        preview.length > 0 &&
        h('div', { class: 'columns' }, previewCard(preview), matchCard(campaign)),
      hasRows && (await list(place, `${route}/left-out`, LEFT_OUT_COLUMNS, more)),
    ],
  };
}
