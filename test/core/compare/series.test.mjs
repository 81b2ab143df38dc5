import { expect, test } from 'vitest';
import { describeStep } from '../../../src/core/wording/steps';
import { compared, incidentOf, line } from '../../support/core.mjs';
import { fixture } from '../../support/files.mjs';
import { apart, captureAt, direct, flushAt, toVip, turnedRound } from '../../support/flows.mjs';

const ovn = (...moments) =>
  moments.map((moment) => fixture(`ovn/db-recreate-default/${moment}.dump-conntrack.txt`));

test('what one step loses and the next makes again shows from the first dump to the last', () => {
  expect(compared(ovn('before', 'flushed', 'after'))).toMatchObject({
    conclusion: expect.stringMatching(
      /^Zone 0 was probably flushed.* That is from dump1 to dump3\./,
    ),
    counts: { changed: 4 },
    steps: [{ tone: 'doubt', reported: false }, { reported: false }],
    overall: { tone: 'flagged', reported: true },
  });
});

test('a step that cannot tell is not listed as one with nothing flagged', () => {
  const { steps } = incidentOf([direct(2), direct(2), '']);
  expect(steps.map(describeStep)).toEqual([
    'dump1 → dump2: nothing flagged',
    'dump2 → dump3: cannot tell',
    'dump1 → dump3 (first to last): cannot tell',
  ]);
  expect(compared([direct(2), direct(2), '']).conclusion).toMatch(/cannot tell.*step 2 of 2/);
});

test('a step that shows the damage is reported, as it places it better', () => {
  const dumps = [toVip(6), toVip(6), turnedRound(6)];
  expect(compared(dumps)).toMatchObject({
    steps: [{}, { reported: true }],
    overall: { counts: { broken: 6 } },
  });
});

test('a flush outweighs a reused port in another step', () => {
  const other = (server) => line({ zone: 9, server });
  const dumps = [
    toVip(3) + other('10.0.1.1:1'),
    toVip(3) + other('10.0.1.2:1'),
    other('10.0.1.2:1'),
  ];
  const { steps } = compared(
    dumps.map((rows, n) => captureAt(30 * n, rows)),
    { logs: [flushAt('10:00:45')] },
  );
  expect(steps).toMatchObject([{ counts: { changed: 1 } }, { reported: true }]);
});

test('two dumps have no steps', () => {
  expect(compared([direct(1), direct(1)])).not.toHaveProperty('overall');
});

test('the first and the last are not reported when they are too far apart to tell', () => {
  const tables = [toVip(1), '', toVip(1, { server: '10.0.0.6:6443' })];
  const { overall } = compared(tables.map((rows, n) => captureAt(400 * n, rows + direct(1))));
  expect(overall).toMatchObject({ counts: { changed: 1 }, reported: false });
});

test('a step that a flush misses by seconds cannot tell', () => {
  const options = { ...apart(9), logs: [flushAt('10:00:20')] };
  expect(incidentOf([toVip(1) + direct(1), direct(1)], options).steps.map(describeStep)).toEqual([
    'before → after: cannot tell',
  ]);
});
