import { expect, test } from 'vitest';
import { seriesOf } from '../../../src/core/compare/series';
import { timelineOf } from '../../../src/core/timeline/timeline';
import { line } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { captureAt, closed, direct, flushAt, toVip, turnedRound } from '../../support/flows.mjs';
import { incidentFiles } from '../../support/incidents.mjs';

async function timelineFrom(files) {
  const { diagnosis } = await diagnosed(files);
  const { investigation, findings } = diagnosis;
  return timelineOf(
    seriesOf(
      investigation,
      investigation.nodes.find(({ snapshots }) => snapshots.length > 1),
    ),
    findings,
  );
}

const captures = (...tables) =>
  Object.fromEntries(tables.map((rows, n) => [`${n}.txt`, captureAt(30 * n, rows + direct(1))]));

test('each dump is a point, with its entries by state', async () => {
  const mixed =
    closed(2) +
    line({ state: 'SYN_SENT' }) +
    line({ protocol: 'udp' }) +
    toVip(3, { state: 'CLOSE_WAIT' });
  expect((await timelineFrom(captures('', mixed))).points).toMatchObject([
    { total: 1, tone: 'clear' },
    {
      total: 8,
      states: { established: 1, opening: 1, 'close-wait': 3, closing: 2, udp: 1, other: 0 },
      tone: undefined,
    },
  ]);
});

test('a flush is a mark in its step, at its line', async () => {
  const files = {
    ...captures(toVip(6), toVip(6), turnedRound(6)),
    'ovs.log': flushAt('09:00:00') + flushAt('10:00:41'),
  };
  expect((await timelineFrom(files)).marks).toMatchObject([
    {
      kind: 'flush',
      step: 1,
      flagged: 6,
      from: { ms: Date.parse('2026-12-25T10:00:41Z') },
      location: { line: 2 },
    },
  ]);
});

test("a recorder's gaps and pins are marks", async () => {
  const journal = [
    '# conntrack-lens recording format=1',
    '2026-12-25T10:00:10.000Z gap cause=events-lost to=2026-12-25T10:00:11.000Z',
    '2026-12-25T10:00:40.000Z pin cause=pickups from=2026-12-25T10:00:00.000Z to=2026-12-25T10:01:00.000Z',
  ];
  expect(
    (await timelineFrom({ ...captures('', '', ''), 'recording.log': `${journal.join('\n')}\n` }))
      .marks,
  ).toMatchObject([
    { kind: 'gap', step: 0, location: { line: 2 } },
    { kind: 'pin', step: 1 },
  ]);
});

test('a reboot is a gap, with no recorder too', async () => {
  const files = captures('', '');
  files['1.txt'] = files['1.txt'].replace('boot-id=n1', 'boot-id=2');
  expect((await timelineFrom(files)).marks).toMatchObject([
    { kind: 'gap', sentence: { code: 'gap-reboot' } },
  ]);
});

test.each([
  ['entries that come back after a flush are no leak', 41_000, []],
  [
    'a leak that begins after a flush is told from its low',
    50_000,
    [expect.stringContaining('grew from 10 to 40')],
  ],
])('%s', async (_, firstPort, sentences) => {
  const since = (count) => toVip(count, (n) => ({ client: `10.0.8.4:${firstPort + n}` }));
  const tables = [toVip(40), since(10), since(20), since(30), since(40)];
  const files = tables.map((rows, n) => [`t${n}.conntrack`, captureAt(30 * n, rows + direct(3))]);
  const { growth } = await timelineFrom(Object.fromEntries(files));
  expect(growth.map(({ sentence }) => sentence.message)).toEqual(sentences);
});

test('a leak is followed through every dump', async () => {
  const { growth, points } = await timelineFrom(await incidentFiles('close-wait-leak'));
  const [{ counts }] = growth;
  expect(counts).toHaveLength(points.length);
  expect(counts.at(-1)).toBeGreaterThan(2 * counts[0]);
});
