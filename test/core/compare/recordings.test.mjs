// These guard the figures in docs/accuracy.md.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { compared } from '../../support/core.mjs';
import { fixture, fixturePath } from '../../support/files.mjs';
import { keyOf, sum, sure, tally } from '../../support/truth.mjs';

const dumpsOf = (folder) => [fixture(`${folder}/before.txt`), fixture(`${folder}/after.txt`)];
const judge = (folder, logs = [], dumps = dumpsOf(folder)) =>
  tally(folder, compared(dumps, { logs }));
const scenarios = fs.readdirSync(fixturePath('kernel'));
const totals = (runs) => ({
  found: sum(runs, 'found'),
  broke: sum(runs, 'broke'),
  falseAlarms: sum(runs, 'falseAlarms'),
});

test('from plain dumps, only the flush that left no sign is missed', () => {
  const runs = scenarios.map((name) => judge(`kernel/${name}/plain`));
  expect(runs.filter(({ found, broke }) => found < broke).map(({ folder }) => folder)).toEqual([
    'kernel/03-flush-silence/plain',
  ]);
  expect(totals(runs)).toEqual({ found: 109, broke: 112, falseAlarms: 0 });
});

test('with events, every broken connection is flagged', () => {
  const runs = scenarios.map((name) =>
    judge(`kernel/${name}/events`, [fixture(`kernel/${name}/events/events.txt`)]),
  );
  expect(totals(runs)).toEqual({ found: 109, broke: 109, falseAlarms: 0 });
});

describe('on a busy node', () => {
  test.each([
    ['zone0-flushed', 246, { zone: 0 }],
    ['zone0-flushed-early', 348, { zone: 0 }],
    ['vip-deleted', 103, { zone: null, scope: { dst: '10.96.0.16' } }],
  ])('%s: the narrowest scope is inferred, and all that broke is flagged', (name, broke, flush) => {
    expect(judge(`busy/${name}`)).toMatchObject({
      broke,
      found: broke,
      falseAlarms: 0,
      result: { flushes: [{ strength: 'likely', lines: [], ...flush }] },
    });
  });

  /** How many times as often as all those at risk, the top quarter of them broke. */
  function gainOfOrder(name) {
    const { result, truth } = judge(`busy/${name}`);
    const atRisk = result.flagged.filter(({ verdict }) => verdict === 'at-risk');
    const broke = atRisk.map((flow) => truth.broke.includes(keyOf(flow)));
    const share = (some) => some.filter(Boolean).length / some.length;
    return share(broke.slice(0, broke.length / 4)) / share(broke);
  }

  test.each(['zone0-flushed', 'zone0-flushed-early'])(
    '%s: between services, the order of those at risk puts the broken first',
    (name) => expect(gainOfOrder(name)).toBeGreaterThan(1.5),
  );

  test('vip-deleted: within one service it does not, as the accuracy page says', () => {
    expect(gainOfOrder('vip-deleted')).toBeLessThan(1);
  });

  test('the interval and the age of a recent flush are worked out', () => {
    expect(compared(dumpsOf('busy/zone0-flushed'))).toMatchObject({
      interval: 150,
      flushes: [{ age: 15 }],
    });
  });

  test('churn, port reuse and a departed client raise no flush', () => {
    expect(compared(dumpsOf('busy/quiet'))).toMatchObject({
      flushes: [],
      flagged: [{ verdict: 'changed' }],
    });
  });

  test('keepalives do not hide a flush', () => {
    const dumps = dumpsOf('busy/zone0-flushed').map((text) =>
      text.replace(/ 4\d{5} ESTAB/g, (_, at) => ` ${431999 - (at % 15)} ESTAB`),
    );
    expect(judge('busy/zone0-flushed', [], dumps)).toMatchObject({ found: 246, falseAlarms: 0 });
  });
});

describe('on a busy node with keepalives', () => {
  test.each([
    ['zone0-flushed', { zone: 0 }],
    ['vip-deleted', { scope: { dst: '172.20.94.247' } }],
  ])('%s: events that lost most deletions prove the one flush', (name, flush) => {
    const { found, broke, falseAlarms, result } = judge(`keepalive/${name}`, [
      fixture(`keepalive/${name}/events.txt`),
    ]);
    expect({ missed: broke - found, falseAlarms }).toEqual({ missed: 0, falseAlarms: 0 });
    expect(result.flushes).toMatchObject([{ strength: 'proven', status: 'linked', ...flush }]);
  });

  test('after nine minutes of churn, the deletion of one VIP is still no more than that', () => {
    const { found, broke, result } = judge('keepalive/vip-deleted-9min');
    expect(found).toBe(broke);
    expect(result.flushes).toMatchObject([{ zone: null, scope: { dst: '172.27.203.189' } }]);
  });

  test('a quiet one is told that port reuse explains its one change, and to hunt no flush', () => {
    const { conclusion, flushes } = compared(dumpsOf('keepalive/quiet'));
    expect(flushes).toEqual([]);
    expect(conclusion).toMatch(/Port reuse alone gives this many changes/);
    expect(conclusion).not.toMatch(/next flush/);
  });
});

describe('on a real OVN', () => {
  const ovn = (name, logs = ['ovn-controller.log', 'ovs-vswitchd.log'], times = {}) =>
    compared(
      ['before', 'after'].map((side) => fixture(`ovn/${name}/${side}.dump-conntrack.txt`)),
      { logs: logs.map((log) => fixture(`ovn/${name}/${log}`)), ...times },
    );

  test('debug logs prove the founding bug, and the conclusion names its fix', () => {
    const { flagged, flushes, conclusion } = ovn('db-recreate-debug');
    expect(flagged.map((flow) => flushes[flow.flushes[0]])).toMatchObject(
      Array(4).fill({ strength: 'proven', zone: 0, time: '2026-12-25T10:52:34.301Z' }),
    );
    expect(conclusion).toMatch(
      /^Zone 0 was flushed [^.]* Red Hat bug 2224199\..*renumbered.*fixed in OVN 23\.06\.1 and 23\.09\.0/,
    );
  });

  test('default logs prove nothing, and the conclusion says how to get proof', () => {
    const result = ovn('db-recreate-default');
    expect([result.flagged.length, sure(result)]).toMatchObject([
      4,
      [{ strength: 'likely', zone: 0, lines: [] }],
    ]);
    expect(result.conclusion).toMatch(/probably flushed.*ovs-appctl vlog\/set ct_dpif:file:dbg$/);
  });

  test.each(['conf.db.ct-zone-records.txt', 'conf.db.show-log.txt'])('%s dates it', (file) => {
    const { flagged, flushes, conclusion } = ovn('db-recreate-default', [file]);
    expect(flushes[flagged[0].flushes[0]]).toMatchObject({
      strength: 'likely',
      zone: 0,
      time: expect.stringMatching(/^2026-12-25T10:52:1[78]/),
    });
    expect(conclusion).toMatch(/^[^.]*Red Hat bug 2224199/);
  });

  test("the flush at OVN's start is no rival of it, though the dumps have no times", () => {
    const { flushes, conclusion } = ovn('db-recreate-default', ['conf.db.show-log.txt']);
    const linked = flushes.filter(({ zone, status }) => zone === 0 && status === 'linked');
    expect(linked).toMatchObject([{ time: expect.stringMatching(/10:52:18/) }]);
    expect(conclusion).toMatch(/^Zone 0 was probably flushed at 10:52:18/);
  });

  test("a change of owner outside the dumps' times is not the reason for a flush inside", () => {
    const times = { beforeTime: '2026-12-25T10:55:00Z', afterTime: '2026-12-25T10:55:11Z' };
    const { conclusion } = ovn('db-recreate-default', ['conf.db.show-log.txt'], times);
    expect(conclusion).toMatch(/lies outside the dumps' times/);
    expect(conclusion).not.toMatch(/2224199/);
  });

  test('two zone lists show the change of owner', () => {
    expect(
      ovn('db-recreate-default', ['before.ct-zone-list.txt', 'after.ct-zone-list.txt']).conclusion,
    ).toMatch(/probably flushed \(log2:\d+[^.]*Red Hat bug 2224199/);
  });

  test('a restart flushes nothing, and a deleted pod is routine', () => {
    expect(ovn('exit-restart-debug')).toMatchObject({ flagged: [], counts: { unchanged: 15 } });
    const { flagged, flushes } = ovn('port-churn-debug');
    expect([flagged, flushes.find(({ zone }) => zone === 10).status]).toEqual([[], 'routine']);
  });

  test('zone=0 in a tuple flush is no flush of zone 0', () => {
    const result = ovn('lb-backend-debug');
    expect([result.flagged, sure(result)]).toMatchObject([
      [{ before: { zone: 6 } }],
      [{ strength: 'proven', zone: null, scope: { dst: '10.96.0.1' } }],
    ]);
  });
});
