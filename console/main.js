// Shows the page that the address names, and keeps it up to date.
import { Refusal, loadStatus } from './api.js';
import { explain } from './dialog.js';
import { h, nodesOf } from './dom.js';
import { Frame, showEntrance } from './frame.js';
import { locale, t } from './language.js';
import { sentence } from './sentences.js';
import { locate } from './sitemap.js';
import { buttonRow, notice } from './widgets.js';

const REFRESH_MS = 5000;
const FOCUSABLE = 'h1, a, button';

/** @type {Frame | undefined} */
let frame;
let shownHash = '';
let latestVisit = 0;
let refreshTimer = 0;

/** @param {import('./api.js').Row} status */
function serverNotices(status) {
  return [
    status.fault && notice('bad', t('The store cannot be written: {0}', sentence(status.fault))),
    status.paused && notice('warn', t('bida was started with --paused, so nothing is sent.')),
  ];
}

/**
 * @param {unknown} error
 * @returns {import('./widgets.js').Page}
 */
function errorPage(error) {
  const mayPass = error instanceof Refusal && (error.code === 0 || error.code >= 500);
  return {
    title: t('This page cannot be shown'),
    content: [notice('bad', explain(error))],
    isLive: mayPass,
  };
}

/** @param {Frame} shown */
async function loadPage(shown) {
  const { place, make, section } = locate(location.hash);

  shown.markSection(section);
  if (make === undefined) {
    throw new Error(t('There is no such page.'));
  }
  return make(place);
}

/**
 * Whoever uses a keyboard keeps their place when a page is read again.
 * @param {Frame} shown
 * @param {import('./widgets.js').Page} page
 * @param {import('./dom.js').Child} notices
 */
function draw(shown, page, notices) {
  const { main } = shown;
  const focused = [...main.querySelectorAll(FOCUSABLE)].findIndex((node) => node.matches(':focus'));
  const label = document.activeElement?.textContent;
  const title = h('h1', { tabindex: -1 }, page.title);
  const heading = h(
    'div',
    { class: 'heading' },
    title,
    page.badge,
    buttonRow(...(page.buttons ?? [])),
  );

  document.title = `${page.title} · bida`;
  main.replaceChildren(...nodesOf([notices, heading, page.content]));

  const successor = /** @type {HTMLElement?} */ (main.querySelectorAll(FOCUSABLE)[focused]);

  if (location.hash !== shownHash) {
    shownHash = location.hash;
    shown.closeMenu();
    scrollTo(0, 0);
    shown.focusTitle();
  } else if (focused >= 0) {
    (successor?.textContent === label ? successor : title)?.focus({ preventScroll: true });
  }
}

function refreshUnlessInUse() {
  const isSelecting = getSelection()?.type === 'Range';

  if (document.hidden || document.querySelector('dialog') || isSelecting) {
    refreshTimer = setTimeout(refreshUnlessInUse, REFRESH_MS);
  } else {
    visit();
  }
}

async function visit() {
  const number = ++latestVisit;
  let notices = null;
  let page;

  clearTimeout(refreshTimer);
  frame?.main.setAttribute('aria-busy', String(location.hash !== shownHash));
  try {
    const status = await loadStatus();
    notices = serverNotices(status);
    frame ??= new Frame();
    page = await loadPage(frame);
  } catch (error) {
    if (error instanceof Refusal && error.code === 401) {
      frame = undefined;
      showEntrance();
      return;
    }
    page = errorPage(error);
  }

  // A slow page must not replace the one that was asked for after it.
  if (number !== latestVisit) {
    return;
  }
  if (frame === undefined) {
    document.body.replaceChildren(h('main', { class: 'entrance' }, page.content));
  } else {
    draw(frame, page, notices);
    frame.main.setAttribute('aria-busy', 'false');
  }
  if (page.isLive) {
    refreshTimer = setTimeout(refreshUnlessInUse, REFRESH_MS);
  }
}

document.documentElement.lang = locale;
shownHash = location.hash;
addEventListener('hashchange', () => {
  document.querySelector('dialog')?.close();
  visit();
});
addEventListener('changed', visit);
visit();
