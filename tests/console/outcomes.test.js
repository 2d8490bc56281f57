// After a click the console says how it went, and it shows records whole. test_console.py has made
// the data.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { api, browser, meanwhile, press, visit, withPage } from './browser.js';

const admin = { token: 'admin' };

after(() => browser.close());

test('rejects show in the state, can be read whole, and a retry says what became of them', () =>
  withPage(admin, async (page) => {
    await visit(page, 'collectors');
    assert.equal(await page.getByText('healthy').count(), 0);
    await visit(page, 'collectors/c');
    await page.locator('summary').last().click();
    await page.getByText('THE END').waitFor();

    await visit(page, 'sources/outbox');
    await press(page, 'Retry');
    await press(page, 'Retry');
    await page.getByText(/Accepted: 0\. Refused again.*: 1\./).waitFor();
  }));

test('a provider that is still out of credit is said to have stopped again', () =>
  withPage({ token: 'operator' }, async (page) => {
    await press(page, 'Resume');
    await press(page, 'Resume');
    await page.getByText(/provider has stopped again.*402/).waitFor();
  }));

test('a retry of one cause takes that cause alone, and a page follows its job', () =>
  withPage(admin, async (page) => {
    const [batch] = (await api('batches')).items;
    await visit(page, `batches/${batch.id}`);
    await page
      .getByRole('row', { name: /permanent no stock 2 Retry/ })
      .getByRole('button')
      .click();
    await page.getByLabel('Reason').fill('restocked');
    await page.getByRole('checkbox').check();
    await press(page, 'Retry');
    await page.getByText(/Retried: 2/).waitFor();

    const [job] = (await api('jobs?queue=live')).items;
    await visit(page, `jobs/${job.id}`);
    await meanwhile('POST', `jobs/${job.id}/cancel`);
    await page.getByText('By operator').waitFor();
  }));

test('a parcel shows its own notices, and a mapping says how many will be told', () =>
  withPage(admin, async (page) => {
    await visit(page, 'parcels/own/N1');
    assert.equal(await page.getByRole('row', { name: /N1/ }).count(), 1);
    assert.equal(await page.getByRole('row', { name: /N2/ }).count(), 0);
    assert.equal(await page.getByText('Shown to the customer').count(), 1);
    await visit(page, 'parcels/own/N3');
    assert.equal(await page.getByText('Shown to the customer').count(), 0);

    await visit(page, 'unmapped-codes');
    await press(page, 'Map');
    await page.getByLabel('State').selectOption('delivered');
    await page.getByText('will change: 1. Customers who will be notified: 1.').waitFor();
    await page.getByRole('checkbox').uncheck();
    await page.getByText('will change: 1. Customers who will be notified: 0.').waitFor();
  }));

test('a copy and the old wording of a template are on record, and a long one is refused', () =>
  withPage(admin, async (page) => {
    const [message] = (await api('messages?reference=copied')).items;
    await visit(page, `messages/${message.id}`);
    await press(page, 'Send again');
    await press(page, 'Resend');
    await page.getByText('Done.').waitFor();

    await meanwhile('PUT', 'templates/sale', { text: 'First wording' });
    await visit(page, 'templates');
    await press(page, 'Edit');
    await page.getByRole('textbox', { name: 'Text' }).fill('长'.repeat(3000));
    await press(page, 'Save');
    await page.getByText('exceeds the limit').waitFor();
    await page.getByRole('textbox', { name: 'Text' }).fill('Second wording');
    await press(page, 'Save');
    await page.locator('dialog').waitFor({ state: 'detached' });

    await visit(page, 'actions');
    await page.getByRole('row', { name: `admin copy messages/${message.id}` }).waitFor();
    await page.getByRole('row', { name: /admin edit templates.sale.*First wording/ }).waitFor();
  }));

test('findings are in yuan, and a search says why a number is no phone', () =>
  withPage(admin, async (page) => {
    await visit(page, `audits/${(await api('audits')).items[0].id}`);
    await page.getByText(/claimed_amount is \D*123\.45/).waitFor();
    await visit(page, 'search?q=1380013800');
    await page.getByText('not a valid phone number or address').waitFor();
  }));
