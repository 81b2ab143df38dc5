import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { analyze, compare, flushes, parse } from '../../../src/api/library';
import { line } from '../../support/core.mjs';
import { sample, scratch, sosreport } from '../../support/files.mjs';

const [BEFORE, AFTER, LOG] = ['before.txt', 'after.txt', 'ovs-vswitchd.log'].map(sample);
const EARLY = '2026-12-25T10:46:26Z';
const LATE = '2026-12-25T10:46:29Z';
const IPV6 =
  'tcp 6 431999 ESTABLISHED src=fd00::7 dst=fd00::9 sport=40000 dport=443 src=fd00::9 dst=fd00::7 sport=443 dport=40000 [ASSURED] mark=0 use=1\n';

const folderWith = (files) => scratch(files, onTestFinished);
const within = (folder, items) => items.map(({ file }) => path.relative(folder, file));
const linkedIn = ({ flushes: all }) =>
  all.filter(({ status }) => status === 'linked').map(({ strength }) => strength);

describe('a sosreport', () => {
  test('gives the copy of /proc where the conntrack tool was missing', async () => {
    const folder = folderWith({
      'sos_commands/conntrack/conntrack_-L_-o_extended':
        'timeout: failed to run command ‘conntrack’\n',
      'proc/15441/net/nf_conntrack': `ipv4     2 ${line()}`,
    });
    fs.symlinkSync('15441', path.join(folder, 'proc/self'));
    fs.symlinkSync('self/net', path.join(folder, 'proc/net'));

    expect(within(folder, (await parse(folder)).inputs)).toEqual(['proc/15441/net/nf_conntrack']);
  });

  test.each(['secure', 'auth.log', 'messages', 'syslog.1', 'sudo.log', 'calico/felix/current'])(
    'gives var/log/%s',
    async (name) => {
      const command =
        'Dec 25 10:46:27 node1 sudo[7]: core : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/sbin/conntrack -F\n';
      const folder = folderWith(
        sosreport('sos', { dump: AFTER, time: LATE, files: { [`var/log/${name}`]: command } }),
      );
      expect((await flushes(folder)).flushes).toHaveLength(1);
    },
  );

  test('gives the tail of a long dump, though the link to it was lost', async () => {
    const tail = 'sos_strings/conntrack/conntrack_-L_-o_extended.tailed';
    const folder = folderWith({ 'sos_commands/host/hostname': 'n1\n', [tail]: line() });
    expect(within(folder, (await parse(folder)).inputs)).toEqual([tail]);
  });

  test('names a damaged log, and reads the rest', async () => {
    const files = {
      'var/log/openvswitch/ovs-vswitchd.log-20261201.gz': gzipSync(LOG).subarray(0, 60),
      'var/log/openvswitch/ovs-vswitchd.log': LOG,
    };
    const folder = folderWith(sosreport('sos', { dump: AFTER, time: LATE, files }));

    const { problems, logs } = await analyze(folder);

    expect(within(folder, problems)).toEqual([
      'sos/var/log/openvswitch/ovs-vswitchd.log-20261201.gz',
    ]);
    expect(within(folder, logs)).toEqual(['sos/var/log/openvswitch/ovs-vswitchd.log']);
  });

  test('is dated by its date command in a chosen namespace too', async () => {
    const report = (name, dump, clock) => ({
      [`${name}/sos_commands/date/date_--utc`]: `Fri Dec 25 ${clock} UTC 2026\n`,
      [`${name}/sos_commands/host/hostname`]: 'n1\n',
      [`${name}/sos_commands/conntrack/ip_netns_exec_blue_conntrack_-L`]: dump,
    });
    const folder = folderWith({
      ...report('a', AFTER, '10:46:29'),
      ...report('b', BEFORE, '10:46:26'),
    });
    expect(await compare(folder, { namespace: 'blue' })).toMatchObject({ interval: 3 });
  });

  test('with no times in its manifest is dated by its date command', async () => {
    const report = (name, dump, clock) =>
      sosreport(name, {
        dump,
        files: { 'sos_commands/date/date_--utc': `Fri Dec 25 ${clock} UTC 2026\n` },
      });
    const folder = folderWith({
      ...report('a', AFTER, '10:46:29'),
      ...report('b', BEFORE, '10:46:26'),
    });
    expect(await compare(folder)).toMatchObject({ interval: 3, before: { host: 'node1' } });
  });

  test('names a damaged manifest', async () => {
    const files = { 'sos_reports/manifest.json': '{"components": {' };
    const folder = folderWith(sosreport('sos', { dump: AFTER, time: LATE, files }));
    expect(within(folder, (await parse(folder)).problems)).toEqual([
      'sos/sos_reports/manifest.json',
    ]);
  });

  test('is put in order with another by its time, not its random suffix', async () => {
    const folder = folderWith({
      ...sosreport('sosreport-node1-2026-12-25-xkqpzrm', { dump: BEFORE, time: EARLY }),
      ...sosreport('sosreport-node1-2026-12-25-bdwnhta', { dump: AFTER, time: LATE }),
    });
    const { interval, inputs, counts } = await compare(folder);
    expect({ interval, dumps: inputs.length }).toEqual({ interval: 3, dumps: 2 });
    expect(counts.broken).toBeGreaterThan(0);
  });
});

describe('a must-gather', () => {
  const POD = 'image/namespaces/openshift-ovn-kubernetes/pods/ovnkube-node-x';

  test.each(['ovn-controller', 'ovnkube-controller'])(
    'gives the logs of %s, with their node',
    async (container) => {
      const folder = folderWith({
        [`${POD}/ovnkube-node-x.yaml`]: '---\nspec: {nodeName: "worker-0"}\n',
        [`${POD}/${container}/${container}/logs/previous.log`]: LOG,
      });
      const hosts = (await flushes(folder)).flushes.map(({ host }) => host);
      expect(new Set(hosts)).toEqual(new Set(['worker-0']));
    },
  );
});

describe("EKS's collector", () => {
  test('saves each address family apart, and both are one dump', async () => {
    const folder = folderWith({
      'networking/conntrack.txt': `*** Output of conntrack -L ***\n${line()}`,
      'networking/conntrack6.txt': `*** Output of conntrack -L -f ipv6 ***\n${IPV6}`,
    });
    expect((await parse(folder)).entries.map(({ original }) => original.src)).toEqual([
      '10.0.128.4',
      'fd00::7',
    ]);
  });

  test('may have listed both families the first time, and none counts twice', async () => {
    const folder = folderWith({
      'networking/conntrack.txt': line() + IPV6,
      'networking/conntrack6.txt': IPV6,
    });
    expect((await parse(folder)).entries).toHaveLength(2);
  });
});

describe("Calico's diagnostics of several nodes", () => {
  const bundle = (moment, dump) => ({
    [`${moment}/nodes/n1/conntrack-list.txt`]: dump,
    [`${moment}/nodes/n2/conntrack-list.txt`]: dump,
    [`${moment}/nodes/n2/ovs-vswitchd.log`]: LOG,
  });
  const compareNode = (node) => {
    const folder = folderWith({ ...bundle('before', BEFORE), ...bundle('after', AFTER) });
    return compare([path.join(folder, 'before'), path.join(folder, 'after')], { node });
  };

  test('link each node to its own log alone', async () => {
    expect(linkedIn(await compareNode('n1'))).toEqual(['likely']);
    expect(linkedIn(await compareNode('n2'))).toEqual(['proven']);
  });

  test("give the chosen node's dumps, whatever the bundles are called", async () => {
    const folder = folderWith({ ...bundle('alpha', BEFORE), ...bundle('beta', AFTER) });
    const bundles = ['alpha', 'beta'].map((name) => path.join(folder, name));
    expect(linkedIn(await compare(bundles, { node: 'n2' }))).toEqual(['proven']);
  });

  test('say which node was read when none was chosen', async () => {
    const { problems } = await compareNode(undefined);
    expect(problems).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/n1, n2\. Only n1 was read/) }),
    );
  });

  test('refuse a node that they lack', async () => {
    await expect(compareNode('n3')).rejects.toThrow(/no dump of n3. It has n1, n2/);
  });
});
