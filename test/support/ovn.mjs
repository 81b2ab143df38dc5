// Recordings of a real OVN, and small databases written as ovsdb-server writes them.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { fixture, fixturePath } from './files.mjs';

/** The files of one recording whose names match, unpacked. */
export function recorded(name, pattern = /^(?:dump|date|ovnnb_db|ovn-appctl|ovs-appctl)/) {
  const files = fs.readdirSync(fixturePath(`northbound/${name}`));
  return Object.fromEntries(
    files
      .filter((file) => pattern.test(file))
      .map((file) => [file.replace(/\.gz$/, ''), fixture(`northbound/${name}/${file}`)]),
  );
}

export const uuid = (number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
export const refs = (...numbers) => ['set', numbers.map((number) => ['uuid', uuid(number)])];
export const map = (pairs) => ['map', Object.entries(pairs)];

export function record(json, kind = 'JSON') {
  const text = `${JSON.stringify(json)}\n`;
  const sum = createHash('sha1').update(text).digest('hex');
  return `OVSDB ${kind} ${Buffer.byteLength(text)} ${sum}\n${text}`;
}

export const SCHEMA = { name: 'OVN_Northbound', version: '7.3.0', tables: { NB_Global: {} } };

/** The first transaction is on line 4, and each other two lines further. */
export const databaseOf = (...transactions) =>
  [SCHEMA, ...transactions].map((each) => record(each)).join('');

const [PORT, SERVER, SWITCH, BALANCER, ROUTER, OUTER] = [1, 2, 3, 4, 5, 6];
export const AT = Date.parse('2026-03-04T10:00:00Z');

const pod = (name, addresses) => ({ name, addresses, external_ids: map({ pod: 'true' }) });

/** One node's database: shop/web at 10.1.0.7 and shop/dns-0 at 10.1.0.8, which serves 10.96.0.10:53. */
export const nodeRows = (node = 'worker-1', address = '10.0.0.1') => ({
  _date: AT,
  NB_Global: { [uuid(0)]: { name: node } },
  Logical_Switch_Port: {
    [uuid(PORT)]: pod('shop_web', '0a:58:0a:01:00:07 10.1.0.7'),
    [uuid(SERVER)]: pod('shop_dns-0', '0a:58:0a:01:00:08 10.1.0.8'),
  },
  Logical_Switch: {
    [uuid(SWITCH)]: { name: node, ports: refs(PORT, SERVER), load_balancer: refs(BALANCER) },
  },
  Load_Balancer: {
    [uuid(BALANCER)]: {
      name: 'Service_shop/dns_UDP_cluster',
      protocol: 'udp',
      vips: map({ '10.96.0.10:53': '10.1.0.8:5353' }),
    },
  },
  Logical_Router: { [uuid(ROUTER)]: { name: `GR_${node}`, ports: refs(OUTER) } },
  Logical_Router_Port: { [uuid(OUTER)]: { name: `rtoe-GR_${node}`, networks: `${address}/24` } },
});

/** A difference, some seconds after the first transaction. */
export const change = (seconds, tables) => ({
  ...tables,
  _date: AT + seconds * 1000,
  _is_diff: true,
});

export const backendsChanged = (seconds, backends) =>
  change(seconds, {
    Load_Balancer: { [uuid(BALANCER)]: { vips: map({ '10.96.0.10:53': backends }) } },
  });
