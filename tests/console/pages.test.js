// What must hold on every page. test_console.py has put markup into every field that takes a text.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';

import { CHINESE_TEXTS } from '../../console/chinese.js';
import {
  DESKTOP,
  PHONE,
  api,
  browser,
  checkAccess,
  everyRoute,
  visit,
  withPage,
} from './browser.js';

const MARKUP = '<script>alert(1)</script><img src=x>';

for (const [locale, viewport, colorScheme] of [
  ['en-US', DESKTOP, 'light'],
  ['zh-CN', PHONE, 'dark'],
]) {
  test(`each page fits, is accessible and shows markup as text: ${locale}`, () =>
    withPage({ token: 'operator', locale, viewport }, async (page) => {
      const withMarkup = [];

      await page.emulateMedia({ colorScheme });
      for (const route of [...(await everyRoute()), `search?q=${encodeURIComponent(MARKUP)}`]) {
        await visit(page, route);
        assert.doesNotMatch(await page.title(), /cannot be shown|无法显示/, route);
        assert.equal(await page.locator('main :is(script, img)').count(), 0, route);
        assert.equal(
          await page.evaluate(() => document.documentElement.scrollWidth),
          viewport.width,
          route,
        );
        await checkAccess(page, route);
        if ((await page.locator('main').innerText()).includes(MARKUP)) {
          withMarkup.push(route);
        }
      }
      assert.equal(await page.locator('nav a').count(), 22);
      assert.ok(withMarkup.length >= 18, `${withMarkup}`);

      await visit(page, 'templates');
      await page.locator('.heading button').click();
      await checkAccess(page, 'a dialog');
    }));
}

after(() => browser.close());

const SOURCE = ['', 'pages/']
  .flatMap((part) => {
    const folder = new URL(`../../console/${part}`, import.meta.url);
    const names = fs.readdirSync(folder).filter((name) => name.endsWith('.js'));
    return names.map((name) => fs.readFileSync(new URL(name, folder), 'utf8'));
  })
  .join('');

test('each route on which a button depends exists', async () => {
  const routes = (await api('routes')).items.map(
    ({ method, path }) => `${method} ${path.slice('/v1/'.length).replace(/\{\w+\}/g, '*')}`,
  );
  const asked = [...SOURCE.matchAll(/\bmay\('(.*?)'\)/g)].map((match) => match[1]);

  assert.ok(asked.length > 30);
  assert.deepEqual(
    asked.filter((route) => !routes.includes(route)),
    [],
  );
});

test('each text has its Chinese, with the same values', () => {
  const used = [...SOURCE.matchAll(/\bt\(\s*(['"])(.*?)\1[,)]/g)].map((match) => match[2]);
  const values = (text) => text.match(/\{\d\}/g)?.sort();

  assert.deepEqual(new Set(used), new Set(Object.keys(CHINESE_TEXTS)));
  for (const [english, chinese] of Object.entries(CHINESE_TEXTS)) {
    assert.deepEqual(values(chinese), values(english), english);
  }
});
