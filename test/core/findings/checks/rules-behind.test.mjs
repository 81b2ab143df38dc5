import { describe, expect, test } from 'vitest';
import {
  describedService,
  endpoints,
  listOf,
  pod,
  service,
  slice,
  TERMINATING,
} from '../../../support/cluster.mjs';
import { line } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { capture, WAITING } from '../../../support/findings.mjs';
import { incidentFiles } from '../../../support/incidents.mjs';
import {
  clusterTable,
  gatewayStage,
  loadNft,
  onRouter,
  warningsOf,
  WITH_NFT,
} from '../../../support/nat-stage.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { saved } from '../../../support/rules.mjs';

const TO_OLD = { client: '10.1.0.7:4000', dialled: '10.96.0.5:5432', server: '172.17.0.8:5432' };
const rules = saved({
  mangle: [],
  nat: ['-A PREROUTING -d 10.96.0.5/32 -j DNAT --to-destination 172.17.0.8'],
});

test.each([
  ['connections fail at a backend that is no endpoint', WAITING, ['172.17.0.9'], ['warning']],
  ['they work, so the files may be of different moments', {}, ['172.17.0.9'], ['info']],
  ['they fail at a backend that is an endpoint', WAITING, ['172.17.0.8'], []],
  ['the table lists one more, which may be terminating', WAITING, ['172.17.0.8', '172.17.0.9'], []],
])('%s', async (_, fields, backends, expected) => {
  const findings = await onRouter('rules-behind', line({ ...TO_OLD, ...fields }), {
    rules,
    objects: clusterTable(backends),
  });
  expect(findings.map(({ severity }) => severity)).toEqual(expected);
});

describe('what a proxy rightly does', () => {
  const [OLD, NEW] = ['172.17.0.8', '172.17.0.9'];
  const TCP = { protocol: 'TCP' };
  const db = (spec) => service('shop/db', '10.96.0.5', { ...TCP, ...spec });
  const both = slice('shop/db', [OLD, NEW], TCP);
  const severities = async (objects, fields = {}, listing = rules) => {
    const dump = line({ ...TO_OLD, ...fields });
    const findings = await onRouter('rules-behind', dump, { rules: listing, objects });
    return findings.map(({ severity }) => severity);
  };
  const hinted = (address, hints) => ({ address, hints });
  const POLICY = 'Internal Traffic Policy:  Cluster';
  const topology = { annotations: { 'service.kubernetes.io/topology-mode': 'Auto' } };
  const ownProxy = { labels: { 'service.kubernetes.io/service-proxy-name': 'other' } };

  test.each([
    ['as objects', listOf(db(), both)],
    ['as objects with Endpoints', listOf(db(), endpoints('shop/db', [OLD, NEW], TCP))],
    ['with a preference and no hints', listOf(db({ trafficDistribution: 'PreferClose' }), both)],
    ['as described', describedService([OLD, NEW], POLICY)],
  ])('a ready endpoint with no rule is noted, %s', async (_, objects) => {
    expect(await severities(objects)).toEqual(['info']);
  });

  test.each([
    ['a local policy', listOf(db({ internalTrafficPolicy: 'Local' }), both)],
    [
      'a local policy, as described',
      describedService([OLD, NEW], POLICY.replace('Cluster', 'Local')),
    ],
    ['a policy that is not shown', describedService([OLD, NEW])],
    [
      'a preference, as described',
      describedService([OLD, NEW], POLICY, 'Traffic Distribution:  PreferSameZone'),
    ],
    [
      'hints for zones',
      listOf(
        db(),
        slice(
          'shop/db',
          [OLD, NEW].map((each) => hinted(each, { forZones: [{ name: each }] })),
          TCP,
        ),
      ),
    ],
    [
      'hints for nodes',
      listOf(
        db(),
        slice(
          'shop/db',
          [OLD, NEW].map((each) => hinted(each, { forNodes: [{ name: each }] })),
          TCP,
        ),
      ),
    ],
    [
      'an annotation, and Endpoints',
      listOf(db({ metadata: topology }), endpoints('shop/db', [OLD, NEW], TCP)),
    ],
    ['a proxy of its own', listOf(db({ metadata: ownProxy }), both)],
  ])('it passes over an endpoint under %s', async (_, objects) => {
    expect(await severities(objects)).toEqual([]);
  });

  test.each([
    ['its pod is terminating', [], [pod('shop/db-1', OLD, TERMINATING)], []],
    ['no pods are listed', [], [], ['info']],
    ['its pod is gone', [], [pod('shop/web-1', '10.2.0.1')], ['warning']],
    ['another is ready', [NEW], [pod('shop/db-1', OLD, TERMINATING)], ['warning']],
  ])('Endpoints lack the backend of a rule, and %s', async (_, ready, pods, expected) => {
    const objects = listOf(db(), endpoints('shop/db', ready, TCP), ...pods);
    expect(await severities(objects, WAITING)).toEqual(expected);
  });

  test('a listing that is cut short may have lost the rule before this one', async () => {
    const objects = clusterTable([NEW]);
    expect(await severities(objects, WAITING)).toEqual(['warning']);
    const cut = rules.slice(0, rules.lastIndexOf('COMMIT'));
    expect(await severities(objects, WAITING, cut)).toEqual([]);
  });
});

test("rules that serve no Service are not a proxy's", async () => {
  const files = { rules: saved({ mangle: [], nat: [] }), objects: clusterTable(['172.17.0.9']) };
  const entry = { ...TO_OLD, ...WAITING, server: TO_OLD.dialled };
  expect(await onRouter('rules-behind', line(entry), files)).toEqual([]);
});

test.each([
  ['fail', 'seconds', WAITING, '10:00:03', 'warning'],
  ['fail', 'an hour', WAITING, '09:00:00', 'info'],
  ['work', 'seconds', {}, '10:00:03', 'warning'],
  ['work', 'a minute', {}, '10:01:00', 'info'],
])('connections %s, and the objects were saved %s apart', async (_, __, fields, time, severity) => {
  const { findings } = await diagnosed({
    'node/conntrack.txt': capture('node', line({ ...TO_OLD, ...fields })),
    'node/rules.txt': rules,
    'cluster/objects.txt': clusterTable(['172.17.0.9']),
    'cluster/date.txt': `2026-03-04T${time}Z\n`,
  });
  expect(findings.find(({ code }) => code === 'rules-behind')).toMatchObject({ severity });
});

test.each([
  ['before', 'after'],
  ['after', 'before'],
])(
  'a healthy cluster, with its nodes from %s and its objects from %s a rollout',
  async (nodes, objects) => {
    const all = Object.entries(await incidentFiles('kube-healthy'));
    const chosen = all.filter(([file]) =>
      file.includes(`/${file.startsWith('cluster') ? objects : nodes}/`),
    );
    const files = Object.fromEntries(
      chosen.map(([file, text]) => [file.replace(/\/\w+\//, '/'), text]),
    );
    expect(await warningsOf(files)).toEqual([]);
  },
);

test.skipIf(!HAS_REAL_TABLE)('staged: an nft map keeps a backend that is gone', async () => {
  const { client, gw, server } = gatewayStage();
  const sendTo = (backend) =>
    loadNft(gw, {
      prerouting: [
        `ip daddr 10.96.0.5 meta l4proto tcp dnat ip to numgen random mod 1 map { 0 : ${backend} . 5432 }`,
      ],
    });
  const collected = () => ({
    ...gw.collect('gw', WITH_NFT),
    'objects.txt': clusterTable(['203.0.113.2']),
  });
  sendTo('203.0.113.3');
  await server.listen(5432);
  const stuck = await client.open(2, '10.96.0.5:5432');
  expect(await stuck.ask()).toBe(0);
  expect(await warningsOf(collected())).toEqual([['rules-behind', 2]]);
  await stuck.close();
  sendTo('203.0.113.2');
  gw.run('conntrack -F');
  expect(await (await client.open(2, '10.96.0.5:5432')).ask()).toBe(2);
  expect(await warningsOf(collected())).toEqual([]);
});
