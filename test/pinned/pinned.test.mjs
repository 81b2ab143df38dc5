import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { analyzeJob, compareJob, diagnoseJob, flushesJob, parseJob } from '../../src/api';
import { InputError, resultOf } from '../../src/core';
import { FIXTURES, pinnedCases } from './cases.mjs';
import { resultLines } from './pin-text.mjs';

const JOBS = {
  analyze: analyzeJob,
  compare: compareJob,
  diagnose: diagnoseJob,
  flushes: flushesJob,
  parse: parseJob,
};
const FLAGS = {
  log: { type: 'string', multiple: true },
  all: { type: 'boolean' },
  year: { type: 'string' },
};
const CASES = [...pinnedCases()];
const RESULTS = path.join(FIXTURES, '..', 'pinned', 'results');

const pinName = (name) => `${name.replace(/\.txt$/, '').replaceAll(/[ /]/g, '_')}.txt`;

/** What the command line would print and exit with. Starting it each time would take a minute. */
async function outcomeLines([command, ...args]) {
  const { positionals, values } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  try {
    const { report, flagged } = await JOBS[command](positionals, values);
    const printed = JSON.parse(JSON.stringify(resultOf(report)));
    return [`exit ${Number(flagged)}`, ...resultLines(printed)];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return ['exit 2'];
  }
}

/** Paths start at the first input if that is an archive, and otherwise beside it. */
function withShortPaths(text, input) {
  const folder = input.endsWith('.tar.gz') ? input : path.posix.dirname(input);
  return folder === '.' ? text : text.replaceAll(`${folder}/`, '');
}

beforeAll(() => {
  const start = process.cwd();
  process.chdir(FIXTURES);
  return () => process.chdir(start);
});

for (const [name, args] of CASES) {
  test(name, async () => {
    const outcome = (await outcomeLines(args)).join('\n');
    const pin = `$ ${args.join(' ')}\n${withShortPaths(outcome, args[1])}\n`;
    await expect(pin).toMatchFileSnapshot(path.join(RESULTS, pinName(name)));
  });
}

test('every pin has its case', () => {
  const names = CASES.map(([name]) => pinName(name));
  expect(fs.readdirSync(RESULTS).filter((file) => !names.includes(file))).toEqual([]);
});
