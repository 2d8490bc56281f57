// What must hold on every page. test_console.py has put markup into every field that takes a text.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';

import axe from 'axe-core';

import { CHINESE_TEXTS } from '../../console/chinese.js';
import { DESKTOP, PHONE, browser, everyRoute, visit, withPage } from './browser.js';

const MARKUP = '<script>alert(1)</script><img src=x>';

async function checkAccess(page, where) {
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ resultTypes: ['violations'] }),
  );
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  const found = serious.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
  );
  assert.deepEqual(found, [], where);
}

for (const [locale, viewport, colorScheme] of [
  ['en-US', DESKTOP, 'light'],
  ['zh-CN', PHONE, 'dark'],
]) {
  test(`each page fits, is accessible and shows markup as text: ${locale}`, () =>
    withPage({ token: 'operator', locale, viewport }, async (page) => {
      const withMarkup = [];

      await page.emulateMedia({ colorScheme });
      await page.evaluate(axe.source);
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
      assert.ok(withMarkup.length >= 18, `${withMarkup}`);

      await visit(page, 'templates');
      await page.locator('.heading button').click();
      await checkAccess(page, 'a dialog');
    }));
}

after(() => browser.close());

test('each text has its Chinese, with the same values', () => {
  const folder = new URL('../../console/', import.meta.url);
  const files = ['', 'pages/'].flatMap((part) => {
    const names = fs.readdirSync(new URL(part, folder)).filter((name) => name.endsWith('.js'));
    return names.map((name) => fs.readFileSync(new URL(part + name, folder), 'utf8'));
  });
  const used = [...files.join('').matchAll(/\bt\(\s*(['"])(.*?)\1[,)]/g)].map((match) => match[2]);
  const values = (text) => text.match(/\{\d\}/g)?.sort();

  assert.deepEqual(new Set(used), new Set(Object.keys(CHINESE_TEXTS)));
  for (const [english, chinese] of Object.entries(CHINESE_TEXTS)) {
    assert.deepEqual(values(chinese), values(english), english);
  }
});
