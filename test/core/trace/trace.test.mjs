import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import { describe, expect, onTestFinished, test } from 'vitest';
import { traceJob } from '../../../src/api';
import { trace } from '../../../src/api/library';
import { FORMATS, render } from '../../../src/core';
import { toolCallOf } from '../../../src/protocol/chat-tools';
import { chatService } from '../../../src/worker/chat/service';
import { ROOT, scratch } from '../../support/files.mjs';
import { filter, gateway, nat, NODES, placeOf, sockets } from '../../support/small-network.mjs';

async function traced(changes, flow = 'tcp 203.0.113.7 > 198.51.100.1:8443', nodes = NODES) {
  const files = { ...nodes, ...changes };
  const folder = scratch(files, onTestFinished);
  const {
    traces: [found],
    problems,
  } = await trace(folder, { flow });
  expect(problems).toEqual([]);
  const { stop, open } = found;
  const step = stop ?? open;
  return {
    ...found,
    at: step && `${step.node} ${step.direction} ${step.step}`,
    line: step?.lines[0] && placeOf(files, folder, step.lines[0]),
  };
}

const FORWARD = '-A PREROUTING -p tcp --dport 8443 -j DNAT --to-destination';

test('a port forward passes, and its steps cite the rule and the listener', async () => {
  const { verdict, steps } = await traced({});
  expect(verdict).toBe('passes');
  expect(
    steps.filter(({ outcome }) => outcome === 'changes').map(({ message }) => message),
  ).toEqual(['DNAT to 10.0.2.5:443', 'its source is changed back to 198.51.100.1:8443']);
});

test.each([
  [
    'a policy',
    { 'gw/iptables-save.txt': gateway.rules([], 'DROP') },
    'gw request filter',
    ':FORWARD DROP',
  ],
  [
    'a chain on an interface',
    {
      'gw/nft.txt':
        'table netdev t {\n\tchain c {\n\t\ttype filter hook ingress device "wan0" priority 0; policy accept;\n\t\ttcp dport 8443 drop\n\t}\n}\n',
    },
    'gw request filter',
    '8443 drop',
  ],
  [
    'a listener on loopback',
    { 'web/ss.txt': sockets('LISTEN 0 128 127.0.0.1:443 0.0.0.0:*') },
    'web request socket',
    '127.0.0.1:443',
  ],
  [
    'a listener of the other family',
    { 'web/ss.txt': sockets('LISTEN 0 128 [::]:443 [::]:*') },
    'web request socket',
    '[::]:443',
  ],
  [
    'a full accept queue',
    { 'web/ss.txt': sockets('LISTEN 6 5 *:443 *:*') },
    'web request socket',
    'LISTEN 6 5',
  ],
  [
    'a server that ignores ARP',
    {
      'gw/ip-neigh.txt': '10.0.2.5 dev lan0 FAILED\n',
      'web/sysctl.txt': 'net.ipv4.conf.eth0.arp_ignore = 8\n',
    },
    'web request neighbour',
    'arp_ignore',
  ],
  [
    'a fixed neighbour with a wrong address',
    { 'gw/ip-neigh.txt': '10.0.2.5 dev lan0 lladdr 02:00:00:00:09:09 PERMANENT\n' },
    'gw request neighbour',
    'PERMANENT',
  ],
  [
    'a DNAT to loopback',
    { 'gw/iptables-save.txt': nat(`${FORWARD} 127.0.0.1:443`) + filter([]) },
    'gw request route',
    'route_localnet = 0',
  ],
])('%s stops it', async (_, changes, at, line) => {
  expect(await traced(changes)).toMatchObject({
    verdict: 'stops',
    at,
    line: expect.stringContaining(line),
  });
});

test('it stops in part where one of two backends has no listener', async () => {
  const rules = nat(
    `-A PREROUTING -p tcp --dport 8443 -m statistic --mode random --probability 0.5 -j DNAT --to-destination 10.0.2.5:444`,
    `${FORWARD} 10.0.2.5:443`,
  );
  expect(await traced({ 'gw/iptables-save.txt': rules + filter([]) })).toMatchObject({
    verdict: 'partly',
    at: 'web request socket',
  });
});

describe('what was not collected leaves it unknown, and names the command', () => {
  const without = (name) =>
    Object.fromEntries(Object.entries(NODES).filter(([file]) => !file.includes(name)));
  test.each([
    ['sysctl', 'gw request forwarding', /^sysctl/],
    ['ss.txt', 'web request socket', /^ss/],
    ['web/', undefined, /^(ip neigh|tcpdump)/],
  ])('%s', async (name, at, command) => {
    const found = await traced({}, undefined, without(name));
    expect(found).toMatchObject({
      verdict: 'unknown',
      open: { test: expect.stringMatching(command) },
      ...(at && { at }),
    });
  });

  test('a set that is not listed, unless both of its ways end alike', async () => {
    const asking = '-A FORWARD -m set --match-set banned src -j DROP';
    const open = await traced({ 'gw/iptables-save.txt': gateway.rules([asking]) });
    expect(open).toMatchObject({ verdict: 'unknown', line: asking, open: { test: 'ipset save' } });
    expect(
      (await traced({ 'gw/iptables-save.txt': gateway.rules([asking], 'DROP') })).verdict,
    ).toBe('stops');
  });

  test('an interface in a VRF, whose routes are others', async () => {
    const links = [
      '2: wan0: <BROADCAST,UP,LOWER_UP> mtu 1500 qdisc noqueue master red state UP mode DEFAULT',
      '4: red: <NOARP,MASTER,UP,LOWER_UP> mtu 65575 qdisc noqueue state UP mode DEFAULT',
      '    vrf table 10\n',
    ];
    const { verdict, open } = await traced({ 'gw/ip-link.txt': links.join('\n') });
    expect([verdict, open.message]).toEqual(['unknown', expect.stringContaining('VRF')]);
  });

  test('no rules at all, unless their listing is there and empty', async () => {
    const flow = 'tcp 10.0.2.5 > 10.0.2.1:22';
    const listening = { 'gw/ss.txt': sockets('LISTEN 0 128 *:22 *:*') };
    expect((await traced(listening, flow, without('iptables'))).verdict).toBe('unknown');
    expect((await traced({ ...listening, 'gw/iptables-save.txt': '' }, flow)).verdict).toBe(
      'passes',
    );
  });
});

test('a connection that has an entry goes where the entry says', async () => {
  const entry =
    'tcp 6 100 SYN_SENT src=203.0.113.7 dst=198.51.100.1 sport=5000 dport=8443 [UNREPLIED] src=10.0.2.5 dst=203.0.113.7 sport=444 dport=5000 mark=0\n';
  const verdictFrom = async (port) =>
    (await traced({ 'gw/conntrack.txt': entry }, `tcp 203.0.113.7:${port} > 198.51.100.1:8443`))
      .verdict;
  expect([await verdictFrom(5000), await verdictFrom(5001)]).toEqual(['stops', 'passes']);
});

test('a name stands for its address', async () => {
  expect((await traced({}, 'tcp 203.0.113.7 -> web:443')).flow).toBe(
    'tcp 203.0.113.7 > 10.0.2.5:443',
  );
});

test.each([
  ['10.0.0.1 > 10.0.0.2:80', '10.0.0.1', 'a protocol must come first'],
  ['tcp 10.0.0.1', '', 'Put the flow in quotes'],
  ['tcp 10.0.0.1 > 10.0.0.2', '10.0.0.2', 'port is missing'],
  ['tcp 10.0.0.1 > 10.0.0.2:99999', '99999', 'from 1 to 65535'],
  ['tcp 10.0.0.256 > 10.0.0.2:80', '10.0.0.256', 'is no address'],
  ['tcp fd00::1 > fd00::2:443', 'fd00::2:443', 'brackets'],
  ['tcp 10.0.0.1 > [fd00::2]:443', '[fd00::2]:443', 'the other IPv6'],
  ['icmp 10.0.0.1 > 10.0.0.2:7', '7', 'no ports'],
  ['tcp gw > web:443', 'gw', 'several addresses'],
])('the flow %j is refused at %j', async (flow, marked, words) => {
  const error = await traced({}, flow).catch((thrown) => thrown);
  expect(error.message).toContain(words);
  expect(flow.substr(error.offset, error.length)).toBe(marked);
});

describe('the report of a stop', () => {
  const files = { ...NODES, 'gw/iptables-save.txt': gateway.rules([], 'DROP') };
  const flow = 'tcp 203.0.113.7 > 198.51.100.1:8443';
  const textOf = (report, format) => [...render(report, format)].join('');

  test('is flagged, says it in every format, and fits the schema', async () => {
    const { report, flagged } = await traceJob([scratch(files, onTestFinished)], { flow });
    expect(flagged).toBe(true);
    for (const format of FORMATS)
      expect(textOf(report, format)).toContain('the policy of FORWARD drops the request');
    const ajv = new Ajv();
    ajv.validate(
      JSON.parse(fs.readFileSync(path.join(ROOT, 'docs/report.schema.json'))),
      JSON.parse(textOf(report, 'json')),
    );
    expect(ajv.errors).toBeNull();
  });

  test('is the same when anonymised, with no address or name', async () => {
    const { report } = await traceJob([scratch(files, onTestFinished)], { flow, anonymize: true });
    const json = textOf(report, 'json');
    expect(JSON.parse(json)).toMatchObject({
      traces: [{ verdict: 'stops', stop: { step: 'filter' } }],
      problems: [],
    });
    expect(json).not.toMatch(
      /203\.0\.113\.7|198\.51\.100\.1\b|10\.0\.2\.5|wan0|"gw|iptables-save\.txt/,
    );
  });

  test('reaches the chat', async () => {
    const folder = scratch(files, onTestFinished);
    const call = toolCallOf('conntrack_trace', { inputs: ['incident'], flow });
    const answer = await chatService().answer(
      call,
      new Map([['incident', { name: 'incident', path: folder }]]),
    );
    expect(answer).toMatch(/^tcp .*: stops\. .*FORWARD.*iptables-save\.txt:\d/);
  });
});
