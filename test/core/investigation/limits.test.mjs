import fs from 'node:fs';
import path from 'node:path';
import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { investigate } from '../../../src/api';
import { line } from '../../support/core.mjs';
import { scratch } from '../../support/files.mjs';

const MIB = 2 ** 20;
const SENTENCE = `${'Nothing of note took place on that day. '.repeat(25)}\n`;
const prose = (mebibytes) => SENTENCE.repeat((mebibytes * MIB) / SENTENCE.length);
const numbered = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => make(n)));
const loadFolder = (files) => investigate('diagnose', [scratch(files, onTestFinished)], {});

describe('a folder that was picked by mistake', { tags: 'large' }, () => {
  const PAGES = numbered(700, (n) => [`a/page${n}.txt`, SENTENCE]);

  test('is refused, with the number of files that were not looked at', async () => {
    await expect(loadFolder(PAGES)).rejects.toThrow(/200 files, after 500 or more/);
  });

  test('still gives a dump that is named as one', async () => {
    const { snapshots, problems } = await loadFolder({ ...PAGES, 'z/z/conntrack.txt': line() });
    expect(snapshots).toHaveLength(1);
    expect(problems).toMatchObject([{ message: expect.stringContaining('190 files') }]);
  });

  test('is not one of many nodes with some other output each', async () => {
    const dumps = numbered(70, (n) => [`node${n}/conntrack.txt`, line()]);
    expect((await loadFolder({ ...PAGES, ...dumps })).problems).toEqual([]);
  });

  test('is searched only so far, and says which files were not', async () => {
    const books = numbered(4, (n) => [`book${n}.txt`, prose(3)]);
    const { inputs } = await loadFolder({ ...books, 'ct.txt': line() });
    expect(inputs.filter(({ unused }) => /too much/.test(unused?.message))).toHaveLength(3);
  });
});

describe.each(['diagnose', 'analyze'])('for %s, a file', { tags: 'large' }, (purpose) => {
  const load = (file) => investigate(purpose, [file], {});
  const saved = (text) => path.join(scratch({ file: text }, onTestFinished), 'file');

  test('of prose is refused once its start has shown nothing', async () => {
    await expect(load(saved(prose(5) + line()))).rejects.toThrow(/first 4 MiB hold no entries/);
    expect((await load(saved(prose(3) + line() + prose(3)))).snapshots).toHaveLength(1);
  });

  test('of NUL bytes is refused long before its end', async () => {
    const file = saved('');
    fs.truncateSync(file, 300 * MIB);
    await expect(load(file)).rejects.toThrow(/over 256 MiB of NUL bytes/);
  });
});

test('a pipe that starts like no input is not held without end', { tags: 'large' }, async () => {
  const pipe = path.join(scratch({}, onTestFinished), 'pipe');
  execFileSync('mkfifo', [pipe]);
  const written = fs.promises.writeFile(pipe, prose(66)).catch((error) => error.code);
  await expect(investigate('diagnose', [pipe], {})).rejects.toThrow(/64 MiB from a pipe/);
  expect(await written).toBe('EPIPE');
});

describe.each(['diagnose', 'compare'])('for %s, one text', { tags: 'large' }, (purpose) => {
  const load = (count) =>
    investigate(purpose, [{ name: 'watch', text: `Then:\n${line()}`.repeat(count) }], {});

  test('holds 1,000 dumps at most', async () => {
    expect((await load(1000)).snapshots).toHaveLength(1000);
    await expect(load(1001)).rejects.toThrow(/1,001 dumps, past the limit of 1,000/);
  });

  test('is refused as it is read, where each dump has a time', async () => {
    const dated = (_, second) => `${new Date(2e12 + second * 1000).toISOString()}\n${line()}`;
    const loadDated = (length) =>
      investigate(purpose, [{ name: 'watch', text: Array.from({ length }, dated).join('') }], {});
    expect((await loadDated(1000)).snapshots).toHaveLength(1000);
    await expect(loadDated(1100)).rejects.toThrow(/more moments than the limit of 1,000/);
  });
});
