import { expect, test } from 'vitest';
import { isDumpText, mayHoldRules } from '../../../src/core';
import { line } from '../../support/core.mjs';
import { fixture, sample } from '../../support/files.mjs';
import { GATEWAY } from '../../support/gateway.mjs';

const NOTES = `Incident notes\nThe API hung at noon.\nThis entry looks odd:\n${line()}Ask the network team.\n`;

const COUNT = 'conntrack v1.4.7 (conntrack-tools): 90 flow entries have been shown.';

test.each([
  ['a table', sample('before.txt')],
  ['one entry', line()],
  ['a terminal', `[root@n1 ~]# conntrack -L | grep 6443\n${line()}${COUNT}\n[root@n1 ~]# `],
  ['an entry with the rules', `${GATEWAY['iptables-save.txt']}\n${line()}`],
  ['a capture of an empty table', '# conntrack-lens capture format=2 time=2026-12-25T10:00:00Z\n'],
  ...['list-xml-ktimestamp.xml', 'ovs-m-s.txt', 'list-save.txt', 'proc-nf_conntrack.txt'].map(
    (name) => [name, fixture(`formats/rich/${name}`)],
  ),
])('%s is a dump', (_, text) => {
  expect(isDumpText(text, false)).toBe(true);
});

test.each([
  ['notes that quote an entry', NOTES],
  ['a log that quotes one', sample('ovs-vswitchd.log') + line()],
  ['rules alone', GATEWAY['iptables-save.txt']],
  ['a page', '<img src=a.png>\n'],
])('%s: no dump, saved or not', (_, text) => {
  expect([isDumpText(text, false), isDumpText(text, true)]).toEqual([false, false]);
});

test('a ticket with two entries is a dump only while it is untitled', () => {
  const ticket = NOTES + line({ server: '10.0.0.5:6443' });
  expect([isDumpText(ticket, false), isDumpText(ticket, true)]).toEqual([false, true]);
});

test.each([
  ['*nat\n:PREROUTING ACCEPT [0:0]\n', true],
  ['-P INPUT ACCEPT\n', true],
  ['Chain PREROUTING (policy ACCEPT)\n', true],
  ['table ip nat {\n', true],
  [NOTES, false],
])('%j may hold rules: %s', (text, expected) => {
  expect(mayHoldRules(text)).toBe(expected);
});
