import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createLoader } from '../../../src/api';
import { flushes, parse } from '../../../src/api/library';
import { CLI } from '../../support/cli.mjs';
import { line, lines, NOW } from '../../support/core.mjs';
import { sample, scratch } from '../../support/files.mjs';

const NOBODY = 65534;
const PADDING = Buffer.alloc(512);
const first = gzipSync(line());
const second = gzipSync(line({ client: '10.0.128.4:1000' }));
const parsePacked = (...pieces) => parse({ name: 'dump.gz', bytes: Buffer.concat(pieces) });

test('every member of a gzip is read, and padding at its end is no problem', async () => {
  expect(await parsePacked(first, second, PADDING)).toMatchObject({
    entries: [{}, {}],
    problems: [],
  });
});

test('a member that follows zero padding is named as not read', async () => {
  const { entries, problems } = await parsePacked(first, PADDING, second);
  expect(entries).toHaveLength(1);
  expect(problems).toMatchObject([
    { file: 'dump.gz', message: expect.stringMatching(/more data follows/) },
  ]);
});

test('a folder that cannot be opened is named, and does not stop the rest', () => {
  const files = { 'logs/ovs-vswitchd.log': sample('ovs-vswitchd.log'), 'logs/locked/ovn.log': '' };
  const folder = scratch(files, onTestFinished);
  fs.copyFileSync(CLI, path.join(folder, 'cli.js'));
  fs.chmodSync(folder, 0o755);
  fs.chmodSync(path.join(folder, 'logs/locked'), 0);
  // Root opens everything, so it gives up its rights first.
  const script = `if (process.getuid() === 0) process.setuid(${NOBODY}); require('./cli.js');`;
  fs.writeFileSync(path.join(folder, 'start.cjs'), script);

  const { stdout } = spawnSync(
    process.execPath,
    ['start.cjs', 'flushes', 'logs', '--format', 'json'],
    { cwd: folder },
  );
  fs.chmodSync(path.join(folder, 'logs/locked'), 0o700);

  const result = JSON.parse(stdout);
  expect(result.flushes).not.toEqual([]);
  expect(result.problems).toMatchObject([
    { file: 'logs/locked', message: expect.stringMatching(/permission denied/) },
  ]);
});

test('a link out of a folder is never followed, and a loop of links ends', async () => {
  const folder = scratch(
    { 'logs/ovs-vswitchd.log': 'started\n', 'outside.log': sample('ovs-vswitchd.log') },
    onTestFinished,
  );
  fs.symlinkSync(path.join(folder, 'outside.log'), path.join(folder, 'logs/ovn-controller.log'));
  fs.symlinkSync(path.join(folder, 'logs'), path.join(folder, 'logs/again'));

  const result = await flushes(path.join(folder, 'logs'));

  expect(result.flushes).toEqual([]);
  expect(result.problems.map(({ file }) => path.basename(file))).toEqual(['ovn-controller.log']);
});

test('a loader reads again only what has changed', async () => {
  const folder = scratch({ 'before.txt': line(), 'after.txt': line() }, onTestFinished);
  const paths = ['before.txt', 'after.txt'].map((name) => path.join(folder, name));
  const inputs = paths.map((file) => ({ source: { name: file, path: file }, role: 'dump' }));
  const loader = createLoader();
  const tables = async () => {
    const { files } = await loader.load({ inputs, settings: {}, now: NOW });
    return files.map(({ content }) => content.reading.table);
  };

  const [before] = await tables();
  fs.writeFileSync(
    paths[1],
    lines(3, (index) => ({ client: `10.0.128.4:${1000 + index}` })),
  );
  const [beforeAgain, after] = await tables();

  expect(beforeAgain).toBe(before);
  expect(after.size).toBe(3);
});

test.each(['utf8', 'utf16le'])(
  'a file of many chunks in %s gives what its text does',
  async (encoding) => {
    const rowOf = (index) => ({ client: `10.0.${index >> 8}.${index & 255}:1024` });
    const text = `\ufeff${lines(9000, rowOf)}# café\n${lines(11_000, rowOf)}`;
    const file = path.join(scratch({ dump: Buffer.from(text, encoding) }, onTestFinished), 'dump');
    const clientsIn = async (input) =>
      (await parse(input)).entries.map((entry) => `${entry.line} ${entry.original.src}`);
    const clients = await clientsIn(file);
    expect(clients).toHaveLength(20_000);
    expect(clients).toEqual(await clientsIn({ name: 'dump', text: text.slice(1) }));
  },
);
