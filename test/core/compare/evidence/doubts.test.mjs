import { describe, expect, test } from 'vitest';
import { incidentOf } from '../../../../src/core';
import { toneOf } from '../../../../src/core/compare/outcome';
import { compared, inputOf, investigated, line, lines } from '../../../support/core.mjs';
import { fixture, sample } from '../../../support/files.mjs';
import {
  apart,
  bystander,
  captureAt,
  closed,
  direct,
  flushAt,
  PICKUP,
  toVip,
  turnedRound,
  VIP,
} from '../../../support/flows.mjs';
import { sure } from '../../../support/truth.mjs';

describe('reasons to doubt', () => {
  const captured = (bootId, rows) =>
    `# conntrack-lens capture format=1 time=2026-12-25T10:00:00Z host=n1 boot-id=${bootId}\n${rows}`;

  test('another boot id is a reboot', () => {
    expect(compared([captured('a', line()), captured('b', line())]).conclusion).toMatch(/rebooted/);
  });

  test('an after dump of one protocol may be filtered', () => {
    const before = line() + toVip(20, { protocol: 'udp' });
    expect(compared([before, line()]).conclusion).toMatch(/nothing of udp/);
  });

  test('a proven flush between close dumps outweighs a missing zone', () => {
    const dumps = [toVip(20) + bystander, bystander];
    const { counts } = compared(dumps, { ...apart(9), logs: [flushAt('10:00:05')] });
    expect(counts['at-risk']).toBe(20);
  });

  test('a repeated row counts once, and the conclusion says so', () => {
    expect(compared([line(VIP) + line(VIP), line({ ...VIP, ...PICKUP })])).toMatchObject({
      flows: [{ verdict: 'recreated' }],
      conclusion: expect.stringMatching(/repeats an earlier one/),
    });
  });
});

const dumpsOf = (folder) => [fixture(`${folder}/before.txt`), fixture(`${folder}/after.txt`)];

describe('when the dumps cannot tell', () => {
  const [before, after] = dumpsOf('busy/quiet');
  const only = (keeps) => `${after.trimEnd().split('\n').filter(keeps).join('\n')}\n`;

  test.each([
    ['a reboot', [before, fixture('busy/vip-deleted/before.txt')], {}, /almost nothing pairs/],
    ['an empty dump', [before, ''], {}, /is empty/],
    ['IPv4 only', [before, only((line) => !line.includes('src=fd'))], {}, /nothing of IPv6/],
    ['zone 0 only', [before, only((line) => !line.includes('zone='))], {}, /nothing of zone/],
    ['cut short', [before, after.slice(0, 200_050)], {}, /cut short/],
    [
      'cut off at a column',
      [before, after.replace(/^(.{140}).+$/gm, '$1')],
      {},
      /cut off at column 140.* 1 connection has another NAT/,
    ],
    [
      'flushed, with no traffic since',
      ['before', 'flushed'].map((side) =>
        fixture(`ovn/db-recreate-default/${side}.dump-conntrack.txt`),
      ),
      {},
      /cannot tell.*zone 0/,
    ],
    [
      'a zone filtered out, and an old conf.db',
      [before, only((line) => line.includes('zone='))],
      { logs: [fixture('ovn/db-recreate-default/conf.db.show-log.txt')] },
      /nothing of zone 0/,
    ],
    ['the wrong order', [after, before], {}, /wrong order.*Swap the dumps/],
    ['the wrong order of a flush', [sample('after.txt'), sample('before.txt')], {}, /wrong order/],
    [
      'hours apart',
      [sample('before.txt'), sample('after.txt')],
      { beforeTime: '2026-12-25 08:00Z', afterTime: '2026-12-25 11:00Z' },
      /3 h apart/,
    ],
  ])('%s', (_, dumps, settings, reason) => {
    const result = compared(dumps, settings);
    expect(result.conclusion).toMatch(reason);
    expect([
      result.counts['at-risk'],
      sure(result).filter(({ status }) => status === 'linked'),
    ]).toEqual([0, []]);
  });

  test('a flush logged a week earlier is not linked', () => {
    const logs = [
      '2026-12-18T03:00:00.000Z|00066|ct_dpif|DBG|system@ovs-system: ct_flush: zone 0\n',
    ];
    expect(compared([before, after], { logs })).toMatchObject({
      counts: { 'at-risk': 0 },
      flushes: [{ status: 'lived-through' }],
    });
  });
});

describe('a doubt about the whole comes first', () => {
  const flushed = [toVip(6) + direct(2), turnedRound(6) + direct(2)];
  const log = { logs: [flushAt('10:00:05')] };

  test('reversed dumps, though a log and typed times fit', () => {
    expect(compared(flushed.toReversed(), { ...apart(9), ...log })).toMatchObject({
      conclusion: expect.stringMatching(
        /^The dumps seem to be in the wrong order.*Swap the dumps\.$/,
      ),
      doubts: [{ kind: 'order' }],
    });
  });

  test('but captures have times of their own, and pickups can heal', () => {
    expect(compared([captureAt(0, flushed[1]), captureAt(9, flushed[0])]).doubts).toEqual([]);
  });

  test('dumps far apart, though a log proves a flush', () => {
    const { conclusion } = compared(flushed, { ...apart(3600), ...log });
    expect(conclusion).toMatch(/^The dumps are 1 h apart.*Zone 0 was flushed/);
  });

  test('one dump given twice', () => {
    const dump = toVip(8) + closed(8);
    expect(compared([dump, dump])).toMatchObject({
      conclusion: expect.stringMatching(/^The two dumps are the same/),
      doubts: [{ kind: 'identical' }],
    });
  });

  test('but busy connections print the same timeouts at any time', () => {
    expect(compared([toVip(20), toVip(20)]).doubts).toEqual([]);
  });

  test.each([
    [
      'an hour early, where the dumps show it',
      flushed,
      '09:00:05',
      /09:00:05 UTC.*1 h before the first/,
    ],
    [
      'a little late, where they show nothing',
      [toVip(6) + direct(2), direct(2)],
      '10:00:20',
      /11 s after the second/,
    ],
  ])('a proven flush that is %s', (_, dumps, clock, words) => {
    const { conclusion } = compared(dumps, { ...apart(9), logs: [flushAt(clock)] });
    expect(conclusion).toMatch(/A proven flush at .* lies outside the dumps' times.*time zone\.$/);
    expect(conclusion).toMatch(words);
  });

  test('and one of the day before, where the dumps show a flush', () => {
    const logs = [flushAt('10:00:05').replace('12-25', '12-24')];
    expect(compared(flushed, { ...apart(9), logs }).conclusion).toMatch(/outside.*1 day before/);
  });

  test('but not where they show none', () => {
    const logs = [flushAt('10:00:05').replace('12-25', '12-24')];
    const dumps = [toVip(6) + direct(2), direct(2)];
    expect(compared(dumps, { ...apart(9), logs }).conclusion).not.toMatch(/outside/);
  });
});

test('captures whose times run backwards are in the wrong order', () => {
  expect(compared([captureAt(9, line()), captureAt(0, line())]).conclusion).toMatch(
    /second has the earlier time/,
  );
});

test('pickups that heal are no wrong order while other connections break', () => {
  const others = (more) => lines(2, (n) => ({ client: `10.0.3.3:${n + 1}`, ...VIP, ...more }));
  const dumps = [
    turnedRound(2) + others(),
    toVip(2) + others({ server: '10.0.0.6:6443', ...PICKUP }),
  ];
  expect(compared(dumps).doubts).toEqual([]);
});

test('a likely flush puts nothing at risk that the second dump does not list', () => {
  const log =
    '2026-12-25T10:00:05+00:00 n1 sudo[5]: root : USER=root ; COMMAND=/usr/sbin/conntrack -F\n';
  const ofZone3 = toVip(20, (n) => ({ client: `10.0.3.${n}:1`, zone: 3 }));
  const atRisk = (after) =>
    compared([ofZone3 + toVip(2) + direct(2), after], { ...apart(9), logs: [log] }).counts[
      'at-risk'
    ];
  expect(atRisk(direct(2))).toBe(2);
  expect(atRisk('')).toBe(0);
});

test('a small file that is named twice is the same dump too', () => {
  const input = inputOf('dump', 'dump', line());
  const [step] = incidentOf(investigated('compare', [input, input])).steps;
  expect(toneOf(step)).toBe('doubt');
});
