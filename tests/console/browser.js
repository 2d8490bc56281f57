// Debian's Chromium, on the server that test_console.py has started and filled.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import axe from 'axe-core';
import { chromium } from 'playwright-core';

export const URL = process.env.BIDA_URL;
export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 375, height: 740 };

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking'];

const executablePath = execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();

/** It is slow to start, so all pages share it. Close it once they are done. */
export const browser = await chromium.launch({ executablePath, args: QUIET });

/**
 * Gives `work` a page, with a storage of its own. Any error in it, or any request to elsewhere,
 * fails the test.
 */
export async function withPage({ token, locale = 'en-US', viewport = DESKTOP }, work) {
  const page = await browser.newPage({ locale, viewport });
  const faults = [];

  try {
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => request.url().startsWith(URL) || faults.push(request.url()));
    page.on('console', (entry) => /Policy|Trusted/.test(entry.text()) && faults.push(entry.text()));

    await page.goto(URL);
    if (token) {
      await page.locator('input[name=token]').fill(token);
      await page.keyboard.press('Enter');
      await page.locator('main[aria-busy=false]').waitFor();
    }
    await work(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

export async function api(route) {
  const reply = await fetch(`${URL}/v1/${route}`, {
    headers: { Authorization: 'Bearer operator' },
  });
  return reply.json();
}

/** As a colleague would, behind the page's back. Gives the reply as a text. */
export async function meanwhile(method, route, body) {
  const headers = { Authorization: 'Bearer operator' };
  const reply = await fetch(`${URL}/v1/${route}`, { method, headers, body: JSON.stringify(body) });
  assert.ok(reply.ok, route);
  return reply.text();
}

/** Fails if axe finds anything serious in what the page shows now. */
export async function checkAccess(page, where) {
  if (await page.evaluate(() => globalThis.axe === undefined)) {
    await page.evaluate(axe.source);
  }
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ resultTypes: ['violations'] }),
  );
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  const found = serious.map(
    ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
  );
  assert.deepEqual(found, [], where);
}

export function press(page, name) {
  return page.getByRole('button', { name, exact: true }).last().click();
}

/** Shows a page, and waits until it is drawn. */
export async function visit(page, route) {
  await page.evaluate((hash) => {
    document.querySelector('h1').remove();
    location.hash = hash;
    dispatchEvent(new Event('changed'));
  }, `#/${route}`);
  await page.locator('h1').waitFor();
}

/** One of each kind of page. */
export async function everyRoute() {
  const first = async (list) => (await api(list)).items[0].id;
  const lists = ['queues', 'jobs', 'dead-letters', 'batches', 'messages', 'templates'];
  lists.push('suppressions', 'parcels', 'unmapped-codes', 'collectors', 'packets', 'blocks');

  return [
    '?period=5m',
    ...lists,
    'audits',
    'alerts',
    'actions',
    'schedules',
    'workers',
    'nodes',
    'usage',
    'usage?by=template',
    'replies',
    'verifications',
    'accounts',
    'campaigns',
    `campaigns/${await first('campaigns')}`,
    'search?q=13800138000',
    'queues/invoices',
    'parcels/sf/SF1234567890',
    'carriers/sf',
    'collectors/calls',
    'packets/spring-1',
    `jobs/${await first('jobs?state=failed')}`,
    `batches/${await first('batches')}`,
    `messages/${await first('messages?state=held')}`,
    `audits/${await first('audits')}`,
  ];
}
