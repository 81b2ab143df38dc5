import { describe, expect, test } from 'vitest';
import { compared, flushesIn, line, lines } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';

const DUMPS = { 'before.txt': line(), 'after.txt': line({ timeout: 431900 }) };
const LOGGED = '2026-03-04T10:00:05.000Z|00064|ct_dpif|DBG|system@ovs-system: ct_flush: zone 0\n';
const syslog = (host) =>
  `2026-03-04T10:00:05+00:00 ${host} ovs-vswitchd[9]: ct_flush: zone 0\n`.repeat(2);

const loaded = async (files, options) => (await diagnosed(files, options)).diagnosis.investigation;
async function countFlushes(files) {
  const { flushes, hostChoice } = (await loaded(files)).nodes[0];
  return flushes.filter(hostChoice.isRightHost).length;
}

describe.each([
  ['found in the folder', (name, text) => countFlushes({ ...DUMPS, [name]: text })],
  [
    'given as a log',
    async (name, text) => (await loaded(DUMPS, { log: [{ name, text }] })).flushes.length,
  ],
])('a text that is %s', (_, flushesWith) => {
  test.each([
    ['cleanup', '#!/usr/bin/env bash\nset -e\nconntrack -F\n'],
    ['cleanup.sh', 'conntrack -D -p udp\n'],
    ['agent.py', "subprocess.run(['conntrack', '-F'])\n"],
    ['dpif_test.go', `want := "${LOGGED.trim()}"\n`],
    ['flush.service', '[Service]\nExecStart=/usr/sbin/conntrack -F\n'],
    ['jobs.txt', '0 3 * * * root conntrack -F\n'],
    ['tasks.txt', '---\n- name: Flush\n  command: conntrack -F\n'],
    ['tool.json', '{\n  "start": "conntrack -F"\n}\n'],
    ['dns-runbook.txt', `Look for this:\n${LOGGED}`],
    ['tool.txt', 'CONNTRACK(8)      System      CONNTRACK(8)\n\n  conntrack -F\n'],
    ['notes.md', '# Recovery\n\n```\n$ conntrack -F\n```\n'],
    ['steps.txt', 'If names do not resolve, run conntrack -F on the node.\n'],
    ['session.txt', 'root@n1:~# cat /opt/reset\n#!/bin/sh\nconntrack -F\n'],
  ])('shows no flush if it only says what could be run: %s', async (name, text) => {
    expect(await flushesWith(name, text)).toBe(0);
  });

  test.each([
    ['.bash_history', 'cd /tmp\nconntrack -F\n'],
    ['reset.sh.log', '+ date\n+ conntrack -F\n'],
    ['gw.example.pl', LOGGED + LOGGED],
    ['ticket.md', `# Outage\n\nThe log has this:\n\n\`\`\`\n${LOGGED}\`\`\`\n`],
    ['ticket.md', '# Outage\n\n    root@n1:~# conntrack -F\n'],
    ['ticket.md', '# Outage\n\nAt ten we ran `conntrack -F`.\n'],
    ['session.txt', 'root@n1:~# cat reset.sh\ndate\nroot@n1:~# conntrack -F\n'],
    ['journal.json', '{\n\t"__CURSOR" : "s=1",\n\t"MESSAGE" : "ct_flush: zone 0"\n}\n'],
  ])('shows a flush if it records one: %s', async (name, text) => {
    expect(await flushesWith(name, text)).toBe(1);
  });
});

test('the entries and rules in a program are not those of a node', async () => {
  const script = `#!/bin/sh\ncat <<END\n${line()}*nat\n:PREROUTING ACCEPT [0:0]\nCOMMIT\nEND\n`;
  const { inputs } = await loaded({ ...DUMPS, setup: script });
  expect(inputs.at(-1).unused.code).toBe('no-record');
});

test('advice between two pasted dumps is no flush', () => {
  const dump = (server) => lines(2, (n) => ({ client: `10.0.8.4:${4000 + n}`, server }));
  const cited = (words) =>
    compared([
      `${dump('10.0.0.5:6443')}${words} conntrack -F\n${dump('10.0.0.6:6443')}`,
    ]).flushes.filter((flush) => flush.lines.length > 0);
  expect([cited('You could try').length, cited('Then I ran').length]).toEqual([0, 1]);
});

describe('a log', () => {
  const dumpsIn = (folder) =>
    Object.fromEntries(Object.entries(DUMPS).map(([name, text]) => [`${folder}/${name}`, text]));

  test.each([
    ['gw1', 'gw2/ovs-vswitchd.log', LOGGED, 0],
    ['gw1', 'messages', syslog('gw2'), 0],
    ['castor', 'pollux/messages', syslog('pollux'), 0],
    ['gw1', 'logs/ovs-vswitchd.log', LOGGED, 1],
    ['gw1', 'messages', syslog('gw1.example.org'), 1],
    ['dumps', 'pollux/messages', syslog('pollux'), 1],
  ])(
    'beside the dumps in %s, as %s, counts only if it can be theirs',
    async (folder, name, text, count) => {
      expect(await countFlushes({ ...dumpsIn(folder), [name]: text })).toBe(count);
    },
  );

  test("of the host is a hint at most for a table that a prompt shows to be a namespace's", async () => {
    const strengths = async (prefix) => {
      const files = { 'ct.txt': `$ ${prefix} conntrack -L\n${line()}`, 'ovs.log': LOGGED };
      return (await loaded(files)).nodes[0].flushes.map(({ strength }) => strength);
    };
    expect([await strengths('sudo'), await strengths('nsenter -t 77 -n')]).toEqual([
      ['proven'],
      ['possible'],
    ]);
  });
});

describe('lists of zones', () => {
  const LISTS = {
    'after-zones.txt': 'web 3\nGR_new_snat 0\ndb 4\n',
    'before-zones.txt': 'GR_old_snat 0\nweb 3\ndb 4\n',
  };
  const record = (second, ...owners) =>
    `${JSON.stringify({
      _date: Date.UTC(2026, 2, 4, 10, 0, second),
      _is_diff: true,
      Bridge: { x: { external_ids: ['map', owners.map((owner) => [`ct-zone-${owner}`, '0'])] } },
    })}\n`;

  test('are read in the order of their moments', async () => {
    expect((await loaded({ ...DUMPS, ...LISTS })).flushes).toMatchObject([
      { zoneOwner: 'GR_old_snat', evidence: [{ line: 2, text: 'GR_new_snat 0' }] },
    ]);
  });

  test('add no second flush to the record that dates it, and every quotation is on its line', async () => {
    const files = {
      ...LISTS,
      'conf.db': record(0, 'GR_old_snat') + record(30, 'GR_old_snat', 'GR_new_snat'),
    };
    const { flushes } = await loaded({ ...DUMPS, ...files });
    expect(flushes.map(({ evidence }) => evidence.length)).toEqual([1, 2]);
    for (const { file, line, text } of flushes.flatMap(({ evidence }) => evidence))
      expect(files[file.split('/').at(-1)].split('\n')[line - 1]).toContain(text);
  });

  test('of two nodes show no change of owner', async () => {
    const files = { 'n1/ct': line(), 'n2/ct': line(), 'n1/zones': 'web 3\n', 'n2/zones': 'db 3\n' };
    expect((await loaded(files)).flushes).toEqual([]);
  });

  test.each([
    [
      "a port's limit",
      { Logical_Switch_Port: { x: { options: ['map', [['ct-zone-limit', '22']]] } } },
    ],
    [
      'a backup',
      {
        _comment: 'produced by "ovsdb-client backup"',
        Bridge: { x: { external_ids: ['map', [['ct-zone-web', '3']]] } },
      },
    ],
  ])('are not changed by %s', (_, tables) => {
    expect(flushesIn(JSON.stringify({ _date: 1772618400000, ...tables })).flushes).toEqual([]);
  });
});
