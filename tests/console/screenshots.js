// Saves a picture of every page, in both languages and at both widths, from a running `make demo`.
// Usage: BIDA_URL=http://127.0.0.1:8740 node tests/console/screenshots.js FOLDER
import { DESKTOP, PHONE, browser, everyRoute, visit, withPage } from './browser.js';

for (const locale of ['en-US', 'zh-CN']) {
  for (const viewport of [DESKTOP, PHONE]) {
    await withPage({ locale, viewport }, async (page) => {
      await page.locator('h1').waitFor();
      for (const [index, route] of (await everyRoute()).entries()) {
        const name = `${locale}-${viewport.width}-${String(index).padStart(2, '0')}`;
        await visit(page, route);
        await page.screenshot({ path: `${process.argv[2]}/${name}.png` });
      }
    });
  }
}
await browser.close();
