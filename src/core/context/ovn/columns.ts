// From the columns of a row, in whichever form it was written, to the model.
import { PROTOCOLS, TCP } from '../../table/protocols';
import { canonicalAddress } from '../../table/values';
import type { Datapath, Port, Row, Rows, TableName, Tables } from './model';

/** A single value, a set or a map. */
export type Cell = string | ReadonlySet<string> | ReadonlyMap<string, string>;
export type Cells = Partial<Record<string, Cell>>;

export interface RawRow extends Row {
  cells: Cells;
}

const DATAPATH = ['ports', 'load_balancer', 'load_balancer_group', 'name'];

/** The columns that are kept. A listed row is of the first table whose first two it has. */
export const COLUMNS: Readonly<Record<TableName, readonly string[]>> = {
  Load_Balancer: ['vips', 'selection_fields', 'name', 'protocol', 'options', 'external_ids'],
  NAT: ['external_ip', 'logical_ip', 'type', 'match', 'allowed_ext_ips', 'exempted_ext_ips'],
  Logical_Switch: ['acls', 'other_config', ...DATAPATH],
  Logical_Router: ['nat', 'options', ...DATAPATH],
  Logical_Switch_Port: ['addresses', 'dynamic_addresses', 'name', 'options', 'external_ids'],
  Logical_Router_Port: ['networks', 'mac', 'name'],
  ACL: ['action', 'direction', 'match', 'name', 'priority', 'tier'],
  Port_Group: ['acls', 'ports', 'name'],
  Chassis_Template_Var: ['chassis', 'variables'],
  Load_Balancer_Group: ['load_balancer', 'name'],
  Address_Set: ['addresses', 'name'],
  Datapath_Binding: ['tunnel_key', 'external_ids'],
};

/** Of the maps of options and ids, which are most of a database, the keys that are read below. */
export const KEPT_KEYS: ReadonlySet<string> = new Set([
  ...['name', 'pod', 'neutron:port_name', 'router-port', 'chassis', 'ct-zone-limit'],
  ...['snat-ct-zone', 'lb_force_snat_ip', 'dnat_force_snat_ip', 'hairpin_snat_ip'],
]);

export const isTableName = (name: string): name is TableName => Object.hasOwn(COLUMNS, name);

const isMap = (cell: Cell | undefined): cell is ReadonlyMap<string, string> => cell instanceof Map;
export const all = (cell: Cell | undefined): string[] =>
  typeof cell === 'string' ? [cell] : [...(cell?.keys() ?? [])];
export const pairs = (cell: Cell | undefined): [string, string][] => (isMap(cell) ? [...cell] : []);
export const one = (cell: Cell | undefined): string =>
  typeof cell === 'string' ? cell : (all(cell).at(0) ?? '');
export const valueAt = (cell: Cell | undefined, key: string): string | undefined =>
  isMap(cell) ? cell.get(key) : undefined;

const wordsIn = (text = ''): string[] => text.split(/\s+/).filter(Boolean);
const numberIn = (text = ''): number | undefined => (/^\d+$/.test(text) ? Number(text) : undefined);

/** Those of the words that are addresses, with or without a prefix's length. */
export const addressesIn = (words: readonly string[]): string[] =>
  words
    .map((word) => canonicalAddress(word.replace(/\/\d+$/, '')))
    .filter((address) => address !== undefined);

export interface Endpoint {
  address: string;
  port?: number;
}

/** `10.0.0.1:80`, `[fd00::1]:80` or a bare address. */
export function endpointIn(text: string): Endpoint | undefined {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(text) ?? [];
  const address = canonicalAddress(bracketed || plain || text);
  return address === undefined ? undefined : { address, port: numberIn(port) };
}

export const backendsIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

function holderOf(name: string, ids: Cell | undefined): Port['holder'] {
  const ofNeutron = valueAt(ids, 'neutron:port_name');
  if (ofNeutron) return { kind: 'host', name: ofNeutron };
  // No name in Kubernetes has an underscore. On a secondary network, a prefix comes first.
  const [, namespace, pod] = /(?:^|_)([a-z\d-]+)_([a-z\d.-]+)$/.exec(name) ?? [];
  const isPod = ids !== undefined ? valueAt(ids, 'pod') === 'true' : true;
  return pod && isPod ? { kind: 'pod', name: `${namespace}/${pod}` } : undefined;
}

const MAC = /^(?:[\da-f]{2}:){5}[\da-f]{2}$/i;

export function switchPortOf(cells: Cells): Omit<Port, keyof Row> {
  const name = one(cells.name);
  const words = wordsIn([...all(cells.addresses), ...all(cells.dynamic_addresses)].join(' '));
  return {
    name,
    holder: holderOf(name, cells.external_ids),
    mac: words.find((word) => MAC.test(word)),
    addresses: addressesIn(words.filter((word) => !MAC.test(word))),
    routerPort: valueAt(cells.options, 'router-port'),
    zoneLimit: numberIn(valueAt(cells.options, 'ct-zone-limit')),
  };
}

function datapathOf(cells: Cells): Omit<Datapath, keyof Row> {
  const options = cells.options ?? cells.other_config;
  return {
    name: one(cells.name),
    ports: all(cells.ports),
    balancers: cells.load_balancer === undefined ? undefined : all(cells.load_balancer),
    groups: all(cells.load_balancer_group),
    nats: all(cells.nat),
    acls: all(cells.acls),
    chassis: valueAt(options, 'chassis'),
    snatZone: numberIn(valueAt(options, 'snat-ct-zone')),
    forcedSources: ['lb_force_snat_ip', 'dnat_force_snat_ip'].flatMap((key) =>
      wordsIn(valueAt(options, key)).map((word) => canonicalAddress(word) ?? word),
    ),
    zoneLimit: numberIn(valueAt(options, 'ct-zone-limit')),
  };
}

const CONVERSIONS: { [Name in TableName]: (cells: Cells) => Omit<Rows[Name], keyof Row> } = {
  Load_Balancer: (cells) => ({
    name: one(cells.name),
    service: /^Service_([^_/]+\/[^_]+)_(?:TCP|UDP|SCTP)_/.exec(one(cells.name))?.[1],
    protocol: PROTOCOLS.get(one(cells.protocol)) ?? TCP,
    vips: pairs(cells.vips),
    hairpin: addressesIn(wordsIn(valueAt(cells.options, 'hairpin_snat_ip'))),
  }),
  Load_Balancer_Group: (cells) => ({ balancers: all(cells.load_balancer) }),
  NAT: (cells) => ({
    type: one(cells.type),
    external: addressesIn([one(cells.external_ip)]).at(0) ?? '',
    logical: one(cells.logical_ip),
    isConditional: [cells.match, cells.allowed_ext_ips, cells.exempted_ext_ips].some(one),
  }),
  Logical_Switch: datapathOf,
  Logical_Router: datapathOf,
  Logical_Switch_Port: switchPortOf,
  Logical_Router_Port: (cells) => ({
    name: one(cells.name),
    mac: MAC.exec(one(cells.mac))?.[0],
    addresses: addressesIn(all(cells.networks)),
  }),
  ACL: (cells) => ({
    name: one(cells.name) || undefined,
    direction: one(cells.direction),
    priority: numberIn(one(cells.priority)) ?? 0,
    tier: numberIn(one(cells.tier)) ?? 0,
    match: one(cells.match),
    action: one(cells.action),
  }),
  Port_Group: (cells) => ({
    name: one(cells.name),
    ports: all(cells.ports),
    acls: all(cells.acls),
  }),
  Address_Set: (cells) => ({ name: one(cells.name), addresses: all(cells.addresses) }),
  Chassis_Template_Var: (cells) => ({
    chassis: one(cells.chassis),
    variables: pairs(cells.variables),
  }),
  Datapath_Binding: (cells) => ({ name: valueAt(cells.external_ids, 'name') ?? '' }),
};

export function tablesOf(raw: Iterable<readonly [TableName, Iterable<RawRow>]>): Tables {
  const tables: Partial<Record<TableName, Row[]>> = {};
  for (const [name, rows] of raw) {
    tables[name] = Array.from(rows, ({ uuid, location, changedAt, cells }) =>
      Object.assign(CONVERSIONS[name](cells), { uuid, location, changedAt }),
    );
  }
  return tables as Tables;
}
