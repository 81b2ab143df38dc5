// What Docker, Istio, firewalld, fw4 and kube-proxy write, as the real tools list it.
import { describe, expect, test } from 'vitest';
import { line } from '../../../support/core.mjs';
import { fixture } from '../../../support/files.mjs';
import { explained, lineOf, ROUTER } from '../../../support/rules.mjs';

const OUTSIDER = '203.0.113.9:40000';
const listing = (name) => fixture(`rules/${name}.txt`);
const under = (rules, ...entries) => explained(entries.map(line).join(''), { rules, ...ROUTER });

describe('Docker and the CNI portmap plugin', () => {
  const published = { client: OUTSIDER, dialled: '198.51.100.2:8080', server: '172.17.0.2:80' };
  const outbound = { client: '172.17.0.2:4000', dialled: '203.0.113.9:443' };
  const hostPort = {
    protocol: 'udp',
    client: '172.17.0.3:5060',
    dialled: '10.1.0.1:5060',
    server: '172.17.0.9:5060',
  };

  test.each(['save', 'S', 'L-v', 'nft'])('are evaluated alike in the form "%s"', (form) => {
    const rules = listing(`docker.${form}`);
    const { entries, verdicts, problems } = under(
      rules,
      published,
      { ...published, client: '203.0.113.9:40001', server: '172.17.0.3:80' },
      { ...outbound, seenAs: '198.51.100.2:4000' },
      { ...outbound, client: '172.17.0.2:4001' },
      { ...hostPort, seenAs: '172.17.0.1:5060' },
      { ...hostPort, client: '172.17.0.4:5060' },
    );
    expect(problems).toEqual([]);
    expect(verdicts).toEqual(['agrees', 'differs', 'agrees', 'differs', 'agrees', 'differs']);
    expect(entries[0].lines).toEqual([lineOf(rules, '172.17.0.2:80')]);
  });

  test('-L without -v hides the interfaces, so only a backend that no rule has is certain', () => {
    const { entries } = under(listing('docker.L'), published, {
      ...published,
      client: '203.0.113.9:1',
      server: '172.17.0.3:80',
    });
    expect(entries).toMatchObject([
      {
        verdict: 'unknown',
        unknown: 'the interfaces that iptables -L leaves out',
        needs: 'iptables-save',
      },
      { verdict: 'differs' },
    ]);
  });

  test.each([
    ['docker.save', 'docker.nft'],
    ['docker.nft', 'docker.save'],
  ])('iptables-nft counts once, given as %s and %s', (...names) => {
    const files = Object.fromEntries(
      names.map((name) => [`${name.replace('.', '-')}.txt`, listing(name)]),
    );
    const { explainer } = explained(line(published), { ...files, ...ROUTER });
    const cited = explainer.entriesByRule().map(({ rule }) => rule.file);
    expect(cited).toEqual(Array(5).fill('docker-save.txt'));
  });
});

test("Istio's inbound REDIRECT is decided, and the outbound one depends on the owner", () => {
  const { entries, problems } = under(
    listing('istio.save'),
    { client: '10.1.0.7:4000', dialled: '10.1.0.1:80', server: '10.1.0.1:15006' },
    { client: '10.1.0.7:4001', dialled: '10.1.0.1:15020' },
    { client: '10.1.0.1:4002', dialled: '10.96.0.1:443', server: '127.0.0.1:15001' },
    { client: '10.1.0.1:4003', dialled: '10.96.0.1:443' },
    { protocol: 'udp', client: '10.1.0.1:4004', dialled: '10.96.0.10:53', zone: 1 },
    { protocol: 'udp', client: '10.1.0.1:4005', dialled: '10.96.0.10:53', zone: 2 },
  );
  expect(problems).toEqual([]);
  expect(entries.map(({ verdict, unknown }) => unknown ?? verdict)).toEqual([
    'agrees',
    'agrees',
    "the socket's owner",
    "the socket's owner",
    'agrees',
    undefined,
  ]);
});

test.each(['fw4', 'firewalld'])('%s forwards a port and masquerades by zone', (name) => {
  const outbound = { client: '10.1.0.7:4000', dialled: '203.0.113.9:443' };
  const { verdicts, problems, traced } = under(
    listing(`${name}.nft`),
    { client: OUTSIDER, dialled: '198.51.100.2:443', server: '10.1.0.20:8443' },
    { client: '203.0.113.9:40001', dialled: '198.51.100.2:443' },
    { ...outbound, seenAs: '198.51.100.2:4000' },
    { ...outbound, client: '10.1.0.7:4001' },
    { protocol: 'udp', client: OUTSIDER, dialled: '198.51.100.2:161', unreplied: true },
  );
  expect(problems).toEqual([]);
  expect(verdicts).toEqual(['agrees', 'differs', 'agrees', 'differs', 'agrees']);
  expect(traced(0).stop).toBeUndefined();
  expect(traced(4).stop.sentence.message).toContain('rejects the request');
});

test("fw4's reflection and port ranges", () => {
  const reflected = {
    client: '10.1.0.7:4000',
    dialled: '198.51.100.2:443',
    server: '10.1.0.20:8443',
  };
  const ranged = { protocol: 'udp', client: OUTSIDER, dialled: '198.51.100.2:10050' };
  const { verdicts } = under(
    listing('fw4.nft'),
    { ...reflected, seenAs: '10.1.0.1:4000' },
    { ...reflected, client: '10.1.0.7:4001' },
    { ...ranged, server: '10.1.0.21:10050' },
    { ...ranged, client: '203.0.113.9:1', server: '10.1.0.21:9999' },
  );
  expect(verdicts).toEqual(['agrees', 'differs', 'agrees', 'differs']);
});

test("kube-proxy's maps of backends, its hairpin set and its session affinity", () => {
  const rules = listing('kube-proxy-maps.nft');
  const web = { dialled: '10.96.0.8:80', server: '172.17.0.4:80' };
  const { entries, verdicts, problems } = under(
    rules,
    { ...web, client: '172.17.0.3:1' },
    { ...web, client: '172.17.0.4:2' },
    { ...web, client: '172.17.0.4:3', seenAs: '172.17.0.1:3' },
    { client: '172.17.0.3:4', dialled: '10.96.0.9:5432', server: '172.17.0.8:5432' },
    {
      protocol: 'udp',
      client: '172.17.0.3:5',
      dialled: '10.96.0.10:53',
      server: '172.17.0.12:5353',
    },
  );
  expect(problems).toEqual([]);
  expect(verdicts).toEqual(['agrees', 'differs', 'agrees', 'agrees', 'agrees']);
  expect(entries[4].lines, 'the rule, and the element that names the backend').toEqual([
    lineOf(rules, 'map @endpoints'),
    lineOf(rules, '172.17.0.12'),
  ]);
});
