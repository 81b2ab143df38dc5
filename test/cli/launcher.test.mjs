import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI } from '../support/cli.mjs';
import { fixturePath, scratch } from '../support/files.mjs';

const [CACHE] = fs.readdirSync(path.dirname(CLI)).filter((file) => /^cli-.*\.cache$/.test(file));

test.each([
  ['missing', {}],
  ['from another version of Node', { [CACHE]: 'not what V8 wrote' }],
])('the command line runs when its code cache is %s', (_, files) => {
  const folder = scratch({ 'cli.js': fs.readFileSync(CLI, 'utf8'), ...files }, onTestFinished);
  const args = [path.join(folder, 'cli.js'), 'compare', fixturePath('founding-report.txt')];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout).toContain('DNAT lost');
});
