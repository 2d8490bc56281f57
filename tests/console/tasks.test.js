// What support staff and operators do. The data is the demo's.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { PHONE, api, browser, meanwhile, press, visit, withPage } from './browser.js';

const admin = { token: 'admin' };

async function search(page, text) {
  await page.keyboard.press('/');
  await page.keyboard.type(text);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: text }).waitFor();
}

/** Waits for a state that bida reaches by itself, without waiting for the page's own timer. */
async function awaitBadge(page, state) {
  for (let tries = 0; (await page.locator('.heading .badge').innerText()) !== state; tries++) {
    assert.ok(tries < 200, `it is still not ${state}`);
    await page.evaluate(() => dispatchEvent(new Event('changed')));
    await page.waitForTimeout(100);
  }
}

after(() => browser.close());

test('a failed text is found by its phone, edited and resent, by keyboard', () =>
  withPage(admin, async (page) => {
    await search(page, '138 0013 8000');
    assert.match(await page.locator('.timeline').innerText(), /banned word[^]*Code 50/);

    await page.getByRole('row', { name: /held/ }).getByRole('link').press('Enter');
    await page.getByRole('heading', { name: /^Message \d/ }).waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Control+A');
    await page.keyboard.type('Your order has entered our spring draw!');
    await page.keyboard.press('Tab');
    await page.keyboard.type('reworded\n');

    await awaitBadge(page, 'sent');
    assert.match(await page.locator('main').innerText(), /spring draw[^]*By admin: retry/);
    assert.match(
      await page.locator('.timeline').innerText(),
      /By admin: edit[^]*Before: .*lottery[^]*Accepted[^]*lottery/,
    );
    await visit(page, 'actions');
    await page.getByRole('row', { name: /admin retry messages.*reworded/ }).waitFor();
  }));

test('a text that was sent can be sent again, as a new one', () =>
  withPage(admin, async (page) => {
    const [first] = (await api('messages?to=13900139001')).items;
    await visit(page, `messages/${first.id}`);
    await press(page, 'Send again');
    await page.getByLabel('order').fill('B7');
    await press(page, 'Resend');
    await page.locator('pre', { hasText: 'Your order B7 has shipped.' }).waitFor();
    assert.equal((await api('messages?to=13900139001')).items.length, 2);
  }));

test('a resend keeps a line break, and asks for a field that the template has gained', () =>
  withPage(admin, async (page) => {
    const [message] = (await api('messages?reference=two-lines')).items;
    await visit(page, `messages/${message.id}`);
    await press(page, 'Edit and resend');
    await page.getByLabel('who').fill('Li');
    await page.getByLabel('Send it now').check();
    await press(page, 'Resend');
    await awaitBadge(page, 'sent');
    assert.equal((await api(`messages/${message.id}`)).text, 'Li: Room 1\n2 Main St');
  }));

test('mapping an unknown code moves its parcel, on a phone and in Chinese', () =>
  withPage({ ...admin, locale: 'zh-CN', viewport: PHONE }, async (page) => {
    await press(page, '菜单');
    await page.getByRole('link', { name: '未映射状态码' }).click();
    await page.getByRole('row', { name: /9001/ }).getByRole('button').click();
    await page.getByLabel('状态').last().selectOption({ label: '待取件' });
    await press(page, '保存');
    await page.getByText('已完成').waitFor();

    await search(page, 'sf1234567890');
    await page.getByRole('link', { name: 'SF1234567890', exact: true }).click();
    await page.getByRole('heading', { name: '包裹 SF' }).waitFor();
    await awaitBadge(page, '待取件');
  }));

test('a batch is retried only with a reason and a confirmation', () =>
  withPage(admin, async (page) => {
    await visit(page, 'batches');
    await page.getByRole('link', { name: 'March invoices' }).click();
    await page.getByRole('row', { name: /order # has no tax number 5/ }).waitFor();

    await press(page, 'Retry the failures');
    await page.getByLabel('Reason').fill('added the numbers');
    await press(page, 'Retry');
    assert.equal(await page.locator('dialog :invalid:not(form)').count(), 1);
    await page.getByRole('checkbox').check();
    await press(page, 'Retry');

    await page.getByText(/Retried: 5/).waitFor();
    await awaitBadge(page, 'running');
    assert.equal((await api('batches?name=March invoices')).items[0].round, 2);
  }));

test('an edited payload keeps its large numbers, and a bad one keeps the form open', () =>
  withPage(admin, async (page) => {
    const [job] = (await api('jobs?queue=exact')).items;
    await visit(page, `jobs/${job.id}`);
    await press(page, 'Retry');
    const payload = page.getByRole('textbox', { name: 'Payload' });
    const typed = await payload.inputValue();

    await payload.fill('{');
    await press(page, 'Retry');
    await page.getByRole('alert').getByText('JSON').waitFor();
    await payload.fill(typed.replace('old', 'new'));
    await press(page, 'Retry');
    await awaitBadge(page, 'waiting');
    assert.match(await page.locator('pre').innerText(), /"new": ?12345678901234567891/);
  }));

test('templates and suppressions are made and removed', () =>
  withPage(admin, async (page) => {
    await visit(page, 'templates');
    await press(page, 'New template');
    await page.getByLabel('Name').fill('hello');
    await page.getByLabel('Text').fill('Hello {{who}}');
    await press(page, 'Save');
    await page
      .getByRole('row', { name: /hello.*who/ })
      .getByText('Delete')
      .click();
    await press(page, 'Delete');
    await page.getByRole('row', { name: /hello/ }).waitFor({ state: 'detached' });

    await visit(page, 'suppressions');
    await page
      .getByRole('row', { name: /13700137000/ })
      .getByText('Lift')
      .click();
    await press(page, 'Lift');
    await page.getByRole('row', { name: /13700137000/ }).waitFor({ state: 'detached' });
  }));

test('a viewer finds a text, but sees neither it nor the phone, and can change nothing', () =>
  withPage({ token: 'viewer' }, async (page) => {
    await search(page, '13800130404');
    await page
      .getByRole('row', { name: /failed/ })
      .getByRole('link')
      .click();
    await page.getByText('Your role is not allowed to see this.').waitFor();

    const shown = await page.locator('main').innerText();
    assert.match(shown, /138\*{4}0404/);
    assert.doesNotMatch(shown, /refund|13800130404/);
    assert.equal(await page.locator('main button').count(), 0);
  }));

test('a wrong token is refused, and signing out forgets the right one', () =>
  withPage(admin, async (page) => {
    await press(page, 'Sign out');
    await page.getByLabel('Token').fill('wrong');
    await press(page, 'Use the token');
    await page.getByText('That token is not valid.').waitFor();
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  }));

test('a blocked job names the job that it waits for', () =>
  withPage(admin, async (page) => {
    const jobs = [1, 2].map((payload) => ({ payload, group: 'order-7' }));
    const [first, second] = JSON.parse(await meanwhile('POST', 'queues/ordered/jobs', jobs)).items;

    await visit(page, `jobs/${second.id}`);
    assert.match(await page.locator('main .notice').last().innerText(), /earlier job of its group/);
    await page.getByRole('link', { name: first.id }).click();
    await page.getByRole('heading', { name: `Job ${first.id}` }).waitFor();
  }));

test('steps are drawn as a graph, in the colours of their states', () =>
  withPage(admin, async (page) => {
    const jobs = [
      { step: 'ship', after: ['<b>pay'], payload: 1 },
      { step: '<b>pay', payload: 1 },
    ];
    const messages = [{ step: 'tell', after: ['ship'], to: '13900139007', text: 'shipped' }];
    const { id } = JSON.parse(
      await meanwhile('POST', 'batches', { queue: 'flow', jobs, messages }),
    );
    await meanwhile('POST', 'queues/flow/leases', { host: 'web-7' });

    await visit(page, `batches/${id}`);
    const boxes = await page
      .locator('.graph a')
      .evaluateAll((all) => all.map((a) => [a.ariaLabel, a.className.baseVal]));
    assert.deepEqual(boxes, [
      ['<b>pay: running', 'busy'],
      ['ship: blocked', 'plain'],
      ['tell: blocked', 'plain'],
    ]);
    assert.equal(await page.locator('.graph path').count(), 2);
    await visit(page, 'workers');
    await page.getByRole('row', { name: /web-7.*flow/ }).waitFor();
    await meanwhile('POST', `batches/${id}/cancel`, {});
  }));

test('a schedule is shown in words, run and paused', async () => {
  const timing = { cron: '30 2 * * MON-fri', timezone: 'Asia/Shanghai', queue: 'nightly' };
  await meanwhile('PUT', 'schedules/report', timing);

  await withPage({ ...admin, locale: 'zh-CN' }, async (page) => {
    await visit(page, 'schedules/report');
    assert.match(await page.locator('.facts').innerText(), /每个星期一至星期五 · 02:30/);
  });
  await withPage(admin, async (page) => {
    await visit(page, 'schedules/report');
    assert.match(await page.locator('.facts').innerText(), /on Monday to Friday · at 02:30/);
    await press(page, 'Run now');
    await press(page, 'Run now');
    await page.getByRole('row', { name: /started/ }).waitFor();
    await press(page, 'Pause');
    await press(page, 'Pause');
    await awaitBadge(page, 'paused');
  });
});
