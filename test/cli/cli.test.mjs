import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { makeDumps } from '../bench/make-dumps.mjs';
import { cli, CLI, cliJson } from '../support/cli.mjs';
import { line } from '../support/core.mjs';
import { fixture, fixturePath, sample, scratch, sosreport } from '../support/files.mjs';

const [before, after, log] = ['before.txt', 'after.txt', 'ovs-vswitchd.log'].map(sample);
const POD = 'gather/namespaces/openshift-ovn-kubernetes/pods';
const cwd = scratch(
  {
    'before.txt': before,
    'after.txt': after,
    'ovs.log': log,
    'after.txt.gz': gzipSync(after),
    'cut.gz': gzipSync(after).subarray(0, 100),
    'bomb.gz': Buffer.concat([
      gzipSync(line()),
      ...Array(100).fill(gzipSync(`${' '.repeat(2 ** 19)}\n`.repeat(2))),
    ]),
    'picture.png': Buffer.alloc(5000, 1),
    'bom.txt': `\ufeff${after}`,
    'utf16.txt': Buffer.from(`\ufeff${after.replaceAll('\n', '\r\n')}`, 'utf16le'),
    'stale.txt': line({ protocol: 'udp', unreplied: true, server: '10.0.0.6:6443' }),
    'endpoints.txt': 'NAME ENDPOINTS\nkubernetes 10.0.0.5:6443\n',
    'outside.log': 'ct_flush: zone 7\n',
    ...sosreport('sos-1', { dump: before, time: '2026-12-25T10:46:26Z' }),
    ...sosreport('sos-2', {
      dump: after,
      time: '2026-12-25T10:46:29Z',
      files: {
        'var/log/openvswitch/ovs-vswitchd.log.1.gz': gzipSync(log),
        'var/log/ovn/ovn-controller.log': 'main|INFO|started\n',
        'sos_commands/openshift_ovn/ovn-appctl_ct-zone-list': 'GR_node1_snat 0\n',
        'sos_commands/conntrack/ip_netns_exec_blue_conntrack_-L_-o_extended':
          fixture('formats/plain/list.txt'),
      },
    }),
    ...sosreport('sos-tailed', { dump: after, time: '2026-12-25T10:46:29Z', truncated: true }),
    ...sosreport('sos-rebooted', { dump: after, time: '2026-12-25T10:46:29Z', bootId: '9999' }),
    [`${POD}/pod-a/pod-a.yaml`]: 'spec:\n  nodeName: node1\n',
    [`${POD}/pod-a/ovn-controller/ovn-controller/logs/current.log`]: log,
    [`${POD}/pod-b/pod-b.yaml`]: 'spec:\n  nodeName: node2\n',
    [`${POD}/pod-b/ovn-controller/ovn-controller/logs/current.log`]: 'main|INFO|started\n',
  },
  afterAll,
);
fs.symlinkSync(
  path.join(cwd, 'outside.log'),
  path.join(cwd, 'sos-2/var/log/openvswitch/ovs-vswitchd.log'),
);

const run = (command, options) => cli(command.split(' '), { cwd, ...options });
const json = (command, options) => cliJson(command.split(' '), { cwd, ...options });

test.each([
  ['compare before.txt after.txt', 1],
  ['compare before.txt before.txt', 0],
  ['compare before.txt after.txt --filter zone==7', 0],
  ['compare before.txt before.txt --all', 0],
  ['analyze after.txt', 1],
  ['analyze before.txt', 0],
  ['analyze stale.txt', 0],
  ['analyze stale.txt --endpoints endpoints.txt', 1],
  ['diagnose stale.txt endpoints.txt', 1],
  ['explain stale.txt --context endpoints.txt', 0],
  ['parse after.txt', 0],
  ['flushes ovs.log', 0],
  ['--help', 0],
])('%s exits with %i', (command, status) =>
  expect(run(command)).toMatchObject({ status, stderr: '', stdout: expect.stringMatching(/\w/) }),
);

test.each([
  ['compare before.txt missing.txt', /missing.txt: no such file/],
  ['compare before.txt', /before.txt: only one dump/],
  ['parse picture.png', /picture.png: this is not text/],
  ['parse ovs.log', /ovs.log: no conntrack entries/],
  ['parse cut.gz', /cut.gz: it is not a whole gzip file/],
  ['parse bomb.gz', /bomb.gz: it unpacks to more than/],
  ['parse after.txt --filter dprot==1', /character 1: .*Did you mean dport/],
  ['compare before.txt after.txt --before-time noon', /"noon" is not a date/],
  ['flushes ovs.log --timezone Mars', /not a time zone/],
  ['compare - -', /only once/],
  ['parse after.txt --format yaml', /choices/],
  ['parse gather', /no conntrack dump found/],
  ['diagnose endpoints.txt', /Nothing could be checked/],
])('%s is refused', (command, message) =>
  expect(run(command)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  }),
);

test.each(['after.txt.gz', 'bom.txt', 'utf16.txt', '-'])(
  '%s reads as the clean file does',
  (file) => {
    expect(json(`parse ${file}`, { input: after }).entries).toEqual(
      json('parse after.txt').entries,
    );
  },
);

test('the text result leads with the conclusion, and problems go to stderr', () => {
  const { stdout, stderr } = run('compare before.txt - --log ovs.log', {
    input: `${after}tcp 6 1 ESTABLISHED src=10.0.0.1 dst=\n${after}`,
  });
  expect(stdout).toMatch(
    /^Zone 0 was flushed at 10:46:27 UTC \(proven: ovs.log:6\)\. 9 connections broke\.[^]*stdin: 32 entries read; 1 line not read/,
  );
  expect(stderr).toMatch(/^stdin:17: Not read/);
});

test('three files give the worst step', () =>
  expect(json('compare before.txt before.txt after.txt').conclusion).toMatch(
    /That is step 2 of 2/,
  ));

test('a line of 300 MB is refused on a small heap', () => {
  expect(
    run('parse -', { input: Buffer.alloc(300e6, 'x'), nodeFlags: ['--max-old-space-size=512'] }),
  ).toMatchObject({ status: 2, stderr: expect.stringMatching(/line 1 is longer/) });
});

test('large files, read side by side, give the planted answer', () => {
  const { broken } = makeDumps(path.join(cwd, 'big.1'), path.join(cwd, 'big.2'), { rows: 60_000 });
  expect(json('compare big.1 big.2')).toMatchObject({
    counts: { broken, changed: 0, 'at-risk': 0 },
    inputs: [{ entries: 60_000 }, { entries: 60_000 }],
    problems: [],
  });
});

test('a closed pipe ends it quietly, with its status', async () => {
  const child = spawn(process.execPath, [
    CLI,
    'compare',
    ...['before', 'after'].map((side) => fixturePath(`busy/zone0-flushed/${side}.txt`)),
    '--all',
    '--format',
    'json',
  ]);
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  child.stdout.once('data', () => child.stdout.destroy());
  expect([(await once(child, 'close'))[0], stderr]).toEqual([1, '']);
});

test('a result that is only partly written is a failure', () => {
  const script = `trap '' XFSZ; ulimit -f 1; exec "$@" > partly.csv`;
  const command = [process.execPath, CLI, 'parse', 'after.txt', '--format', 'csv'];
  const { status, stderr } = spawnSync('sh', ['-c', script, 'sh', ...command], {
    cwd,
    encoding: 'utf8',
  });
  expect({ status, stderr }).toEqual({
    status: 2,
    stderr: expect.stringMatching(/could not be written/),
  });
});

describe('bundles', () => {
  test('two sosreports compare in one step, with their times, logs and zone names', () => {
    const { interval, conclusion, flushes, stderr, problems } = json('compare sos-1 sos-2');
    expect([interval, flushes.map(({ zone }) => zone)]).toEqual([3, [0]]);
    expect(conclusion).toMatch(/proven: (?:sos-2\/)?ovs-vswitchd.log.1.gz:6/);
    expect(stderr).toMatch(
      /sos-2: found the dump .*its time, the boot id, the host node1 and 3 logs.*namespaces too: blue/,
    );
    expect(problems).toMatchObject([
      {
        file: 'sos-2/var/log/openvswitch/ovs-vswitchd.log',
        message: expect.stringMatching(/link that leads out/),
      },
    ]);
    expect(run('compare sos-1 sos-2').stdout).toMatch(
      /the host's own, also the SNAT zone of GR_node1/,
    );
  });

  test('namespaces are never mixed', () => {
    expect([
      json('parse sos-2').entries.length,
      json('analyze sos-2 --namespace blue'),
    ]).toMatchObject([16, { inputs: [{ entries: 15 }], logs: [] }]);
    expect(run('parse sos-2 --namespace red').stderr).toMatch(
      /no conntrack dump of the namespace red.*blue/,
    );
  });

  test.each([
    ['sos-tailed', /cannot tell.*only the tail/],
    ['sos-rebooted', /^The node rebooted/],
  ])('%s casts doubt on the comparison', (folder, reason) => {
    expect(json(`compare sos-1 ${folder}`).conclusion).toMatch(reason);
  });

  test("a must-gather's pods are told apart by their nodes", () => {
    const strength = (flag) =>
      json(`compare before.txt after.txt --log gather${flag}`).flushes.find(
        ({ status }) => status === 'linked',
      ).strength;
    expect(['', ' --node node1', ' --node node2'].map(strength)).toEqual([
      'likely',
      'proven',
      'likely',
    ]);
  });
});

test('under a limit on addresses that leaves WebAssembly no memory, the result is the same', () => {
  const args = ['compare', 'before.txt', 'after.txt'];
  const limited = ['-c', 'ulimit -v 6000000 && exec "$@"', 'sh', process.execPath, CLI, ...args];
  const { status, stdout, stderr } = spawnSync('sh', limited, { cwd, encoding: 'utf8' });
  expect({ status, stdout, stderr }).toEqual(cli(args, { cwd }));
});
