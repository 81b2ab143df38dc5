import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { analyze, compare, diagnose, explain, flushes, InputError } from '../../src/api/library';
import { lines } from '../support/core.mjs';
import { scratch, sosreport } from '../support/files.mjs';
import { onDisk, openPanel } from '../support/panel.mjs';

const DUMP = lines(3, (index) => ({ client: `10.0.8.4:${20000 + index}`, server: '10.0.0.5:443' }));
const NOT_ROOT =
  'conntrack v1.4.7 (conntrack-tools): Operation failed: sorry, you must be root or get CAP_NET_ADMIN capability to do this\n';
const ROUTES = 'default via 10.0.0.1 dev eth0\n';
const startingWith = (hex) => Buffer.concat([Buffer.from(hex, 'hex'), Buffer.alloc(300, 1)]);
const PICTURE = startingWith('89504e470d0a1a0a');
const PCAP = startingWith('d4c3b2a102000400');

/** Each may have been the dump that matters. */
const LOST = {
  zstd: [startingWith('28b52ffd'), /packed with zstd\. Unpack it first: zstd -d/],
  bzip2: [startingWith('425a6839314159265359'), /packed with bzip2/],
  'a cut gzip': [gzipSync(DUMP).subarray(0, 40), /not a whole gzip/],
  'must be root': [NOT_ROOT, /must be root.*Run it as root/],
  'a time, and must be root': [`$ date\nWed Mar  4 10:00:00 UTC 2026\n${NOT_ROOT}`, /must be root/],
  'a wrong option': ['conntrack v1.4.7 (conntrack-tools): unknown option "-Q"\n', /unknown option/],
  'no program in bash': ['-bash: conntrack: command not found\n', /not found.*Install it/],
  'no program in dash': ['sh: 1: conntrack: not found\n', /not found/],
  'no /proc file': ['cat: /proc/net/nf_conntrack: No such file or directory\n', /No such file/],
  'no OVS': ['ovs-appctl: cannot read pidfile "/run/x.pid" (No such file)\n', /cannot read/],
};
const OF_NO_USE = {
  pcap: [PCAP, /tcpdump -nn -r/],
  'packed pcapng': [gzipSync(startingWith('0a0d0d0a1c0000004d3c2b1a')), /tcpdump -nn -r/],
  picture: [PICTURE, /not text/],
  IPVS: ['UDP 03:51  UDP  10.7.1.4:40022  10.7.0.30:2003  10.7.6.19:2003\n', /IPVS/],
  "another program's error": [
    'iptables-save v1.8.9 (nf_tables): Could not fetch rule set generation id: Permission denied (you must be root)\n',
    /Permission denied/,
  ],
};

function folderOf(files) {
  const folder = scratch(files, onTestFinished);
  return (name = '') => path.join(folder, name);
}

describe('an input that was named', () => {
  it('is refused by diagnose if it is context with nothing to check', async () => {
    await expect(diagnose(folderOf({ 'routes.txt': ROUTES })('routes.txt'))).rejects.toThrow(
      /^Nothing could be checked.*Add a dump/,
    );
  });

  it.each([diagnose, compare, analyze, explain, flushes])('must exist for %o', async (command) => {
    const failure = await command(folderOf({})('incidnet')).catch((error) => error);
    expect(failure).toBeInstanceOf(InputError);
    expect(failure.message).toMatch(/incidnet: no such file/);
  });

  it.each(Object.entries({ ...LOST, ...OF_NO_USE }))(
    'is refused with its cause, even beside a dump: %s',
    async (_, [content, cause]) => {
      const at = folderOf({ 'good.txt': DUMP, bad: content });
      await expect(diagnose([at('good.txt'), at('bad')])).rejects.toThrow(cause);
      await expect(analyze(at('bad'))).rejects.toThrow(cause);
    },
  );

  it('may be notes or an empty listing, as long as another holds something', async () => {
    const at = folderOf({ 'ct.txt': DUMP, 'notes.txt': 'It broke.\n', 'ipset.txt': '' });
    const idle = [at('notes.txt'), at('ipset.txt')];
    expect((await diagnose([at('ct.txt'), ...idle])).unused).toHaveLength(2);
    await expect(diagnose(idle)).rejects.toThrow('no entries, log lines or context found');
  });

  it('is refused if it is a folder with nothing of use, and the cause is named', async () => {
    const at = folderOf({ 'a/ct.txt': DUMP, 'b/ct.txt': NOT_ROOT, 'b/date.txt': '1772618400\n' });
    await expect(diagnose([at('a'), at('b')])).rejects.toThrow(/b\/ct\.txt: .*must be root/);
    await expect(analyze(at('b'))).rejects.toThrow(/must be root/);
  });

  it("has no error in conntrack's word that it has emptied the table", async () => {
    const text = `${DUMP}conntrack v1.4.7 (conntrack-tools): connection tracking table has been emptied.\n`;
    const { problems } = await diagnose({ name: 'paste.txt', text });
    expect(problems.map(({ code }) => code)).not.toContain('failed-command');
  });

  it('is used if the command was run again as root', async () => {
    const text = `$ conntrack -L\n${NOT_ROOT}$ sudo conntrack -L\n${DUMP}`;
    const { conclusion, problems } = await diagnose({ name: 'paste.txt', text });
    expect(problems).toMatchObject([{ line: 2, code: 'failed-command' }]);
    expect(conclusion).not.toContain('paste.txt');
  });
});

describe('a file in a folder', () => {
  const beside = (files) => diagnose(folderOf({ 'before/ct.txt': DUMP, ...files })());

  it.each(Object.entries(LOST))('is named in the conclusion: %s', async (_, [content, cause]) => {
    const { conclusion, problems } = await beside({ 'after/later.txt': content });
    expect(problems).toMatchObject([
      { code: 'unreadable-file', message: expect.stringMatching(cause) },
    ]);
    expect(conclusion).toContain('later.txt');
  });

  it.each(Object.entries(OF_NO_USE))('is only listed: %s', async (_, [content, cause]) => {
    const { conclusion, unused } = await beside({ 'before/extra': content });
    expect(unused).toMatchObject([{ why: expect.stringMatching(cause) }]);
    expect(conclusion).not.toContain('extra');
  });

  it('is named however large it is, and if it is named like a dump and is no text', async () => {
    const large = Buffer.concat([LOST.zstd[0], Buffer.alloc(17 * 2 ** 20)]);
    const { problems } = await beside({ 'after/all.zst': large, 'after/conntrack.txt': PICTURE });
    expect(problems.map(({ code }) => code)).toEqual(['unreadable-file', 'unreadable-file']);
  });

  it('is named when it leaves nothing to compare', async () => {
    const at = folderOf({ 'before.txt': DUMP, 'after.txt.zst': LOST.zstd[0] });
    await expect(compare(at())).rejects.toThrow(/only one dump.*after\.txt\.zst: .*zstd/);
  });

  it('keeps its context when its table is an error', async () => {
    const text = `# ip route\n${ROUTES}# conntrack -L\n${NOT_ROOT}`;
    const { conclusion, problems } = await beside({ 'after/later.txt': text });
    expect(problems).toMatchObject([{ code: 'failed-table', line: 4 }]);
    expect(conclusion).toContain('later.txt');
  });

  it('says "Not read" once if it is damaged JSON', async () => {
    const { problems } = await beside({ 'pods.json': '{\n"apiVersion": "v1",\n"items": [\n{\n' });
    expect(problems.map(({ message }) => message)).toEqual([
      'Not read: this JSON is cut short or damaged.',
    ]);
  });
});

describe.each(['diagnose', 'analyze', 'compare'])('the panel of %s', (kind) => {
  it.each([
    ['missing.txt', /no such file/],
    ['denied.txt', /must be root/],
    ['packed.zst', /packed with zstd/],
  ])('says why %s is of no use', async (name, cause) => {
    const at = folderOf({ 'denied.txt': NOT_ROOT, 'packed.zst': LOST.zstd[0] });
    const { overview } = await openPanel(kind, onDisk(at(name)));

    expect(overview.inputs.problems).toMatchObject([{ message: expect.stringMatching(cause) }]);
  });
});

describe('a bundle', () => {
  it.each(['docker/containers/docker_inspect_c0ffee', 'podman/containers/podman_inspect_c0ffee'])(
    'names the containers in sos_commands/%s',
    async (file) => {
      const settings = { Networks: { bridge: { IPAddress: '10.0.8.4' } } };
      const inspected = JSON.stringify(
        [{ Id: 'c', Name: '/web', NetworkSettings: settings }],
        null,
        4,
      );
      const files = { [`sos_commands/${file}`]: inspected };
      const at = folderOf(sosreport('sos', { dump: DUMP, time: '2026-03-04T10:00:00Z', files }));
      expect((await explain(at())).entries[0].names['10.0.8.4']).toBe('web');
    },
  );

  it.each(['current', 'previous'])('gives %s.insecure.log', async (name) => {
    const logs = 'namespaces/ovn/pods/ovnkube-node-x/ovs-daemons/ovs-daemons/logs';
    const flush =
      '2026-03-04T10:00:05.000Z|00064|ct_dpif|DBG|system@ovs-system: ct_flush: zone 0\n';
    const at = folderOf({ [`${logs}/${name}.insecure.log`]: flush });
    expect((await flushes(at())).flushes).toHaveLength(1);
  });
});
