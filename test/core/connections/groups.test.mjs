import { expect, test } from 'vitest';
import { line } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';

const ADDRESSES = 'lo UNKNOWN 127.0.0.1/8\nlan UP 10.1.0.1/26\nwide UP 10.2.0.1/16\n';
const sent = (address, more) =>
  line({
    protocol: 'udp',
    unreplied: true,
    client: '10.1.0.7:137',
    dialled: `${address}:137`,
    ...more,
  });

test.each([
  ['10.1.0.63', ADDRESSES, /due from that broadcast address/],
  ['10.2.255.255', ADDRESSES, /due from that broadcast address/],
  ['255.255.255.255', '', /due from that broadcast address/],
  ['224.0.0.251', '', /due from that multicast address/],
  ['10.1.0.255', '', /due if that is a broadcast address/],
])('no answer is missed from %s', async (address, addresses, words) => {
  const { told, conclusion, diagnosis } = await diagnosed(sent(address) + addresses);
  expect(told).toEqual([expect.stringMatching(words)]);
  expect(conclusion).not.toMatch(/had no answer/);
  expect(diagnosis.suspects).toEqual([]);
});

test.each(['10.2.0.255', '10.1.0.62'])('%s is one host of its subnet', async (address) => {
  expect((await diagnosed(sent(address) + ADDRESSES)).conclusion).toMatch(/has had no answer/);
});

test('a multicast that others send with SNAT does not fail for the lack of it', async () => {
  const masqueraded = (client, port) =>
    sent('239.255.255.250', { client: `${client}:137`, seenAs: `192.0.2.1:${port}` });
  const dump = sent('239.255.255.250') + masqueraded('10.3.0.2', 137) + masqueraded('10.3.0.3', 9);
  expect((await diagnosed(dump)).warnings).toEqual([]);
});
