// Loads rules and ipsets into the kernel, and reads back what the tools print.
import { describe, expect, onTestFinished, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { explained, ROUTER, saved } from '../../../support/rules.mjs';
import { hosts } from '../../../support/stage.mjs';
import { dice } from '../../explain/generated-rules.mjs';

const SEED = Number(process.env.SEED ?? 2224199);
const ENTRY = line({ client: '10.1.0.7:4000', dialled: '203.0.113.9:443' });

/** A table and chain, a rule, and a step that it must give. */
const RULES = [
  ['filter INPUT', '-j NFLOG --nflog-group 5 --nflog-prefix "seen to:1"'],
  [
    'filter INPUT',
    '-m hashlimit --hashlimit-above 9/min --hashlimit-mode srcip --hashlimit-name h -j DROP',
    { asks: { of: 'rate', over: true } },
  ],
  [
    'filter INPUT',
    '-m limit --limit 3/min -j LOG --log-prefix "state NEW "',
    { asks: { of: 'rate', over: false } },
  ],
  [
    'filter INPUT',
    '-m connlimit --connlimit-above 20 --connlimit-mask 24 -j DROP',
    { asks: { of: 'connections', over: true, limit: 20, per: 'source', length: 24 } },
  ],
  ['filter INPUT', '-m helper --helper ftp -j ACCEPT', { asks: { of: 'helper', name: 'ftp' } }],
  ['filter INPUT', '-p tcp -j REJECT --reject-with tcp-reset', { kind: 'reject', sends: 'reset' }],
  [
    'filter INPUT',
    '-j REJECT --reject-with icmp-host-prohibited',
    { kind: 'reject', sends: 'prohibited' },
  ],
  [
    'filter INPUT',
    '-p icmp --icmp-type fragmentation-needed -j DROP',
    { keys: ['icmpType', 'icmpCode'] },
  ],
  [
    'filter INPUT',
    '-m length ! --length 0:1400 -m ttl --ttl-lt 5 -j DROP',
    { keys: ['length'], negated: true },
  ],
  [
    'filter INPUT',
    '-m string --algo bm --string "a b" -m time --weekdays Sa,Su -m dscp --dscp 4 -j DROP',
    { kind: 'drop' },
  ],
  [
    'filter INPUT',
    '-j NFQUEUE --queue-num 3 --queue-bypass',
    { kind: 'queue', bypass: true, numbers: { least: 3, most: 3 } },
  ],
  [
    'filter FORWARD',
    '-m policy --dir in --pol ipsec --reqid 7 --proto esp -j ACCEPT',
    { asks: { of: 'ipsec', negated: false } },
  ],
  [
    'mangle FORWARD',
    '-p tcp --syn -m tcpmss --mss 1400:1500 -j TCPMSS --set-mss 1360',
    { kind: 'mss', size: 1360 },
  ],
  ['mangle PREROUTING', '-p tcp -m socket --transparent -j MARK --set-mark 1', { kind: 'mark' }],
  [
    'raw PREROUTING',
    '-m rpfilter --validmark --invert -j DROP',
    { asks: { of: 'reverse-path', usesMark: true, negated: true } },
  ],
  ['mangle FORWARD', '-j TTL --ttl-dec 2', { kind: 'ttl', by: -2 }],
  ['raw PREROUTING', '-j CT --zone-orig 4', { kind: 'zone', zone: 4, side: 'original' }],
  ['raw PREROUTING', '-j CT --ctevents new,destroy --zone 4', { kind: 'zone', zone: 4 }],
];

describe.skipIf(!HAS_REAL_TABLE)('on a real kernel', () => {
  test.each(RULES)('%s %s reads the same from -S and -nvL', (place, rule, step) => {
    const [node] = hosts(onTestFinished, 'node');
    const [table, chain] = place.split(' ');
    node.run(`iptables -t ${table} -A ${chain} ${rule}`);
    const [specified, listed] = ['-S', '-nvL'].map((option) => {
      const { snapshot, problems } = explained(ENTRY, {
        rules: node.run(`iptables -t ${table} ${option}`),
      });
      expect(problems).toEqual([]);
      return snapshot.context.rules.tables[0].chains.find(({ name }) => name === chain).rules[0]
        .steps;
    });
    expect(listed).toEqual(specified);
    if (step)
      expect(listed).toContainEqual(
        expect.objectContaining(step.asks ? { asks: expect.objectContaining(step.asks) } : step),
      );
    else expect(listed).toEqual([]);
  });

  test('nested networks with exceptions hold the addresses that ipset finds in them', () => {
    const random = dice(SEED);
    const [node] = hosts(onTestFinished, 'node');
    const element = () =>
      `203.0.113.${random.below(256)}/${25 + random.below(6)}${random.below(2) ? ' nomatch' : ''}`;
    node.run(
      'ipset create s hash:net counters',
      'ipset add s 203.0.113.0/24',
      ...Array.from({ length: 40 }, () => `ipset -! add s ${element()}`),
    );
    const clients = Array.from({ length: 64 }, (_, at) => `203.0.113.${4 * at + 1}`);
    const expected = node
      .run(
        ...clients.map(
          (client) => `if ipset -q test s ${client}; then echo agrees; else echo differs; fi`,
        ),
      )
      .trim()
      .split('\n');
    const dump = clients
      .map((client) =>
        line({ client: `${client}:1`, dialled: '198.51.100.2:80', server: '10.1.0.20:80' }),
      )
      .join('');
    const rules = saved({
      mangle: [],
      nat: ['-A PREROUTING -m set --match-set s src -j DNAT --to-destination 10.1.0.20'],
    });
    expect(new Set(expected).size).toBe(2);
    for (const command of ['ipset save', 'ipset list'])
      expect(explained(dump, { rules, sets: node.run(command), ...ROUTER }).verdicts).toEqual(
        expected,
      );
  });
});
