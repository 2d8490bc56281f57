// A shop's staff at work, in Chinese. The server starts with no account and no token.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';

import { browser, checkAccess, press, withPage } from './browser.js';

const { FOLDER } = process.env;
const PASSWORD = '一个很长的好密码';
const inChinese = { locale: 'zh-CN' };

async function signIn(page, name, password = PASSWORD) {
  await page.locator('.entrance').waitFor();
  await page.getByLabel('用户名').fill(name);
  await page.getByLabel('密码').fill(password);
  await page.keyboard.press('Enter');
}

/** Opens a dialog, fills it in by its labels, and confirms it. */
async function submit(page, button, answers = {}) {
  const dialog = page.locator('dialog');

  await press(page, button);
  for (const [label, answer] of Object.entries(answers)) {
    const field = dialog.getByLabel(label).first();

    if (answer.file) {
      await field.setInputFiles(`${FOLDER}/${answer.file}`);
    } else {
      await (answer.choice ? field.selectOption(answer.choice) : field.fill(answer));
    }
  }
  await checkAccess(page, button);
  await dialog.locator('.primary').click();
  await dialog.waitFor({ state: 'detached' });
}

function addAccount(page, name, role) {
  return submit(page, '添加账号', { 用户名: name, 角色: { choice: role }, 新密码: PASSWORD });
}

function open(page, name) {
  return page.getByRole('navigation').getByRole('link', { name }).click();
}

async function menuOf(page) {
  await page.locator('main[aria-busy=false]').waitFor();
  return (await page.locator('nav a').allInnerTexts()).join(' ');
}

after(() => browser.close());

test('an admin makes the first account, and then those of the staff', () =>
  withPage(inChinese, async (page) => {
    await open(page, '账号');
    await addAccount(page, '店长', 'operator');
    await signIn(page, '店长', 'wrong password');
    await page.getByText('用户名或密码').waitFor();
    await checkAccess(page, 'signing in');
    await signIn(page, '店长');
    await addAccount(page, '小王', 'marketing');
    await addAccount(page, '小李', 'support');
    assert.equal(await page.evaluate(() => document.cookie), '');
  }));

test('a marketer sends a campaign from a workbook, and downloads its report', () =>
  withPage(inChinese, async (page) => {
    await signIn(page, '小王');
    assert.equal(await menuOf(page), '屏蔽名单 群发 模板 用量与费用');
    await open(page, '模板');
    await submit(page, '新建模板', { 名称: 'spring', 内容: '{{name}}，九折' });

    await open(page, '群发');
    await submit(page, '新建群发', { 拖到这里: { file: '会员.xlsx' } });
    assert.doesNotMatch(await page.locator('main .notice.bad').innerText(), /[a-z]+ [a-z]+/);
    await submit(page, '对应各列', { 'name 所在的列': { choice: '姓名' } });
    await page.getByText('李四，九折').waitFor();
    assert.match(await page.locator('main').innerText(), /0\.09[^]*1380013.*有问题.*11 位/);
    await checkAccess(page, 'a checked campaign');
    await submit(page, '试发一条', { 手机号: '13300133000' });

    await press(page, '开始发送');
    await page.getByLabel('发送时间').fill('2099-01-01T23:30');
    await page.getByText('夜间').waitFor();
    await page.getByLabel('发送时间').fill('2099-01-01T10:30');
    await page.getByText('夜间').waitFor({ state: 'detached' });
    await page.keyboard.press('Escape');
    await submit(page, '开始发送');
    await page.locator('.heading').getByText('已完成').waitFor();

    const [download] = await Promise.all([page.waitForEvent('download'), press(page, '下载报告')]);
    await download.saveAs(`${FOLDER}/report.xlsx`);
  }));

test('a support agent finds one of its texts, and records an opt-out', () =>
  withPage(inChinese, async (page) => {
    await signIn(page, '小李');
    assert.doesNotMatch(await menuOf(page), /队列|账号/);
    await page.getByRole('searchbox').fill('139 0013 9000');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: '139 0013 9000' }).waitFor();
    await page
      .getByRole('row', { name: /李四，九折/ })
      .getByRole('link')
      .click();
    await submit(page, '登记退订', { 原因: '来电要求' });

    await open(page, '屏蔽名单');
    await page.getByRole('row', { name: /13900139000.*营销.*来电要求.*小李/ }).waitFor();
    await press(page, '导入');
    await page.getByLabel('拖到这里').setInputFiles(`${FOLDER}/退订.csv`);
    await page.getByRole('radio', { name: /来电投诉/ }).check();
    await checkAccess(page, 'the choice of an encoding');
    await press(page, '导入');
    await page.getByRole('row', { name: /13700137000.*来电投诉/ }).waitFor();

    await open(page, '群发');
    await page.getByRole('row', { name: /spring/ }).waitFor();
    assert.equal(await page.locator('main button').count(), 0);
  }));

test('a person changes their password, and signs out', () =>
  withPage(inChinese, async (page) => {
    await signIn(page, '小李');
    const changed = 'another password';
    await submit(page, '修改我的密码', { 当前密码: PASSWORD, 新密码: changed, 再输入: changed });
    await press(page, '退出');
    await signIn(page, '小李', changed);
    await menuOf(page);
  }));
