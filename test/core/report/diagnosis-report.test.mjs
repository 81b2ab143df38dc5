import { expect, test } from 'vitest';
import { analyze, diagnose, reportAnalysis, reportDiagnosis } from '../../../src/core';
import { inputOf, investigated, jsonOf, line, lines, textOf } from '../../support/core.mjs';
import { INCIDENTS, REPORTS } from '../../support/reports.mjs';
import { STALE_FLOWS, staleNode } from '../../support/stale-node.mjs';

const reportOn = (investigation, query) =>
  reportDiagnosis(diagnose(investigation), { filter: '', ...query });
const pasted = (text) => investigated('diagnose', [inputOf('dump', 'paste', text)]);
const SCREEN_LINES = 24;

test('the first screen has the cause, its evidence and the fix', () => {
  const screen = textOf(REPORTS.diagnose(), 'text').split('\n').slice(0, SCREEN_LINES);
  expect(screen[0]).toMatch(/10\.77\.77\.5/);
  expect(screen).toContainEqual(
    expect.stringMatching(/^1\. warning stale-backend \(8 connections/),
  );
  expect(screen).toContainEqual(expect.stringMatching(/^ {2}secret-dump\.txt:2: udp 17 /));
  expect(screen).toContainEqual(expect.stringMatching(/^ {4}conntrack -D /));
});

test('a finding has its connections, its evidence and its fix as data', () => {
  const { findings, nodes, checks } = jsonOf(REPORTS.diagnose());
  expect(findings[0]).toMatchObject({
    code: 'stale-backend',
    node: 'secret-node',
    connectionCount: STALE_FLOWS,
  });
  expect(findings[0].connections).toHaveLength(STALE_FLOWS);
  expect(findings[0].connections[0]).toMatchObject({
    file: 'secret-dump.txt',
    line: 2,
    names: { '10.77.77.10': 'secret-ns/secret-dns' },
  });
  expect(findings[0].evidence).toContainEqual({ file: 'secret-dump.txt', line: 2 });
  expect(nodes).toMatchObject([
    {
      name: 'secret-node',
      snapshots: [{ file: 'secret-dump.txt', time: '2026-12-25T10:00:00.000Z' }],
    },
  ]);
  expect(checks).toContainEqual(expect.objectContaining({ code: 'stale-backend', ran: true }));
});

test('a fix that is cut short says so', () => {
  const { fix } = jsonOf(REPORTS.diagnose()).findings[0];
  const commandsIn = (text) => text.match(/^ {4}(?:conntrack -D|# On) /gm).length;
  const short = textOf(reportOn(staleNode()), 'text');
  expect(commandsIn(textOf(reportOn(staleNode(), { all: true }), 'text'))).toBe(fix.length);
  expect(short).toContain(`The fix has ${fix.length - commandsIn(short)} more lines`);
});

test('a finding lists 1,000 connections, unless all are asked for', () => {
  const unanswered = (index) => ({
    client: `10.0.8.4:${20000 + index}`,
    state: 'SYN_SENT',
    timeout: 60,
    unreplied: true,
  });
  const investigation = pasted(lines(1200, unanswered));
  const countWith = (all) =>
    jsonOf(reportOn(investigation, { all })).findings[0].connections.length;
  expect([countWith(false), countWith(true)]).toEqual([1000, 1200]);
});

test("a finding's flushes are among the result's", () => {
  const { findings, flushes } = jsonOf(reportOn(INCIDENTS.logged().investigation));
  expect(flushes[findings[0].flushes[0]]).toMatchObject({ strength: 'proven', zone: 0 });
  expect(new Set(flushes.map((flush) => JSON.stringify(flush.lines))).size).toBe(flushes.length);
});

test('with nothing found, it tells each entry and says what could not be checked', () => {
  const text = textOf(reportOn(pasted(line())), 'text');
  expect(text).toMatch(/^ {2}paste:1: 10\.0\.128\.4 dialled 10\.0\.0\.2:6443/m);
  expect(text).toMatch(/could not run\.[^]*To collect what is missing/);
});

test('a table has the findings or, when they are asked for, the entries', () => {
  const rowsWith = (query) =>
    textOf(reportAnalysis(analyze(staleNode('analyze')), query), 'csv')
      .trim()
      .split('\n');
  expect(rowsWith({ filter: '' })[1]).toMatch(/^warning,stale-backend,8,/);
  expect(rowsWith({ filter: 'finding == 1' })).toHaveLength(1 + STALE_FLOWS);
  expect(rowsWith({ filter: '', listsEntries: true })).toHaveLength(1 + STALE_FLOWS + 3);
});
