import { expect, test } from 'vitest';
import { seriesOf } from '../../../src/core/compare/series';
import { historyOf } from '../../../src/core/timeline/history';
import { investigated, inputOf } from '../../support/core.mjs';
import {
  BY_PROGRAM,
  bystander,
  captureAt,
  direct,
  eventsAt,
  flushAt,
  toVip,
  turnedRound,
} from '../../support/flows.mjs';

function seriesFrom(tables, ...logs) {
  const dumps = tables.map((rows, n) => inputOf('dump', `t${n}`, captureAt(30 * n, rows)));
  const investigation = investigated('diagnose', [
    ...dumps,
    ...logs.map((text) => inputOf('log', 'events', text)),
  ]);
  return seriesOf(investigation, investigation.nodes[0]);
}

function told(series, index = 0, row = 0) {
  const { items } = historyOf(series, series.snapshots[index], row);
  return items.map(({ kind, location }) => `${kind} ${location.file}:${location.line}`);
}

test('made, translated, deleted by whom, picked up and reset, each with its line', () => {
  const events = [
    eventsAt(-9, 'NEW', toVip(1, { state: 'SYN_SENT', unreplied: true })),
    eventsAt(-9, 'UPDATE', toVip(1)),
    eventsAt(5, 'DESTROY', toVip(1), BY_PROGRAM),
    eventsAt(6, 'NEW', direct(1)),
    eventsAt(7, 'NEW', turnedRound(1)),
    eventsAt(7, 'DESTROY', turnedRound(1, { state: 'CLOSE' })),
  ];
  const series = seriesFrom([toVip(1) + bystander, bystander], events.join(''));
  expect(told(series)).toEqual([
    'made events:1',
    'translated events:1',
    'answered events:2',
    'seen t0:2',
    'deleted events:3',
    'picked-up events:5',
    'reset events:6',
    'gone t1:2',
  ]);
  expect(
    historyOf(series, series.snapshots[0], 0).items.map(({ sentence }) => sentence.message),
  ).toEqual(
    expect.arrayContaining([
      'It was given DNAT to 10.0.0.5:6443.',
      'Deleted by a program on netlink port 77.',
      "Picked up mid-stream from the server's side, with no NAT.",
    ]),
  );
});

test('dumps with no time stand where the events leave the entry as they show it', () => {
  const events = [
    eventsAt(-9, 'NEW', toVip(1, { state: 'SYN_SENT', unreplied: true })),
    eventsAt(-9, 'UPDATE', toVip(1)),
    eventsAt(5, 'DESTROY', toVip(1), BY_PROGRAM),
    eventsAt(7, 'NEW', turnedRound(1)),
    eventsAt(9, 'DESTROY', turnedRound(1, { state: 'CLOSE' })),
  ];
  const tables = [toVip(1), toVip(1), turnedRound(1), ''];
  const investigation = investigated('compare', [
    ...tables.map((rows, n) => inputOf('dump', `t${n}`, rows + bystander)),
    inputOf('log', 'events', events.join('')),
  ]);
  expect(told(seriesOf(investigation, investigation.nodes[0])).slice(2)).toEqual([
    'answered events:2',
    'seen t0:1',
    'seen t1:1',
    'deleted events:3',
    'picked-up events:4',
    'picked-up t2:1',
    'reset events:5',
    'gone t3:1',
  ]);
});

test('with no events, the flush that covers it stands between its sightings', () => {
  const series = seriesFrom([toVip(6), turnedRound(6)], flushAt('10:00:05'));
  expect(told(series)).toEqual(['seen t0:2', 'deleted events:1', 'picked-up t1:2']);
});

test('a pickup has the same history as the entry that it replaced', () => {
  const series = seriesFrom([toVip(6), turnedRound(6)], flushAt('10:00:05'));
  expect(told(series, 1)).toEqual(told(series, 0));
});

test('of many sightings that are alike, the first and the last are told', () => {
  expect(told(seriesFrom(Array(5).fill(toVip(1))), 2)).toEqual(['seen t0:2', 'seen t4:2']);
});

test('the same ports in another zone, or of other IPv6 addresses, are another connection', () => {
  const row = (client, zone = 0) =>
    `udp 17 29 src=${client} dst=fd00::9 sport=1 dport=53 src=fd00::9 dst=${client} sport=53 dport=1 zone=${zone}\n`;
  const series = seriesFrom([row('fd00::1'), row('fd00::2') + row('fd00::1', 3) + row('fd00::1')]);
  expect(told(series)).toEqual(['seen t0:2', 'seen t1:4']);
});

test('a history that is cut says by how much', () => {
  const events = Array.from({ length: 80 }, (_, n) => eventsAt(n / 10, 'UPDATE', toVip(1))).join(
    '',
  );
  const series = seriesFrom([toVip(1), toVip(1)], events);
  expect(historyOf(series, series.snapshots[0], 0)).toMatchObject({
    items: { length: 50 },
    unlisted: 32,
  });
});
