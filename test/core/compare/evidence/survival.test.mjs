import { describe, expect, test } from 'vitest';
import { compared, line, lines } from '../../../support/core.mjs';
import {
  apart,
  bystander,
  closed,
  direct,
  flushAt,
  toVip,
  turnedRound,
  VIP,
} from '../../../support/flows.mjs';

const started = (clock, age) =>
  `${age === undefined ? '' : `delta-time=${age} `}[start=Fri Dec 25 ${clock} 2026]`;

describe('an entry that lived through rules out a flush of its scope', () => {
  test.each([
    ['the same start', { tail: started('09:00:00', 3600) }, { tail: started('09:00:00') }],
    ['an age above the interval', { tail: 'delta-time=500' }, { tail: 'delta-time=620' }],
  ])('%s', (_, before, after) => {
    const dumps = [line(before) + toVip(1), line(after)];
    expect(compared(dumps, { ...apart(120), logs: [flushAt('10:01:00')] })).toMatchObject({
      flagged: [],
      flushes: [{ status: 'lived-through' }],
    });
  });
});

const statusUnder = (dumps, seconds, log) =>
  compared(dumps, { ...apart(seconds), logs: [log] }).flushes[0].status;

test('so does one TIME_WAIT entry that ran down by the interval', () => {
  const dumps = [closed(1) + toVip(1), closed(1, 30)];
  expect(statusUnder(dumps, 30, flushAt('10:00:10'))).toBe('lived-through');
});

describe('an entry that only seems idle, under a limit that is guessed', () => {
  const fresh = direct(1, { timeout: 7199 });
  const rest = fresh + bystander;

  test('does not outweigh a proven flush', () => {
    const dumps = [toVip(4, { timeout: 7199 }) + rest, rest];
    expect(statusUnder(dumps, 4, flushAt('10:00:02'))).toBe('linked');
  });

  test('nor several pickups', () => {
    const same = line({ ...VIP, timeout: 7199 }) + bystander;
    const dumps = [toVip(4, { timeout: 7199 }) + same, turnedRound(4) + same];
    expect(compared(dumps, apart(4)).conclusion).toMatch(/^Zone 0 was probably flushed/);
  });
});

test('the sysctl shows that an entry was idle, where no entry shows the limit', () => {
  const sysctl = 'net.netfilter.nf_conntrack_tcp_timeout_established = 200\n';
  const dumps = [
    direct(1, { timeout: 150 }) + toVip(1, { timeout: 150 }),
    direct(1, { timeout: 120 }),
  ];
  const log = flushAt('10:00:10');
  expect(statusUnder(dumps, 30, log)).toBe('linked');
  expect(
    statusUnder(
      dumps.map((rows) => sysctl + rows),
      30,
      log,
    ),
  ).toBe('lived-through');
});

test('but one that seems idle outweighs a flush that no time places', () => {
  const rest = direct(1, { timeout: 7199 }) + bystander;
  const log = flushAt('10:00:02').replace(/^\S+?\|/, '|');
  expect(statusUnder([toVip(4) + rest, rest], 4, log)).toBe('lived-through');
});

test('one sure survivor outweighs many pickups', () => {
  const dumps = [toVip(6) + closed(1), turnedRound(6) + closed(1, 30)];
  expect(compared(dumps, apart(30)).flushes).not.toContainEqual(
    expect.objectContaining({ scope: { dst: '10.0.0.2' } }),
  );
});

test("the sysctl's TIME_WAIT limit shows that the oldest such entry is not old", () => {
  const aged = (count, client) =>
    lines(count, (n) => ({
      client: `${client}:${n + 1}`,
      ...VIP,
      state: 'TIME_WAIT',
      timeout: 59 - n,
    }));
  const dumps = [toVip(6) + aged(60, '10.0.5.5'), turnedRound(6) + aged(15, '10.0.5.6')];
  const sysctl = 'net.netfilter.nf_conntrack_tcp_timeout_time_wait = 65\n';
  expect(compared(dumps.map((rows) => sysctl + rows)).flushes).toMatchObject([{ age: 20 }]);
});

test.each([
  [18, true],
  [17, false],
])('when %i of 20 translated connections go with no close, that is told: %s', (gone, isTold) => {
  const dumps = [toVip(20) + direct(9), toVip(20 - gone) + direct(9)];
  expect(compared(dumps, apart(30)).conclusion.includes('none was seen to close')).toBe(isTold);
});

test.each([
  [81, 30],
  [80, undefined],
])('entries that are idle for %i s date two dumps: %s', (idle, seconds) => {
  const idleFor = (time) => direct(9, { timeout: 431_999 - time }) + bystander;
  expect(compared([idleFor(idle - 30), idleFor(idle)]).interval).toBe(seconds);
});
