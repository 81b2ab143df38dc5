import { isUuidOwner } from '../../logs/zone-records';
import { canonicalAddress, endpoint } from '../../table/values';
import { maskLocation, type Masks } from '../masks';
import { maskName } from '../names/kind';
import { canonicalPrefix } from '../network/prefix';
import { tokensOf } from './acl-match';
import { backendsIn, endpointIn } from './columns';
import type { Datapath, OvnListing, Port, Row, Rows, TableName, Tables } from './model';

type Maskers = { [Name in TableName]: (row: Rows[Name]) => Partial<Rows[Name]> };

function maskersOf(masks: Masks): Maskers & { ends: (text: string) => string } {
  const address = (text: string): string => masks.address(text);
  const set = (name: string): string => masks.name('set', name).replace('-', '');
  // As the zones' owners are, so that each still finds its row.
  const datapathName = (name: string): string =>
    masks.zoneOwner(`${name}_snat`).replace(/_snat$/, '');
  const portName = (name: string): string => masks.zoneOwner(name);

  function prefix(text: string): string {
    const whole = text.includes('/') ? canonicalPrefix(text) : undefined;
    return whole ? masks.prefix(whole) : address(canonicalAddress(text) ?? text);
  }
  function end(text: string): string {
    const plain = endpointIn(text);
    if (plain) return endpoint(address(plain.address), plain.port);
    if (/^\d+$/.test(text)) return text;
    if (/^\^\w+$/.test(text)) return `^${set(text.slice(1))}`;
    // A template, with a variable for its address or its port.
    const [, host, port] = /^(.+):(\^?\w+)$/.exec(text) ?? [];
    if (!host) return address(text);
    return `${host.startsWith('[') ? `[${end(host)}]` : end(host)}:${end(port)}`;
  }
  const ends = (text: string): string => backendsIn(text).map(end).join();
  function token(text: string): string {
    if (text.startsWith('"')) return `"${portName(text.slice(1, -1))}"`;
    // A port group has a set of addresses for each family.
    const [, sign, name, family = ''] = /^([$@])(.*?)(_ip[46])?$/.exec(text) ?? [];
    if (sign) return sign + set(name) + family;
    return /^[\da-f]*[.:][\da-f.:/]+$/i.test(text) ? prefix(text) : text;
  }

  const datapath = ({ name, chassis, forcedSources }: Datapath): Partial<Datapath> => ({
    name: datapathName(name),
    chassis: chassis && masks.host(chassis),
    forcedSources: forcedSources.map((each) => (each === 'router_ip' ? each : address(each))),
  });
  const port = ({ name, holder, mac, addresses, routerPort }: Port): Partial<Port> => ({
    name: portName(name),
    holder: holder && { ...holder, name: maskName('pod', holder.name, masks) },
    mac: mac && masks.name('hardware', mac),
    addresses: addresses.map(address),
    routerPort: routerPort && portName(routerPort),
  });
  return {
    ends,
    Load_Balancer: ({ name, service, vips, hairpin }) => ({
      name: masks.name('balancer', name) + (name.endsWith('_cluster') ? '_cluster' : ''),
      service: service && maskName('service', service, masks),
      vips: vips.map(([vip, backends]) => [end(vip), ends(backends)]),
      hairpin: hairpin.map(address),
    }),
    Load_Balancer_Group: () => ({}),
    NAT: ({ external, logical }) => ({ external: address(external), logical: prefix(logical) }),
    Logical_Switch: datapath,
    Logical_Router: datapath,
    Logical_Switch_Port: port,
    Logical_Router_Port: port,
    ACL: ({ name, match }) => ({
      name: name && masks.name('acl', name),
      match: tokensOf(match).map(token).join(' '),
    }),
    Port_Group: ({ name }) => ({ name: set(name) }),
    Address_Set: ({ name, addresses }) => ({
      name: token(`$${name}`).slice(1),
      addresses: addresses.map(prefix),
    }),
    Chassis_Template_Var: ({ chassis, variables }) => ({
      chassis: masks.host(chassis),
      variables: variables.map(([name, value]) => [set(name), ends(value)]),
    }),
    Datapath_Binding: ({ uuid, name }) => ({
      uuid: isUuidOwner(`${uuid}_snat`) ? datapathName(uuid) : uuid,
      name: datapathName(name),
    }),
  };
}

/** The keys by which rows refer to each other stay. They are never shown. */
export function anonymizeListing(listing: OvnListing, masks: Masks): OvnListing {
  const maskers = maskersOf(masks);
  const tables = Object.entries(listing.tables).map(([name, rows]: [string, Row[]]) => {
    const mask = maskers[name as TableName] as (row: Row) => object;
    const masked = rows.map((row) => ({
      ...row,
      ...mask(row),
      location: maskLocation(row.location, masks),
    }));
    return [name, masked];
  });
  return {
    ...listing,
    tables: Object.fromEntries(tables) as Tables,
    node: listing.node && masks.host(listing.node),
    removals: listing.removals?.map((removal) => ({
      ...removal,
      address: masks.address(removal.address),
      location: maskLocation(removal.location, masks),
    })),
    backendChanges: listing.backendChanges?.map((change) => ({
      ...change,
      before: maskers.ends(change.before),
      after: maskers.ends(change.after),
      location: maskLocation(change.location, masks),
    })),
  };
}
