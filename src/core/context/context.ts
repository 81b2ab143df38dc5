import { Counters } from './counters/counters';
import type { EmptyListing } from './empty-listings';
import { Names } from './names/names';
import type { IpsecPolicy } from './network/ipsec';
import { Network } from './network/network';
import type { Qdisc } from './network/qdiscs';
import { namesInListing } from './ovn/names';
import { Northbound } from './ovn/northbound';
import type { ZoneLimit } from './ovn/zones';
import { Packets } from './packets/packets';
import type { ContextData, ContextPiece, KindName, PieceOf } from './piece';
import { listingsIn, RuleSet } from './rules/rule-set';
import { Sockets } from './sockets/sockets';

/** What is known of a node at one moment, beside its table. */
export interface Context {
  rules?: RuleSet;
  network?: Network;
  qdiscs?: readonly Qdisc[];
  ipsecPolicies?: readonly IpsecPolicy[];
  /** The numbers of netfilter's queues that a program reads. */
  queues?: readonly number[];
  emptyListings?: readonly EmptyListing[];
  sockets?: Sockets;
  counters?: Counters;
  packets?: Packets;
  ovn?: Northbound;
  /** By zone, its owner as OVN's list names it. */
  zones?: ReadonlyMap<number, string>;
  zoneLimits?: readonly ZoneLimit[];
  names: Names;
}

export const givesNames = ({ kind }: ContextPiece): boolean => kind === 'names' || kind === 'ovn';

/** What the cluster's own objects say overrides what OVN's rows do. */
export function namesOf(pieces: readonly ContextPiece[]): Names {
  return new Names([
    ...pieces.flatMap((piece) => (piece.kind === 'ovn' ? namesInListing(piece.data) : [])),
    ...pieces.flatMap((piece) => (piece.kind === 'names' ? piece.data : [])),
  ]);
}

/** Joins the pieces of one snapshot. Where two say the same thing differently, the later counts. */
export function contextOf(pieces: readonly ContextPiece[], names = namesOf(pieces)): Context {
  const dataOf = <Kind extends KindName>(kind: Kind): ContextData[Kind][] =>
    pieces.filter((piece) => piece.kind === kind).map((piece) => (piece as PieceOf<Kind>).data);
  const rules = pieces.filter((piece) => piece.kind === 'rules');
  const addresses = dataOf('addresses');
  const routes = dataOf('routes');
  const routeRules = dataOf('routeRules');
  const sockets = dataOf('sockets');
  const counters = dataOf('counters');
  const packets = dataOf('packets');
  const links = dataOf('links');
  const neighbours = dataOf('neighbours');
  const ovn = dataOf('ovn');
  const zones = dataOf('zones').at(-1);
  const qdiscs = dataOf('qdiscs');
  const policies = dataOf('ipsecPolicies');
  const emptyListings = dataOf('emptyListings');
  const hasNetwork = [addresses, routes, routeRules, links, neighbours].flat().length > 0;
  return {
    rules:
      rules.length > 0
        ? new RuleSet(listingsIn(rules), dataOf('ipsets'), dataOf('legacyTables'))
        : undefined,
    network: hasNetwork
      ? new Network([...addresses, ...links], routes, routeRules, neighbours)
      : undefined,
    qdiscs: qdiscs.length > 0 ? qdiscs.flat() : undefined,
    ipsecPolicies: policies.length > 0 ? policies.flat() : undefined,
    queues: dataOf('queues').at(-1),
    emptyListings: emptyListings.length > 0 ? emptyListings : undefined,
    sockets: sockets.length > 0 ? new Sockets(sockets) : undefined,
    counters: counters.length > 0 ? new Counters(counters) : undefined,
    packets: packets.length > 0 ? new Packets(packets) : undefined,
    ovn: ovn.length > 0 ? new Northbound(ovn) : undefined,
    zones: zones && new Map(zones),
    zoneLimits: dataOf('zoneLimits').at(-1),
    names,
  };
}
