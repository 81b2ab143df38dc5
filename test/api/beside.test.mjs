import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { explain } from '../../src/api/library';
import { line } from '../support/core.mjs';
import { scratch } from '../support/files.mjs';
import { ROUTER, saved } from '../support/rules.mjs';

const DUMP = line({
  client: '203.0.113.9:40000',
  dialled: '198.51.100.2:80',
  server: '10.1.0.20:80',
});
const sendingTo = (host) =>
  saved({ nat: [`-A PREROUTING -j DNAT --to-destination 10.1.0.${host}`] });

async function verdictOf(name, files, options) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'lens-beside-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  for (const [file, text] of Object.entries({ ...files, 'ip-addr.txt': ROUTER.addresses }))
    fs.writeFileSync(path.join(folder, file), text);
  const { entries } = await explain(path.join(folder, name), options);
  return entries[0].rules?.verdict;
}

test('explain takes the rules that lie beside a dump', async () => {
  expect(
    await verdictOf('conntrack.txt', {
      'conntrack.txt': DUMP,
      'rules.txt': sendingTo(21),
      'notes.txt': 'Call Monday.\n',
    }),
  ).toBe('differs');
});

test("it leaves those that are another dump's", async () => {
  const files = { 'before.txt': DUMP, 'after.txt': DUMP, 'rules-before.txt': sendingTo(20) };
  expect([await verdictOf('before.txt', files), await verdictOf('after.txt', files)]).toEqual([
    'agrees',
    undefined,
  ]);
});

test('it takes no others where context is named', async () => {
  const context = [{ name: 'routes', text: ROUTER.routes }];
  expect(
    await verdictOf(
      'conntrack.txt',
      { 'conntrack.txt': DUMP, 'rules.txt': sendingTo(21) },
      { context },
    ),
  ).toBeUndefined();
});

test('it finds them by a path that goes through ..', async () => {
  const folder = scratch(
    { 'gw/conntrack.txt': DUMP, 'gw/rules.txt': sendingTo(21), 'desk/a': '' },
    onTestFinished,
  );
  const { entries } = await explain(`${folder}/desk/../gw/conntrack.txt`);
  expect(entries[0].rules?.verdict).toBe('differs');
});
