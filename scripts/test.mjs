// `npm test`: installs what it needs, then runs lint, types, import rules, unit tests and the end-to-end tests of the packaged extension.
import fs from 'node:fs';
import path from 'node:path';
import { ensureCodeServer } from './code-server.mjs';
import { ensureDependencies, npm, ROOT, run } from './run.mjs';

const e2eOnly = process.argv.includes('--e2e-only');
const results = path.join(ROOT, 'test-results', 'vitest.json');

ensureDependencies();
if (!e2eOnly) npm(['run', 'lint', '--', '--fresh']);
run(process.execPath, ['scripts/package.mjs']);
ensureCodeServer();
// It needs node_modules, which the lines above may only just have installed.
(await import('./browser.mjs')).ensureBrowser();

fs.rmSync(results, { force: true });
process.on('exit', () => {
  if (!fs.existsSync(results)) return;
  const { numPassedTests, numFailedTests, numPendingTests } = JSON.parse(
    fs.readFileSync(results, 'utf8'),
  );
  console.log(
    `${numPassedTests} passed, ${numFailedTests} failed${numPendingTests ? `, ${numPendingTests} skipped` : ''}`,
  );
});
npm([
  'exec',
  '--',
  'vitest',
  'run',
  ...(e2eOnly ? ['--project', 'e2e'] : []),
  '--reporter=default',
  '--reporter=json',
  `--outputFile=${results}`,
]);
