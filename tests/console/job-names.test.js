// What people did in Horizon. test_console.py has run jobs of two classes, and some have failed.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { api, browser, press, visit, withPage } from './browser.js';

after(() => browser.close());

test('a job is found by its class, its UUID or a tag, and its trace is folded', () =>
  withPage({}, async (page) => {
    await page.locator('h1').waitFor();
    for (const [text, count] of [
      ['App\\Jobs\\Ship', 3],
      ['App\\Models\\Order:1', 2],
      ['uuid-Ship-0', 1],
    ]) {
      await visit(page, `search?q=${encodeURIComponent(text)}`);
      assert.equal(await page.locator('tbody tr').count(), count, text);
    }

    await page.locator('tbody a').first().click();
    const trace = await page.locator('.trace').innerText();
    assert.match(trace, /Ship\.php[^]*Frames in libraries: 2/);
    assert.doesNotMatch(trace, /Worker/);
  }));

test('a class has its own charts, and one cause is retried alone', () =>
  withPage({}, async (page) => {
    await page.locator('h1').waitFor();
    await visit(page, 'queues/default');
    await page.getByRole('link', { name: 'App\\Jobs\\Mail' }).first().click();
    await page.getByText('Only these jobs are shown').waitFor();
    assert.equal(await page.getByRole('img', { name: /Throughput.*at most 36 / }).count(), 1);

    await visit(page, 'dead-letters');
    const cause = page.getByRole('row', { name: /Ship.*no stock.*Retry these/ });
    await cause.getByRole('button').click();
    await page.getByText('To be retried: 2.').waitFor();
    await press(page, 'Retry');
    await page.getByText(/Retried: 2/).waitFor();
    assert.equal((await api('queues/default')).counts.failed, 1);
  }));
