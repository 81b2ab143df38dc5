import { expect, test } from 'vitest';
import { lines } from '../../../support/core.mjs';
import { clientAt, found, many } from '../../../support/findings.mjs';

const hogs = (dump) => found('table-hog', dump);
const spread = (count, clientOf) =>
  lines(count, (index) => ({ client: clientOf(index), dialled: `10.0.0.${index % 3}:443` }));

test('a destination that holds over half of a large table is info', () => {
  expect(hogs(many(1200))).toMatchObject([
    { severity: 'info', count: 1200, message: expect.stringContaining('10.0.0.2') },
  ]);
});

test('so is a client', () => {
  expect(hogs(spread(1200, (index) => `10.9.9.9:${2000 + index}`))).toMatchObject([
    { count: 1200, message: expect.stringContaining('10.9.9.9') },
  ]);
});

test('a table that is shared out has no hog', () => {
  expect(hogs(spread(1200, clientAt))).toEqual([]);
});

test('exactly half of a table is not most of it', () => {
  const half = (index) => (index < 600 ? `10.9.9.9:${2000 + index}` : clientAt(index));
  expect(hogs(spread(1200, half))).toEqual([]);
});

test('a small table has no hog', () => {
  expect(hogs(many(999))).toEqual([]);
});
