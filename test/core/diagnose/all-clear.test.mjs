// No all-clear that was not earned.
import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compareJob, diagnoseJob } from '../../../src/api';
import { resultOf } from '../../../src/core';
import { compared, line, lines } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { fixture, fixturePath, scratch } from '../../support/files.mjs';
import { capture, many, WAITING, waitingFor } from '../../support/findings.mjs';
import { apart, direct, toVip, turnedRound } from '../../support/flows.mjs';
import { incidentFiles } from '../../support/incidents.mjs';

const PAIRS = fs
  .readdirSync(fixturePath(''), { recursive: true, encoding: 'utf8' })
  .filter((file) => /(?:^|\/)before[\w.-]*$/.test(file) && !/zone-list|bridge/.test(file))
  .map((before) => [before, before.replace('before', 'after')])
  .filter((pair) => pair.every((file) => fs.existsSync(fixturePath(file))));

describe('diagnose tells all that compare does', () => {
  test('of many recordings', () => expect(PAIRS.length).toBeGreaterThan(30));

  test.each(PAIRS)('%s', async (...pair) => {
    const files = pair.map(fixturePath);
    const { sentences, caveats } = (await compareJob(files, {})).report.conclusion();
    const { conclusion } = resultOf((await diagnoseJob(files, {})).report);
    for (const { message } of [...sentences, ...caveats]) expect(conclusion).toContain(message);
    expect(conclusion.startsWith(sentences[0].message)).toBe(true);
    expect(sentences[0].message).not.toContain(fixturePath(''));
  });

  test('of the worst step of any node, and says which', async () => {
    const { conclusion } = await diagnosed({
      'a/1.txt': capture('node-a', direct(30)),
      'a/2.txt': capture('node-a', direct(30), 3),
      'b/1.txt': capture('node-b', toVip(40) + direct(1)),
      'b/2.txt': capture('node-b', direct(1), 3),
    });
    expect(conclusion).toMatch(/^40 open TCP connections vanished.* 10:00:03 UTC on node-b\./);
  });

  test('beside another cause', async () => {
    const silent = many(5, waitingFor('10.0.0.77:80'), 100);
    const { conclusion } = await diagnosed({
      '1.txt': capture('gw', toVip(40) + direct(1)),
      '2.txt': capture('gw', direct(1) + silent, 3),
    });
    expect(conclusion).toMatch(
      /^10\.0\.0\.77.* does not answer.* 40 open TCP connections vanished/,
    );
  });
});

describe('open connections that leave no closing entry', () => {
  const behind = (address, count, first = 41000) =>
    lines(count, (at) => ({
      client: `10.9.0.1:${first + at}`,
      seenAs: `${address}:${first + at}`,
    }));
  const other = behind('192.0.2.2', 30, 50000);
  const recorded = ['before', 'after'].map((name) => fixture(`masquerade/${name}.txt`));

  test("are told with their SNAT address, as after the kernel's own flush", () => {
    const { conclusion } = compared(recorded);
    expect(conclusion).toMatch(/^8 open TCP connections that left as 192\.0\.2\.1 are gone/);
    expect(conclusion).not.toMatch(/normal/);
  });

  test('are told while another uplink carries on', () => {
    const { conclusion } = compared([behind('192.0.2.1', 8) + other, other], apart(30));
    expect(conclusion).toMatch(/^8 open TCP connections that left as 192\.0\.2\.1/);
  });

  test('are normal where others of that address carry on', () => {
    const { conclusion } = compared([behind('192.0.2.2', 8) + other, other], apart(30));
    expect(conclusion).toMatch(/8 entries are gone, which is normal/);
  });

  test('are not called normal with no times', () => {
    expect(compared([toVip(3) + direct(2), direct(2)]).conclusion).not.toMatch(/normal/);
  });

  test('are normal where the node keeps no closed entry for that long', () => {
    const short = 'net.netfilter.nf_conntrack_tcp_timeout_time_wait = 5\n';
    const dumps = [behind('192.0.2.1', 8) + other, short + other];
    expect(compared(dumps, apart(30)).conclusion).toMatch(/which is normal/);
  });

  test('look new when the dumps are swapped, so one idle entry that gained time is told', () => {
    expect(compared(recorded.toReversed()).conclusion).toMatch(
      /^The dumps may be in the wrong order/,
    );
  });

  test('but not an entry that woke up', () => {
    const dumps = [line({ timeout: 431000 }) + direct(1), line() + direct(1)];
    expect(compared(dumps).conclusion).not.toMatch(/order/);
  });
});

describe('a value that one dump alone masks', () => {
  const masked = (mask, rows = toVip(6)) => rows.replaceAll('10.0.0.5', mask);

  test.each(['10.0.x.x', '*.*.0.5', '<backend>', 'POD_IP'])('is no change: %s', (mask) => {
    for (const dumps of [
      [toVip(6), masked(mask)],
      [masked(mask), toVip(6)],
    ]) {
      const { counts, conclusion } = compared(dumps);
      expect(counts).toMatchObject({ changed: 0, recreated: 0, unchanged: 6 });
      expect(conclusion).toMatch(/masks a value of 6 connections/);
    }
  });

  test('nor is a port', () => {
    const dumps = ['192.0.2.1:41000', '192.0.2.1:4xxxx'].map((seenAs) => line({ seenAs }));
    expect(compared(dumps).counts.unchanged).toBe(1);
  });

  test.each([
    ['what is left of it does not fit', toVip(6), masked('10.1.x.x')],
    ['both dumps have masks', masked('<pod-a>'), masked('<pod-b>')],
    ['the other dump knows that mask', toVip(6) + line({ client: '<pod>:1' }), masked('<pod>')],
  ])('is a change where %s', (_, ...dumps) => {
    expect(compared(dumps).counts.changed).toBe(6);
  });
});

describe("a flush in one host's log", () => {
  const logs = ['2026-12-25T10:00:05+00:00 node2 ovs-vswitchd[9]: ct_flush: zone 0\n'];
  const dumps = [toVip(6) + direct(2), direct(2)];

  test('is told as that host’s, where the dumps name none', () => {
    const { conclusion } = compared(dumps, { ...apart(9), logs });
    expect(conclusion).toMatch(/^Zone 0 was flushed on node2 at .* The dumps name no host/);
  });

  test('and needs no such word where the node is known', () => {
    const { conclusion } = compared(dumps, { ...apart(9), logs, node: 'node2' });
    expect(conclusion).toMatch(/^Zone 0 was flushed at/);
    expect(conclusion).not.toMatch(/name no host/);
  });
});

test("a likely flush outside the dumps' times is told too", () => {
  const read = (name) => fixture(`ovn/db-recreate-default/${name}`);
  const { conclusion } = compared(
    ['before', 'after'].map((at) => read(`${at}.dump-conntrack.txt`)),
    {
      logs: [read('conf.db.show-log.txt')],
      beforeTime: '2026-12-27T10:55:00Z',
      afterTime: '2026-12-27T10:55:11Z',
    },
  );
  expect(conclusion).toMatch(
    /A logged flush at .* outside the dumps' times, 2 days.* Check the dumps' times/,
  );
});

describe('a file that cannot be read', () => {
  const damaged = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 0xff, 0xff, 0xff]);
  const folderWith = (before, after) =>
    scratch({ '1.txt': before, '2.txt': after, '3.txt.gz': damaged }, onTestFinished);

  test.each([compareJob, diagnoseJob])('comes before any all-clear (%#)', async (job) => {
    const { report } = await job([folderWith(toVip(6), toVip(6) + direct(1))], {});
    expect(resultOf(report).conclusion).toMatch(/^3\.txt\.gz could not be read/);
  });

  test.each([compareJob, diagnoseJob])('and after a cause (%#)', async (job) => {
    const { report } = await job(
      [folderWith(toVip(6) + direct(2), turnedRound(6) + direct(2))],
      {},
    );
    expect(resultOf(report).conclusion).toMatch(/^Entries to .* 3\.txt\.gz could not be read/);
  });
});

test('a NAT that caught up with the rules gets no advice on flushes', async () => {
  const { conclusion, diagnosis } = await diagnosed(
    await incidentFiles('udp-before-nat-look-alike'),
  );
  expect(conclusion).toMatch(
    /another NAT\. The old NAT is one that a new connection would no longer get/,
  );
  expect(diagnosis.conclusion.next).toBeUndefined();
});

describe('advice names only the software that the inputs show', () => {
  const flushed = (context) =>
    compared([toVip(6) + direct(2), context + turnedRound(6) + direct(2)]).conclusion;

  test('kube-proxy', () => {
    expect(flushed('')).not.toMatch(/kube/);
    expect(flushed('*nat\n:KUBE-SERVICES - [0:0]\nCOMMIT\n')).toMatch(/kube-proxy's log/);
  });

  test('and no recording to one who has events', () => {
    const logs = [`[1798192801.000000]\t    [NEW] ${line({ ...WAITING, client: '10.7.0.1:1' })}`];
    const { conclusion } = compared([toVip(6) + direct(2), turnedRound(6) + direct(2)], { logs });
    expect(conclusion).toMatch(/probably flushed.*nf_conntrack_events=1$/);
    expect(conclusion).not.toMatch(/start a recording/);
  });
});

describe('a dump whose command failed', () => {
  test.each([
    ['before.txt', 'after.txt', ''],
    ['ct-1.txt', 'ct-2.txt', ''],
    ['a/conntrack.txt', 'b/conntrack.txt', 'ssh: connect to host b port 22: Connection refused\n'],
  ])('beside %s opens the conclusion', async (read, failed, text) => {
    const { conclusion } = await diagnosed({ [read]: direct(3), [failed]: text });
    expect(conclusion.startsWith(`${failed} could not be read`)).toBe(true);
  });

  test('is not any empty file', async () => {
    const { conclusion } = await diagnosed({ 'before.txt': direct(3), 'errors-after.txt': '' });
    expect(conclusion).not.toContain('could not be read');
  });

  test('is a refusal where only context is left', async () => {
    const text = [
      '$ cat /proc/net/nf_conntrack',
      'cat: /proc/net/nf_conntrack: Permission denied',
      '$ ip route',
      'default via 10.0.0.1 dev eth0\n',
    ].join('\n');
    await expect(diagnoseJob([{ name: 'paste', text }], {})).rejects.toThrow(/Run it as root/);
  });
});

describe('what is not known to be fine', () => {
  test.each([
    ['224.0.0.251', false],
    ['ff02::fb', false],
    ['255.255.255.255', false],
    ['10.0.0.9', true],
  ])('unanswered UDP to %s: %s', async (address, isDoubtful) => {
    const sent = line({
      protocol: 'udp',
      client: 'FROM:5353',
      dialled: 'TO:5353',
      unreplied: true,
    });
    const source = address.includes(':') ? 'fe80::1' : '10.0.0.1';
    const { conclusion } = await diagnosed(
      sent.replaceAll('FROM', source).replaceAll('TO', address),
    );
    expect(conclusion.includes('no answer')).toBe(isDoubtful);
  });

  test('events that are all NEW may hide the answers', async () => {
    const opened = many(4, { ...WAITING, timeout: 120 }).replaceAll(/^(?=.)/gm, '[NEW] ');
    expect((await diagnosed(opened)).conclusion).toContain('-e NEW');
    expect((await diagnosed(`${opened}[UPDATE] ${direct(1)}`)).conclusion).not.toContain('-e NEW');
  });
});
