// The pages for customers, at a phone's width and with scripts off.
// It saves a picture of each in the folder SCREENSHOTS, if that is set.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { PHONE, URL, browser } from './browser.js';

const { TRACKING_PATH, UNSUBSCRIBE_PATH, SCREENSHOTS } = process.env;
const WECHAT = 'Mozilla/5.0 (Linux; Android 14) Mobile Safari/537.36 MicroMessenger/8.0.50';

after(() => browser.close());

async function open(path, options) {
  const phone = { viewport: PHONE, userAgent: WECHAT, isMobile: true, javaScriptEnabled: false };
  const page = await browser.newPage({ ...phone, ...options });

  await page.goto(URL + path);
  return page;
}

async function expectPage(page, name, heading) {
  await page.getByRole('heading', { level: 1, name: heading, exact: true }).waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
  if (SCREENSHOTS) {
    await page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage: true });
  }
}

test('the tracking page has the shop, the status and the events, in both languages', async () => {
  const page = await open(TRACKING_PATH, { locale: 'zh-CN' });

  await expectPage(page, 'tracking-zh', '派送中');
  assert.ok(await page.locator('header img').evaluate((logo) => logo.naturalWidth > 0));
  assert.equal(await page.locator('.events li').count(), 3);

  await page.emulateMedia({ colorScheme: 'dark' });
  await page.getByRole('link', { name: 'English' }).click();
  await expectPage(page, 'tracking-en-dark', 'Out for delivery');
});

test('a wrong link says so', async () => {
  await expectPage(await open('/t/wrong', { locale: 'zh-CN' }), 'wrong', '链接无效');
});

test('the button unsubscribes', async () => {
  const page = await open(UNSUBSCRIBE_PATH, { locale: 'en-US' });

  await expectPage(page, 'unsubscribe-en', 'Unsubscribe from promotions');
  await page.getByRole('link', { name: '中文' }).click();
  await expectPage(page, 'unsubscribe-zh', '退订推广信息');
  await page.getByRole('button').click();
  await expectPage(page, 'unsubscribed-zh', '已退订');
});
