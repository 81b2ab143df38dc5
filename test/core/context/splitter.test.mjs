import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { anonymizePiece } from '../../../src/core/context/kinds';
import { readMixed, withoutPlaces } from '../../support/context.mjs';
import { lines } from '../../support/core.mjs';
import { fixture } from '../../support/files.mjs';

const STATISTICS = 'cpu=0   \tfound=1 invalid=2 insert=0 insert_failed=3 drop=4 early_drop=0\n';
const ENTRIES = lines(3, (index) => ({ client: `10.0.8.4:${41000 + index}` }));
const OUTPUTS = {
  'ip addr': fixture('context/ip_addr.txt'),
  'ip route show table all': fixture('context/ip_route_show_table_all.txt'),
  'ip rule': fixture('context/ip_rule.txt'),
  'ss -peaonmi': fixture('context/ss_-peaonmi.txt'),
  'netstat -tuanpo': fixture('context/netstat_-tuanpo.txt'),
  'conntrack -S': STATISTICS,
  'conntrack -C': '126\n',
  'sysctl net.netfilter': 'net.netfilter.nf_conntrack_max = 100\nnet.netfilter.nf_log.0 = NONE\n',
  'kubectl get all -A -o wide': fixture('context/objects.txt'),
  'kubectl get all -A -o yaml': fixture('context/objects.yaml'),
  'kubectl get all -A -o json': fixture('context/objects.json'),
  'cat /etc/hosts': '# Our hosts\n10.0.0.5 db.example db\n',
  'conntrack -L': ENTRIES,
};

const HEADINGS = [
  (command, output) => `$ ${command}\n${output}`,
  (command, output) => `# sudo ${command}\n${output}`,
  (command, output) => `sh-5.1# ${command}\n${output}\n`,
  (command, output) => `+ ${command}\n${output}`,
  (command, output) => `*** Output of ${command} ***\n${output}`,
  (command, output) => `### ${command}\n\n\`\`\`text\n${output}\`\`\`\nAnd then we saw this.\n`,
  (command, output) => `This is what \`${command}\` printed:\n{code}\n${output}{code}\n`,
  (command, output) => `# conntrack-lens run: ${command}\n${output}`,
];
const eachLine = (prefix) => (text) => text.replace(/^(?=.)/gm, prefix);
const DISGUISES = [
  (text) => text,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.replace(/^(?=[^])/gm, '> '),
  eachLine('>> '),
  eachLine('    '),
  eachLine('\x1b[0m'),
  (text) => text.replaceAll('\n', '  \n'),
  (text) => text.replaceAll('  ', '\u00a0 '),
];

const alone = (command) => readMixed(`$ ${command}\n${OUTPUTS[command]}`).pieces;

test('any outputs, in any order, heading and quoting, give what each gives alone', () => {
  const commands = fc.shuffledSubarray(Object.keys(OUTPUTS), { minLength: 1, maxLength: 5 });
  const forms = [fc.constantFrom(...HEADINGS), fc.constantFrom(...DISGUISES)];
  fc.assert(
    fc.property(commands, ...forms, (chosen, headed, disguised) => {
      const text = chosen.map((command) => headed(command, OUTPUTS[command])).join('');
      const { pieces, problems, reading } = readMixed(disguised(text));
      expect(withoutPlaces(pieces)).toEqual(withoutPlaces(chosen.flatMap(alone)));
      expect(problems).toEqual([]);
      expect(reading?.table.size ?? 0).toBe(chosen.includes('conntrack -L') ? 3 : 0);
      expect(reading?.problems ?? []).toEqual([]);
    }),
  );
});

test('no damage to an output makes a reader throw, or lose the entries after it', () => {
  const small = Object.entries(OUTPUTS).filter(([command]) => command !== 'conntrack -L');
  const damage = fc.tuple(fc.nat(1500), fc.nat(30), fc.string({ maxLength: 4 }));
  fc.assert(
    fc.property(
      fc.constantFrom(...small),
      fc.array(damage, { maxLength: 6 }),
      ([command, output], edits) => {
        const damaged = edits.reduce(
          (text, [at, length, put]) => text.slice(0, at) + put + text.slice(at + length),
          output.slice(0, 2500),
        );
        expect(readMixed(`$ ${command}\n${damaged}\n${ENTRIES}`).reading.table.size).toBe(3);
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 400) },
  );
});

test('outputs are known with no heading at all, and their lines are their own', () => {
  const text = [
    STATISTICS,
    OUTPUTS['ip addr'],
    ENTRIES.replace(/^(?=.)/gm, '  '),
    OUTPUTS['ip rule'],
  ];
  const { pieces, reading } = readMixed(text.join(''));
  expect(pieces.map(({ kind, line, lastLine }) => [kind, line, lastLine])).toEqual([
    ['counters', 1, 1],
    ['addresses', 2, 27],
    ['routeRules', 31, 39],
  ]);
  expect(reading.table.size).toBe(3);
  expect(reading.skipped.count).toBe(0);
});

test.each([
  ['root@node-a:~# ip rule', 'node-a'],
  ['[core@worker-1.example ~]$ sudo ip rule', 'worker-1.example'],
  ['me@laptop:~$ ssh -i key root@gw2 "sudo ip rule"', 'gw2'],
  ['$ oc debug node/worker-2 -- chroot /host ip rule', 'worker-2'],
  ['$ ip rule', undefined],
])('%s ran on %s', (prompt, host) => {
  expect(readMixed(`${prompt}\n${OUTPUTS['ip rule']}`).pieces).toMatchObject([
    { kind: 'routeRules', host },
  ]);
});

test('any two outputs in a row, with no heading, give what each gives alone', () => {
  const outputs = Object.values(OUTPUTS).filter(
    (output) => readMixed(`Text.\n${output}`).pieces.length > 0,
  );
  const dataIn = (text) => withoutPlaces(readMixed(text).pieces);
  for (const first of outputs) {
    for (const second of outputs.filter((output) => output !== first)) {
      expect(dataIn(first + second)).toEqual([...dataIn(first), ...dataIn(second)]);
    }
  }
});

test('prompts tell the tables of two hosts apart', () => {
  const session = (host) => `root@${host}:~# conntrack -L\n${ENTRIES}`;
  const hostsIn = (text) => readMixed(text).reading.parts.map(({ host }) => host);
  expect(hostsIn(session('gw1') + session('gw2'))).toEqual(['gw1', 'gw2']);
  expect(hostsIn(session('gw1'))).toEqual(['gw1']);
  expect(hostsIn(`me@laptop:~$ ssh alias conntrack -L\n${ENTRIES}`)).toEqual([undefined]);
  expect(hostsIn(session('toolbox') + session('toolbox'))).toEqual([undefined, undefined]);
});

test.each([
  ['prose', '10.0.0.1 is the gateway\nand the default via it is fine, as 10.0.0.5:443 says.\n'],
  ['a list of prefixes', '10.0.0.0/8\n192.168.0.0/16\n'],
  ['a number', '65536\n'],
  ['a word', 'done\n'],
  [
    'other JSON',
    '{\n "flows": [\n  {\n   "kind": "db",\n   "client": "10.0.0.1:5"\n  },\n  {\n  }\n ]\n}\n',
  ],
  ['a Deployment', 'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n'],
  [
    'settings that may not be in force',
    '$ cat /etc/sysctl.conf\nnet.netfilter.nf_conntrack_max = 9\n',
  ],
])('%s is no context', (_, text) => {
  expect(readMixed(text)).toMatchObject({ pieces: [], problems: [] });
});

describe('a capture', () => {
  const header = '# conntrack-lens capture format=2 time=2026-03-04T10:00:00Z host=n1\n';
  const routes = `${header}# conntrack-lens run: ip route\n10.0.0.0/24 dev eth0\n`;

  test('gives its host to its sections', () => {
    expect(readMixed(`${routes}# conntrack-lens end\n`).pieces).toMatchObject([
      { kind: 'routes', host: 'n1' },
    ]);
  });

  test('loses the section of a command that failed, and says so', () => {
    const failed =
      '# conntrack-lens failed: ip route: status 1: Dump terminated\n# conntrack-lens end\n';
    expect(readMixed(routes + failed)).toMatchObject({
      pieces: [],
      problems: [expect.stringContaining('could not get "ip route"')],
    });
  });

  test('that is cut loses its last section, and says so', () => {
    expect(readMixed(routes)).toMatchObject({
      pieces: [],
      problems: [expect.stringContaining('ends in the middle')],
    });
  });
});

test.each([
  [
    'date.txt',
    'Fri Dec 25 17:12:13 UTC 2026\n',
    [{ time: { ms: Date.UTC(2026, 11, 25, 17, 12, 13), zoned: true } }],
  ],
  ['hostname', 'node-a\n', [{ host: 'node-a' }]],
  [
    'any.txt',
    '$ date +%s\n1700000000\n$ hostname\ngw\n',
    [{ time: { ms: 1.7e12, zoned: true } }, { host: 'gw' }],
  ],
  [
    'any.txt',
    'Linux gw1 6.1.0-18-amd64 #1 SMP Debian x86_64 GNU/Linux\n',
    [{ host: 'gw1', kernel: [6, 1] }],
  ],
])('%s with %j says when or where', (name, text, origins) => {
  expect(readMixed(text, name).pieces.map(({ data }) => data)).toEqual(origins);
});

test('anonymising leaves no address and no name in any kind', () => {
  const text = Object.entries(OUTPUTS).map(
    ([command, output]) => `me@secret:~$ ${command}\n${output}`,
  );
  const hidden = () => 'X';
  const masks = { address: hidden, prefix: hidden, name: hidden, host: hidden, file: hidden };
  const { pieces } = readMixed(`${text.join('')}$ hostname\nsecret\n`);
  const masked = JSON.stringify(pieces.map((piece) => anonymizePiece(piece, masks)));
  expect(masked).not.toMatch(
    /\d\.\d+\.\d|::|secret|paste|shop|node-a|python|"(?:d[01]|br0|nope|db|web)"/,
  );
});
