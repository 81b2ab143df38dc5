import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI } from '../support/cli.mjs';
import { fixturePath, scratch } from '../support/files.mjs';

const DIST = path.dirname(CLI);
const built = (pattern) => fs.readdirSync(DIST).filter((file) => pattern.test(file));
const [CACHE] = built(/^cli-.*\.cache$/);
const SCRIPTS = Object.fromEntries(
  built(/^cli.*\.js$/).map((file) => [file, fs.readFileSync(path.join(DIST, file), 'utf8')]),
);

test.each([
  ['missing', {}],
  ['from another version of Node', { [CACHE]: 'not what V8 wrote' }],
])('the command line runs when its code cache is %s', (_, files) => {
  const folder = scratch({ ...SCRIPTS, ...files }, onTestFinished);
  const args = [path.join(folder, 'cli.js'), 'compare', fixturePath('founding-report.txt')];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' }).stdout).toContain('DNAT lost');
});
