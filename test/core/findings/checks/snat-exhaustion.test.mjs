import { expect, test } from 'vitest';
import { lines } from '../../../support/core.mjs';
import { clientAt, found } from '../../../support/findings.mjs';
import {
  gatewayStage,
  loadNft,
  onRouter,
  warningsOf,
  WITH_NFT,
  WITHOUT_RULES,
} from '../../../support/nat-stage.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { saved } from '../../../support/rules.mjs';

function exhaustion(count, serverAt) {
  const dump = lines(count, (index) => ({
    client: clientAt(index),
    dialled: serverAt(index),
    seenAs: `192.0.2.1:${1024 + index}`,
  }));
  return found('snat-exhaustion', dump);
}

test('over half of the ports towards one server is a warning', () => {
  expect(exhaustion(33000, () => '198.51.100.1:443')).toMatchObject([
    { severity: 'warning', count: 33000 },
  ]);
});

test('the same ports towards several servers are healthy', () => {
  expect(exhaustion(33000, (index) => `198.51.100.${index % 4}:443`)).toEqual([]);
});

/** Ports from 5000, handed out in no order. `count` must share no factor with 7. */
const pool = (count) =>
  lines(count, (index) => ({
    client: `10.1.0.7:${40000 + index}`,
    dialled: '203.0.113.9:443',
    seenAs: `198.51.100.2:${5000 + ((index * 7) % count)}`,
  }));
const ranged = (ports) => ({
  rules: saved({ nat: [`-A POSTROUTING -p tcp -j MASQUERADE --to-ports ${ports}`] }),
});
const failing = (count) => ({
  counters: `cpu=0 found=0 invalid=0 insert=0 insert_failed=${count} drop=0 early_drop=0 error=0\n`,
});

test.each([
  ["a rule's range that is full", pool(20), ranged('5000-5019'), ['warning']],
  ["a rule's range that is half full", pool(20), ranged('5000-5039'), []],
  ['two ports that are meant for two flows', pool(2), ranged('5000-5001'), []],
  [
    'two ports, with failed insertions',
    pool(2),
    { ...ranged('5000-5001'), ...failing(9) },
    ['warning'],
  ],
  ['a block of an odd size, with no rules', pool(23), {}, ['info']],
  ['that block, with failed insertions', pool(23), failing(9), ['warning']],
  ['a block where no insertion failed', pool(20), failing(0), []],
])('%s', async (_, dump, files, expected) => {
  const findings = await onRouter('snat-exhaustion', dump, files);
  expect(findings.map(({ severity }) => severity)).toEqual(expected);
});

test("one client's range is full, beside another's on the same address", async () => {
  const neighbour = lines(3, (index) => ({
    client: `10.1.0.8:${40000 + index}`,
    dialled: '203.0.113.9:443',
    seenAs: `198.51.100.2:${6000 + index}`,
  }));
  const rules = saved({
    nat: [
      '-A POSTROUTING -s 10.1.0.7/32 -p tcp -j SNAT --to-source 198.51.100.2:5000-5019',
      '-A POSTROUTING -s 10.1.0.8/32 -p tcp -j SNAT --to-source 198.51.100.2:6000-6019',
    ],
  });
  expect(await onRouter('snat-exhaustion', neighbour + pool(20), { rules })).toMatchObject([
    { severity: 'warning', count: 20 },
  ]);
});

test.skipIf(!HAS_REAL_TABLE)(
  "staged: nft's 20 ports serve 30 UDP flows to two servers, and not to one",
  async () => {
    const { client, gw, server } = gatewayStage();
    loadNft(gw, { postrouting: ['meta l4proto udp masquerade to :2000-2019'] });
    for (const port of [123, 124]) {
      await server.listen(port, { protocol: 'udp' });
      const flows = await client.open(15, `203.0.113.2:${port}`, { protocol: 'udp' });
      expect(await flows.ask()).toBe(15);
    }
    expect(await warningsOf(gw.collect('gw', WITH_NFT))).toEqual([]);
    const more = await client.open(15, '203.0.113.2:123', { protocol: 'udp' });
    expect(await more.ask()).toBe(5);
    for (const commands of [WITH_NFT, WITHOUT_RULES]) {
      expect(await warningsOf(gw.collect('gw', commands))).toEqual([['snat-exhaustion', 20]]);
    }
  },
);
