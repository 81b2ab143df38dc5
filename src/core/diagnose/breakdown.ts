import { allOf, equals, filterText, is, not, type Condition } from '../base/condition';
import { addTo, grouped } from '../base/lists';
import {
  backendAt,
  backendCondition,
  dialledAt,
  dialledCondition,
  placeLabel,
  protocolCondition,
} from '../connections/ends';
import type { Names } from '../context/names/names';
import type { ZoneNames } from '../logs/zone-names';
import { stateName } from '../table/entry';
import { countIn, groupRows, topGroups, type Groups, type RowTest } from '../table/groups';
import { protocolName } from '../table/protocols';
import { DNAT, natOf, SNAT, zoneAt, type Table } from '../table/table';
import { addressOf, endpoint } from '../table/values';

export interface Bar {
  label: string;
  filter: string;
  count: number;
  /** The name of an address, or the owner of a zone. */
  note?: string;
}

/** Who fills the table, by one measure. */
export interface Breakdown {
  title: string;
  bars: Bar[];
  /** How many values there are in all, shown or not. */
  distinct: number;
}

export interface Vip extends Bar {
  backends: Bar[];
  /** Shown or not. */
  backendCount: number;
}

export interface Shares {
  breakdowns: Breakdown[];
  vips: Vip[];
  vipCount: number;
}

/** The rows that are shared out, and what gives their values names. */
export interface Whole {
  table: Table;
  /** Without it, every row. */
  include?: RowTest;
  names: Names;
  zoneNames: ZoneNames;
}

/** A bar before it is counted. */
interface Share {
  label: string;
  condition: Condition;
  note?: string;
}

const MOST_BARS = 6;
const MOST_VIPS = 50;
const MOST_BACKENDS = 12;

const NAT_SHARES: Readonly<Record<number, Share>> = {
  0: { label: 'none', condition: equals('nat', 'none') },
  [DNAT]: { label: 'DNAT', condition: allOf(is('dnat'), not(is('snat'))) },
  [SNAT]: { label: 'SNAT', condition: allOf(is('snat'), not(is('dnat'))) },
  [DNAT | SNAT]: { label: 'DNAT and SNAT', condition: equals('nat', 'both') },
};

function barOf({ label, condition, note }: Share, count: number): Bar {
  return { label, filter: filterText(condition), note, count };
}

function protocolShare({ table }: Whole, row: number): Share {
  const protocol = table.protocol[row];
  return { label: protocolName(protocol), condition: protocolCondition(protocol) };
}

function stateShare({ table }: Whole, row: number): Share {
  const state = stateName(table, table.state[row]);
  return { label: state ?? 'no state', condition: equals('state', state ?? 'stateless') };
}

function zoneShare({ table, zoneNames }: Whole, row: number): Share {
  const zone = zoneAt(table, row);
  const note = zoneNames.describe(table.zone[row]);
  return { label: `zone ${zone}`, condition: equals('zone', zone), note };
}

const natShare = ({ table }: Whole, row: number): Share => NAT_SHARES[natOf(table, row)];

function clientShare({ table, names }: Whole, row: number): Share {
  const client = addressOf(table.original.src[row], table.texts);
  return { label: client, condition: equals('src', client), note: names.nameOf(client) };
}

function serviceShare({ table, names }: Whole, row: number): Share {
  const service = dialledAt(table, row);
  const note = names.nameOf(service.address);
  return { label: placeLabel(service), condition: dialledCondition(service), note };
}

function backendShare({ table, names }: Whole, row: number): Share {
  const backend = backendAt(table, row);
  return {
    label: endpoint(backend.address, backend.port),
    condition: allOf(dialledCondition(dialledAt(table, row)), backendCondition(backend)),
    note: names.nameOf(backend.address),
  };
}

/** The services that are translated, each with its backends. */
function vipsOf(whole: Whole, services: Groups, nat: Int32Array): Omit<Shares, 'breakdowns'> {
  const { size, reply } = whole.table;
  const isTranslated = (row: number): boolean => (nat[row] & DNAT) !== 0;
  const translated = countIn(services, isTranslated);
  const isCounted = (row: number): boolean => isTranslated(row) && (whole.include?.(row) ?? true);
  const backends = groupRows(size, [services.of, reply.src, reply.sport], isCounted);
  const backendsByService = new Map<number, number[]>();
  for (const [backend, row] of backends.first.entries()) {
    addTo(backendsByService, services.of[row], backend);
  }
  const backendBar = (backend: number): Bar =>
    barOf(backendShare(whole, backends.first[backend]), backends.sizes[backend]);

  const vips = topGroups(services, MOST_VIPS, (service) => translated[service]).map((service) => {
    const share = serviceShare(whole, services.first[service]);
    const own = backendsByService.get(service) ?? [];
    own.sort((a, b) => backends.sizes[b] - backends.sizes[a]);
    return {
      ...barOf({ ...share, condition: allOf(share.condition, is('dnat')) }, translated[service]),
      backends: own.slice(0, MOST_BACKENDS).map(backendBar),
      backendCount: own.length,
    };
  });
  return { vips, vipCount: backendsByService.size };
}

/** Groups whose rows are only counted. */
type Counts = Pick<Groups, 'first' | 'sizes'>;

/** Joins the groups that have one value in a column by which they were made. */
function joinedBy(column: Int32Array, { first, sizes }: Counts): Counts {
  const alike = grouped(first.keys(), (group) => column[first[group]]);
  return {
    first: alike.map(([group]) => first[group]),
    sizes: alike.map((groups) => groups.reduce((sum, group) => sum + sizes[group], 0)),
  };
}

export function breakDown(whole: Whole): Shares {
  const { table, include } = whole;
  const { size, original, protocol } = table;
  const nat = new Int32Array(size);
  for (let row = 0; row < size; row++) nat[row] = natOf(table, row);
  const by = (...columns: Int32Array[]): Groups => groupRows(size, columns, include);
  const services = by(original.dst, original.dport, protocol);
  // These have few values, so one pass over the table serves all four.
  const kinds = by(protocol, table.state, table.zone, nat);

  const breakdown = (title: string, groups: Counts, shareOf: typeof natShare): Breakdown => {
    const barAt = (group: number): Bar =>
      barOf(shareOf(whole, groups.first[group]), groups.sizes[group]);
    return { title, bars: topGroups(groups, MOST_BARS).map(barAt), distinct: groups.sizes.length };
  };
  const breakdowns = [
    breakdown('Protocol', joinedBy(protocol, kinds), protocolShare),
    breakdown('State', joinedBy(table.state, kinds), stateShare),
    breakdown('Zone', joinedBy(table.zone, kinds), zoneShare),
    breakdown('NAT', joinedBy(nat, kinds), natShare),
    breakdown('Client', by(original.src), clientShare),
    breakdown('Service', services, serviceShare),
  ];
  return { breakdowns, ...vipsOf(whole, services, nat) };
}
