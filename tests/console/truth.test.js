// What the console says must be what happened. test_console.py has made the data.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { api, browser, meanwhile, press, visit, withPage } from './browser.js';

const admin = { token: 'admin' };

async function firstJob(queue) {
  return (await api(`jobs?queue=${queue}`)).items[0];
}

after(() => browser.close());

test('an edit changes no other byte of a payload, and cannot empty it', () =>
  withPage(admin, async (page) => {
    const stored = '{"30":19.90,\r\n "10": 100.00, "data": "\\u00e9 \\"}", "to": "Old St"}';
    const { id } = await firstJob('exact');
    await visit(page, `jobs/${id}`);
    assert.equal(await page.locator('pre').textContent(), stored);

    await press(page, 'Retry');
    const payload = page.getByRole('textbox', { name: 'Payload' });
    const shown = await payload.inputValue();
    await payload.fill('');
    await press(page, 'Retry');
    assert.equal(await page.locator('textarea:invalid').count(), 1);
    await payload.fill('null');
    await press(page, 'Retry');
    await page.getByText('cannot be empty').waitFor();

    await payload.fill(shown.replace('Old', 'New'));
    await press(page, 'Retry');
    await page.getByText(/Before: [^]*Old St/).waitFor();
    assert.ok((await meanwhile('GET', `jobs/${id}`)).includes(stored.replace('Old', 'New')));
  }));

test("a save does not undo a colleague's, and shows it", () =>
  withPage(admin, async (page) => {
    await visit(page, 'templates');
    await press(page, 'Edit');
    await meanwhile('PUT', 'templates/sale', { text: 'Theirs' });
    await press(page, 'Save');
    await page.getByText('Someone else has changed this').waitFor();
    await page.getByText('Theirs').waitFor();
    await press(page, 'Back');

    await visit(page, 'unmapped-codes');
    await press(page, 'Map');
    await meanwhile('PUT', 'carriers/own/codes/777', { status: 'in_transit' });
    await page.getByLabel('State').selectOption('delivered');
    await press(page, 'Save');
    await page.getByText('Someone else has changed this').waitFor();
    await press(page, 'Back');

    await visit(page, 'carriers/own');
    await page
      .getByRole('row', { name: /777 in transit/ })
      .getByRole('button')
      .click();
    await page.getByLabel('State').selectOption('customs');
    await press(page, 'Save');
    await page.getByRole('row', { name: /777 customs/ }).waitFor();
  }));

test('a retry of all says what it takes and leaves, and keeps to the page', () =>
  withPage(admin, async (page) => {
    await visit(page, 'queues/batched');
    await press(page, 'Retry all failed');
    await page.getByText('To be retried: 0. In batches, so retry them there: 1.').waitFor();
    await press(page, 'Retry');
    await page.getByRole('status').getByText('In batches').waitFor();

    for (const filter of ['state=sent', 'state=failed&to=13800138000']) {
      await visit(page, `messages?${filter}`);
      assert.equal(await page.getByText('Retry all failed').count(), 0);
    }
  }));

test('a second cancel and a failing sink are not done, and Back closes a dialog', () =>
  withPage(admin, async (page) => {
    const { id } = await firstJob('twice');
    await visit(page, `jobs/${id}`);
    await press(page, 'Cancel');
    await meanwhile('POST', `jobs/${id}/cancel`);
    await press(page, 'Cancel it');
    await page.getByText('already cancelled').waitFor();

    await visit(page, 'collectors');
    await press(page, 'Write now');
    await press(page, 'Write now');
    await page.getByText('The sink is failing').waitFor();

    await press(page, 'Write now');
    await page.goBack();
    await page.locator('dialog').waitFor({ state: 'detached' });
  }));

test('pages name a queue that nobody works, a closed packet, and a pasted number', () =>
  withPage(admin, async (page) => {
    await page.getByRole('link', { name: 'unworked' }).waitFor();
    await visit(page, 'packets');
    await page.getByRole('row', { name: /p1 closed/ }).waitFor();
    await visit(page, `search?q=${encodeURIComponent('手机：13800138000。')}`);
    await page
      .getByRole('row', { name: /13800138000 sent/ })
      .first()
      .waitFor();
  }));
