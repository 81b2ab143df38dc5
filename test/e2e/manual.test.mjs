import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { VSIX } from '../../scripts/run.mjs';
import { saveScreenshot, textOf, useVsCode } from '../support/vscode.mjs';

const vscode = useVsCode({ 'notes.txt': '' });

test("the extension's own page has no link or picture that needs a repository", () => {
  const page = execFileSync(
    'unzip',
    ['-p', VSIX, 'extension/readme.md', 'extension/changelog.md'],
    { encoding: 'utf8' },
  );
  expect(page).toContain('# Changelog');
  expect(page).toContain('# Conntrack Lens');
  expect(page).not.toContain('](');
});

test('the manual opens with its pictures, and its links lead to its pages', async () => {
  const { workbench } = vscode;
  await workbench.run('Conntrack: Open Manual');
  const { panel } = workbench;
  await textOf(panel.locator('h1')).toBe('Conntrack Lens');
  const picture = panel.locator('img').first();
  await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  await saveScreenshot(workbench, 'manual');
  await panel.getByRole('link', { name: 'Worked incidents' }).first().click();
  await textOf(panel.locator('h1')).toBe('Worked incidents');
});
