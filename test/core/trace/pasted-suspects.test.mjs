// The suspects of a few pasted entries follow from how each stands.
import { expect, test } from 'vitest';
import { line, lines } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { NODES } from '../../support/small-network.mjs';

const FLOW = { client: '10.0.2.7:4000', dialled: '203.0.113.9:443' };
const DATAGRAM = { protocol: 'udp', timeout: 29, unreplied: true };
const halfClosed = (count) =>
  lines(count, (n) => ({
    ...FLOW,
    client: `10.0.2.7:${4000 + n}`,
    state: 'CLOSE_WAIT',
    timeout: 30,
  }));

async function suspectsIn(input) {
  const { suspects } = (await diagnosed(input)).diagnosis;
  return suspects.map(({ step, sentence }) => `${step}: ${sentence.message}`);
}

test.each([
  ['a reset', line({ ...FLOW, state: 'CLOSE', timeout: 7 }), ['socket', 'beyond']],
  [
    'a reset behind NAT',
    line({ ...FLOW, server: '10.0.3.5:443', state: 'CLOSE', timeout: 7 }),
    ['socket', 'conntrack', 'beyond'],
  ],
  ['three half-closed connections', halfClosed(3), ['socket']],
  ['one half-closed connection', halfClosed(1), []],
  ["a tunnel's outer packets", line({ ...FLOW, ...DATAGRAM, dialled: '10.0.2.8:8472' }), []],
])('nothing on the way is blamed for %s', async (_, input, steps) => {
  expect((await suspectsIn(input)).map((each) => each.split(':')[0])).toEqual(steps);
});

test('a likely hairpin is its own first suspect', async () => {
  const waits = { state: 'SYN_SENT', timeout: 112, unreplied: true };
  const [first] = await suspectsIn(line({ ...FLOW, ...waits, server: '10.0.2.5:443' }));
  expect(first).toMatch(/answers the client directly/);
});

test('UDP may have outlived its SNAT address, unless the node is seen to have it', async () => {
  const leftAs = (address) => line({ ...FLOW, ...DATAGRAM, seenAs: `${address}:4000` });
  expect((await suspectsIn(leftAs('198.51.100.9')))[0]).toMatch(/^nat: .*SNAT to 198.51.100.9/);

  const beside = (address) => ({
    'ct.txt': leftAs(address),
    'ip-addr.txt': NODES['gw/ip-addr.txt'],
  });
  expect((await diagnosed(beside('198.51.100.9'))).findings).toMatchObject([
    { code: 'stale-snat', severity: 'info', fix: [] },
  ]);
  expect((await diagnosed(beside('198.51.100.1'))).findings).toEqual([]);
  expect((await suspectsIn(beside('198.51.100.1'))).join()).not.toMatch(/SNAT/);
});
