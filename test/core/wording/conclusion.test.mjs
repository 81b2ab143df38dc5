import { describe, expect, test } from 'vitest';
import { compared, line } from '../../support/core.mjs';
import { apart, bystander, direct, toVip, turnedRound } from '../../support/flows.mjs';
import { incidentFiles } from '../../support/incidents.mjs';

const FLUSHED = [toVip(6) + direct(2), turnedRound(6) + direct(2)];

describe('zones are named', () => {
  test('where there are several', () => {
    const { conclusion } = compared(FLUSHED.map((rows) => rows + bystander));
    expect(conclusion).toMatch(/^Entries to 10\.0\.0\.2 in zone 0 were probably flushed/);
  });

  test('and not otherwise', () => {
    expect(compared(FLUSHED).conclusion).toMatch(
      /^Entries to 10\.0\.0\.2 were probably flushed \(inferred from the dumps\)\. 6 connections broke\./,
    );
  });
});

describe('the advice on catching a flush', () => {
  test('works on conntrack 1.4.4, turns every event on, and leaves Open vSwitch out', () => {
    const { conclusion } = compared(FLUSHED);
    expect(conclusion).toMatch(/nf_conntrack_events=1; conntrack -E -o timestamp > events\.log$/);
    expect(conclusion).not.toMatch(/userspace|ovs|conf\.db/i);
  });

  test('does not ask for a setting that is made', () => {
    const dumps = FLUSHED.map((rows) => `net.netfilter.nf_conntrack_events = 1\n${rows}`);
    expect(compared(dumps).conclusion).not.toMatch(/sysctl/);
  });
});

describe('with no flush', () => {
  const gateway = async (name) => {
    const files = await incidentFiles(name);
    return ['before', 'after'].map((moment) => files[`gw/${moment}/conntrack.txt`]);
  };

  test('another cause is named first', async () => {
    const { conclusion } = compared(await gateway('idle-timeout'));
    expect(conclusion).toMatch(/^9 idle connections .* outlived the conntrack timeout.*keepalives/);
  });

  test('and with none, the checks that ran and that could not are counted', async () => {
    const { conclusion } = compared(await gateway('idle-timeout-look-alike'));
    expect(conclusion).toMatch(/no sign of a flush.* \d+ checks that ran; \d+ could not run/);
  });

  test('vanished connections and no times give no all-clear', () => {
    const dumps = [toVip(6) + direct(2), direct(2)];
    expect(compared(dumps).conclusion).toMatch(/time between the dumps is not known/);
    expect(compared(dumps, apart(9)).conclusion).not.toMatch(/not known/);
  });

  test('one change among a few connections is not put down to port reuse', () => {
    const dumps = [toVip(1) + direct(20), toVip(1, { server: '10.0.0.6:6443' }) + direct(20)];
    expect(compared(dumps).conclusion).toMatch(/cannot tell a break from a reconnect/);
  });
});

test.each([
  [3, /8 open TCP connections vanished sooner than a close explains/],
  [200, /8 entries are gone, which is normal/],
])('masqueraded entries that are gone after %i s', (seconds, expected) => {
  const uplink = (port) => line({ client: `10.9.0.1:${port}`, seenAs: `192.0.2.1:${port}` });
  const masqueraded = Array.from({ length: 8 }, (_, index) => uplink(41000 + index)).join('');
  const dumps = [masqueraded + direct(1), direct(1)];
  expect(compared(dumps, apart(seconds)).conclusion).toMatch(expected);
});
