// Entries and context as people shorten them for a bug report.
import { describe, expect, test } from 'vitest';
import { diagnose, parse } from '../../../src/api/library';
import { readMixed } from '../../support/context.mjs';

const read = (text) => parse({ name: 'paste', text: `${text}\n` });
const ORIGINAL = 'src=10.1.0.4 dst=10.96.0.7 sport=4100 dport=80';
const REPLY = 'src=10.2.0.9 dst=10.1.0.4';
const HEAD = 'tcp 6 119 SYN_SENT';

describe('an entry without some of its ports', () => {
  test.each([
    `SYN_SENT src=10.1.0.4 dst=10.96.0.7 ... [UNREPLIED] ${REPLY}`,
    `${HEAD} src=10.1.0.4 dst=10.96.0.7 … [UNREPLIED] ${REPLY} …`,
    `${HEAD} src=10.1.0.4 dst=10.96.0.7 [...] ${REPLY} [...] mark=0`,
    `${HEAD} ${ORIGINAL} [UNREPLIED] ${REPLY} ...`,
    `${HEAD} ${ORIGINAL} [UNREPLIED] ${REPLY} mark=0 use=1`,
    `SYN_SENT ${ORIGINAL} [UNREPLIED] ${REPLY}`,
    `It stays at \`${HEAD} ${ORIGINAL} [UNREPLIED] ${REPLY}\` for ever.`,
  ])('has the NAT that its addresses show: %s', async (text) => {
    const { entries, problems } = await read(text);
    expect(problems).toEqual([]);
    expect(entries).toMatchObject([{ nat: ['dnat'], reply: { src: '10.2.0.9', dst: '10.1.0.4' } }]);
    expect(entries[0].reply.sport).toBeUndefined();
  });

  test.each([`${HEAD} ${ORIGINAL} ${REPLY}`, `SYN_SENT ${ORIGINAL} ${REPLY} spo`])(
    'is not read if it may have been cut: %s',
    async (text) => await expect(read(text)).rejects.toThrow('no entry could be read'),
  );
});

describe.each(['', 'gw: '])('a row of one tuple behind %j', (prefix) => {
  const lone = `${prefix}${ORIGINAL} [UNREPLIED]\n${prefix}`;

  test.each([
    'src=10.5.0.1 dst=10.1.0.4 sport=80 dport=4100 src=10.1.0.4 dst=10.5.0.1 sport=4100 dport=80',
    'src=10.5.0.1 dst=10.1.0.4 sport=80 dport=4100 [UNREPLIED]',
    'src=10.5.0.1 dst=10.5.0.2 sport=7 dport=8 [UNREPLIED]',
  ])('does not take the next entry for its reply: %s', async (next) => {
    const { entries } = await read(lone + next);
    expect(entries.map(({ original, nat }) => [original.src, nat])).toEqual([
      ['10.1.0.4', []],
      ['10.5.0.1', []],
    ]);
  });
});

describe.each([
  ['`', '`'],
  ['```', '```'],
  ['`', '\n`'],
  ['I get this: ```', '```'],
  ['<pre><code>', '</code></pre>'],
  ['{code:bash}', '{code}'],
])('context between %j and %j', (opening, closing) => {
  test.each([
    [
      'cpu=0 found=1 invalid=4 insert=0 insert_failed=7 drop=7',
      'cpu=1 found=2 invalid=5 insert=0 insert_failed=9 drop=9',
    ],
    ['default via 10.0.0.1 dev eth0', '10.0.0.0/24 dev eth0'],
    ['net.netfilter.nf_conntrack_max = 1000', 'net.netfilter.nf_conntrack_count = 999'],
    ['tcp ESTAB 0 0 10.0.0.2:4000 10.0.0.3:80', 'tcp ESTAB 0 0 10.0.0.2:4001 10.0.0.3:80'],
  ])('loses neither its first row nor its last: %s', (...rows) => {
    const plain = readMixed(`${rows.join('\n')}\n`);
    const marked = readMixed(`${opening}${rows.join('\n')}${closing}\n`);
    expect(plain.pieces).toHaveLength(1);
    expect([marked.pieces, marked.problems]).toEqual([plain.pieces, []]);
  });
});

test('a route that a sentence only mentions is no context', () => {
  expect(readMixed('It should be `default via 10.0.0.1 dev eth0`\n').pieces).toEqual([]);
});

test.each([
  ['288 proto=17 src=10.6.0.5 dst=10.6.0.3 sport=0 dport=2101', 'expectations'],
  ['TCP 14:56  ESTABLISHED 10.0.1.7:52110     10.96.0.10:443     10.0.2.5:8443', 'IPVS'],
  ['TCP 0A000107 CB8E 0A60000A 01BB 0A000205 20FB ESTABLISHED     896', 'IPVS'],
  ['TCP OUT 10.0.1.7:52110 -> 10.0.2.5:8443 expires=50427 Packets=0 Bytes=0', 'Cilium'],
  ['all tcp 192.0.2.9:443 <- 10.0.1.7:52110       ESTABLISHED:ESTABLISHED', 'pf'],
])('diagnose names %s, alone and beside an entry', async (row, name) => {
  await expect(diagnose({ name: 'paste', text: `${row}\n` })).rejects.toThrow(name);
  const text = `${HEAD} ${ORIGINAL} ${REPLY} sport=80 dport=4100 use=1\n${row}\n`;
  const { problems } = await diagnose({ name: 'paste', text });
  expect(problems).toMatchObject([{ line: 2, message: expect.stringContaining(name) }]);
});

test.each(['-i', '-e'])('conntrackd %s under two prompts gives two nodes', async (option) => {
  const row = `tcp 6 ESTABLISHED ${ORIGINAL} ${REPLY} sport=80 dport=4100 [ASSURED] [active since 9s]`;
  const text = ['fw-a', 'fw-b']
    .map((host) => `root@${host}:~# conntrackd ${option}\n${row}\n`)
    .join('');
  const { nodes } = await diagnose({ name: 'paste', text });
  expect(nodes.map(({ name }) => name)).toEqual(['fw-a', 'fw-b']);
});
