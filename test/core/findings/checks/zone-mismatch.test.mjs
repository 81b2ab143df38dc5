import { expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { found, WAITING } from '../../../support/findings.mjs';

const MIRROR = { client: '10.0.0.2:6443', dialled: '10.0.128.4:46122', unreplied: true };
const mismatches = (dump) => found('zone-mismatch', dump);

test('unanswered mirror images in two zones are one flow, and a warning', () => {
  expect(mismatches(line({ ...WAITING, zone: 1 }) + line({ ...MIRROR, zone: 2 }))).toMatchObject([
    { severity: 'warning', count: 1, lines: [1], related: [{ line: 2 }] },
  ]);
});

test('a connection that is answered in both of its zones is healthy', () => {
  expect(mismatches(line({ zone: 1 }) + line({ zone: 2 }))).toEqual([]);
});

test('one that is unanswered the same way in two zones is no mismatch', () => {
  expect(mismatches(line({ ...WAITING, zone: 1 }) + line({ ...WAITING, zone: 2 }))).toEqual([]);
});
