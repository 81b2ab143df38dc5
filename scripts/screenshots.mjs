// npm run screenshots: makes the manual's pictures from the packaged extension.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ROOT } from './run.mjs';
import { Workbench } from './workbench.mjs';

const FIXTURES = path.join(ROOT, 'test', 'fixtures');
/** Long enough for a scrollbar to fade. */
const SETTLING_MS = 800;
const EDITOR_HEIGHT = 390;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'lens-'));
const folder = path.join(scratch, 'incident');
fs.cpSync(path.join(ROOT, 'media', 'sample'), folder, { recursive: true });
const busyTable = fs.readFileSync(path.join(FIXTURES, 'busy/zone0-flushed/after.txt.gz'));
fs.writeFileSync(path.join(folder, 'node1.txt'), gunzipSync(busyTable));
fs.cpSync(path.join(FIXTURES, 'incidents/close-wait-leak.tar.gz'), path.join(folder, 'leak.tgz'));

const workbench = await Workbench.start(folder, { settings: { 'breadcrumbs.enabled': false } });
const { page, panel } = workbench;
await page.setViewportSize({ width: 1560, height: 920 });

/**
 * Saves the editor area, and closes what is in it.
 * @type {(name: string, height?: number) => Promise<void>}
 */
async function shoot(name, height) {
  await page.waitForTimeout(SETTLING_MS);
  const box = await page.locator('.part.editor').boundingBox();
  await page.screenshot({
    path: path.join(ROOT, 'docs', 'images', `${name}.png`),
    clip: box ? { ...box, height: height ?? box.height } : undefined,
  });
  await workbench.run('View: Close All Editor Groups');
}

/** @type {(name: string, part: string) => Promise<void>} */
async function shootPanel(name, part) {
  await panel.locator(part).first().waitFor();
  await page.mouse.move(0, 0);
  await shoot(name);
}

await workbench.run('Conntrack: Open Sample Incident');
await panel.getByRole('treeitem', { name: /46122/ }).click();
await shootPanel('comparison', '.detail .node');

await workbench.run('Conntrack: Open Sample Diagnosis');
await panel
  .getByRole('button', { name: /^List these/ })
  .first()
  .click();
await shootPanel('diagnosis', '.trace');

await workbench.open('node1.txt');
await workbench.run('Conntrack: Analyze Dump');
await shootPanel('analysis', '.charts .bar');

await workbench.run('Conntrack: Compare Snapshots');
await workbench.choose('before.txt → after.txt');
await panel.getByRole('button', { name: 'Add Files' }).click();
await workbench.choose('ovs-vswitchd.log');
await panel.locator('.headline .link').waitFor();
await workbench.open('before.txt');
await workbench.hover(17, 'dst=', 'broken');
await shoot('editor', EDITOR_HEIGHT);

await workbench.inExplorer('leak.tgz').click({ button: 'right' });
await page.getByRole('menuitem', { name: 'Conntrack' }).hover();
await page.getByRole('menuitem', { name: 'Diagnose' }).hover();
await page.keyboard.press('Enter');
await shootPanel('timeline', '.timeline');

await workbench.stop();
fs.rmSync(scratch, { recursive: true });
