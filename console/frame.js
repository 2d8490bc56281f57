// What surrounds every page: the search box and the menu.
import { caller, may, withQuery } from './api.js';
import { toasts } from './dialog.js';
import { h, svg } from './dom.js';
import { isChinese, switchLanguage, t, word } from './language.js';
import { changePasswordButton, showSignIn, signOutButton } from './sign-in.js';
import { menuGroups } from './sitemap.js';
import { button, buttonRow } from './widgets.js';

function brand() {
  const icon = h('img', { src: 'console/icon.svg', alt: '', width: 28, height: 28 });
  return [icon, 'bida', h('small', { lang: 'zh-CN' }, '必达')];
}

function languageButton() {
  const made = button(isChinese ? 'English' : '中文', switchLanguage);
  made.lang = isChinese ? 'en' : 'zh-CN';
  return made;
}

export function showEntrance() {
  showSignIn(brand(), languageButton());
}

function searchBox() {
  const hint = t('Phone, tracking number, id or reference');
  const input = h('input', {
    type: 'search',
    placeholder: hint,
    'aria-label': hint,
    required: true,
  });

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    location.hash = withQuery('#/search', { q: input.value.trim() });
    dispatchEvent(new Event('changed')); // in case it is the same search again
  }

  addEventListener('keydown', (event) => {
    if (event.key === '/' && !document.activeElement?.matches('input, textarea, select')) {
      event.preventDefault();
      input.select();
    }
  });
  return h(
    'form',
    { class: 'search', role: 'search', submit },
    input,
    h('button', {}, t('Search')),
  );
}

function menu() {
  const groups = menuGroups().map(({ title, entries }) => {
    const links = entries.map(({ route, label, icon }) => {
      const shape = svg('path', { d: icon });
      const picture = svg(
        'svg',
        { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' },
        shape,
      );
      return h('a', { href: `#/${route}` }, picture, label);
    });
    return h('div', { role: 'group', 'aria-label': title }, title && h('small', {}, title), links);
  });
  return h(
    'nav',
    { class: 'side', id: 'menu', 'aria-label': t('Menu') },
    groups,
    buttonRow(changePasswordButton()),
  );
}

export class Frame {
  main = h('main');
  #menu = menu();
  #toggle = button(t('Menu'), () => this.#setOpen(!this.#menu.classList.contains('open')));

  constructor() {
    const { name, role, tenant } = caller();
    const who = [name, word(role), tenant !== 'default' && tenant].filter(Boolean);
    const skip = button(t('Skip to the page'), () => this.focusTitle());
    const top = h(
      'header',
      { class: 'top' },
      skip,
      h('a', { class: 'brand', href: '#/' }, brand()),
      may('GET messages') && searchBox(),
      h('span', { class: 'who' }, who.join(' · ')),
      languageButton(),
      signOutButton(),
      this.#toggle,
    );

    skip.className = 'skip';
    this.#toggle.className = 'menu';
    this.#toggle.setAttribute('aria-controls', 'menu');
    this.#menu.addEventListener('click', () => this.closeMenu());
    this.closeMenu();
    document.body.replaceChildren(h('div', { class: 'frame' }, top, this.#menu, this.main), toasts);
  }

  /** @param {boolean} isOpen On a phone; elsewhere it always is. */
  #setOpen(isOpen) {
    this.#menu.classList.toggle('open', isOpen);
    this.#toggle.setAttribute('aria-expanded', String(isOpen));
  }

  closeMenu() {
    this.#setOpen(false);
  }

  /** @param {string} section The route of an entry in the menu. */
  markSection(section) {
    for (const link of this.#menu.querySelectorAll('a')) {
      link.ariaCurrent = link.hash === `#/${section}` ? 'page' : null;
    }
  }

  focusTitle() {
    this.main.querySelector('h1')?.focus({ preventScroll: true });
  }
}
