// Installs the project as another program would. It needs the registry, as `npm test` itself does.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT, sample, scratch, writeFiles } from '../support/files.mjs';

const BUILT_FROM = ['src', 'scripts', 'media', 'docs', '.npmignore', 'LICENSE'];
const SETTINGS = /^(?:(?:package|tsconfig).*\.json|.*\.md)$/;
const INSTALL_MS = 600_000;

const CONSUMER = {
  'package.json': '{ "private": true }',
  'before.txt': sample('before.txt'),
  'after.txt': sample('after.txt'),
  'ovs.log': sample('ovs-vswitchd.log'),
  'import.mjs': `
    import { compare, analyze, parse, flushes } from 'conntrack-lens';
    const { counts } = await compare(['before.txt', 'after.txt'], { log: ['ovs.log'] });
    const { findings } = await analyze('after.txt');
    const { entries } = await parse('after.txt');
    const logged = await flushes('ovs.log');
    console.log(JSON.stringify([counts.broken, findings[0].code, entries.length, logged.flushes[0].zone]));`,
  'require.cjs': `require('conntrack-lens').parse('after.txt').then(({ entries }) => console.log(entries.length));`,
  'types.mts': `
    import { compare, type Verdict } from 'conntrack-lens';
    const { counts, flows } = await compare(['before.txt', 'after.txt']);
    export const broken: number = counts.broken;
    export const verdict: Verdict = flows[0].verdict;
    // @ts-expect-error There is no such verdict.
    counts.exploded;
    // @ts-expect-error There is no such option.
    await compare('before.txt', { logs: [] });`,
};

const folder = scratch({}, afterAll);
const project = path.join(folder, 'project');
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

// Packing builds anew, so it works on a copy while other tests use dist/.
beforeAll(() => {
  const settings = fs.readdirSync(ROOT).filter((name) => SETTINGS.test(name));
  for (const name of [...BUILT_FROM, ...settings]) {
    fs.cpSync(path.join(ROOT, name), path.join(project, name), { recursive: true });
  }
  run(project, 'git', 'init');
  run(project, 'git', 'add', '.');
  run(
    project,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.org',
    'commit',
    '-m',
    'Copy',
  );
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(project, 'node_modules'), 'junction');
});

function tarball() {
  run(project, 'npm', 'pack');
  return path.join(
    project,
    fs.readdirSync(project).find((name) => name.endsWith('.tgz')),
  );
}

describe.each([
  ['tarball', tarball],
  ['git URL', () => `git+${pathToFileURL(project)}`],
])('installed from a %s', (name, specifier) => {
  const consumer = path.join(folder, name.replace(' ', '-'));
  beforeAll(() => {
    writeFiles(consumer, CONSUMER);
    run(consumer, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', specifier());
  }, INSTALL_MS);

  test('it can be imported and required', () => {
    expect(JSON.parse(run(consumer, process.execPath, 'import.mjs'))).toEqual([
      9,
      expect.any(String),
      16,
      0,
    ]);
    expect(run(consumer, process.execPath, 'require.cjs')).toBe('16\n');
  });

  test('it installs no library, as all are bundled, and credits each of those', () => {
    const modules = path.join(consumer, 'node_modules');
    expect(fs.readdirSync(modules).filter((name) => !name.startsWith('.'))).toEqual([
      'conntrack-lens',
    ]);
    const notices = fs.readFileSync(
      path.join(modules, 'conntrack-lens/dist/ThirdPartyNotices.txt'),
      'utf8',
    );
    for (const notice of notices.split(/^==== /m).slice(1)) expect(notice).toMatch(/permission/i);
    expect(notices).toContain('walloc');
  });

  test('its command runs', () => {
    const output = run(
      consumer,
      'npm',
      'exec',
      '--offline',
      '--',
      'conntrack-lens',
      'parse',
      'after.txt',
    );
    expect(output).toContain('10.0.0.5');
  });

  test('its results and options have real types', () => {
    const tsc = path.join(ROOT, 'node_modules', 'typescript-native', 'bin', 'tsc');
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
    expect(run(consumer, process.execPath, tsc, ...flags, 'types.mts')).toBe('');
  });
});
