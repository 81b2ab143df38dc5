import { UNACKNOWLEDGED_TIMEOUT } from '../table/protocols';
import { extra, isPickup, type Table } from '../table/table';

/** In seconds, what a packet sets an entry's timeout to, by the entry's state. */
export interface Timeouts {
  synSent: number;
  synReceived: number;
  established: number;
  /** The cap on an ESTABLISHED timeout while data is unacknowledged. A pickup starts with it. */
  unacknowledged: number;
  timeWait: number;
  udp: number;
  udpStream: number;
  icmp: number;
  gre: number;
  greStream: number;
  sctp: number;
  generic: number;
}

/** The software that keeps a table. It decides what timeouts mean, and how entries are deleted. */
export interface Tracker {
  /** Chooses the delete command. A tracker that has none listed is offered none. */
  name: string;
  /** Where nobody has set others. */
  defaults: Readonly<Timeouts>;
  /** Lower ESTABLISHED limits in wide use, ascending. One table can hold entries of several. */
  establishedLimits: readonly number[];
  /** Was this entry made from the middle of a connection, and not answered since? */
  isPickup: (table: Table, row: number) => boolean;
}

const ONE_HOUR_LIMIT = 3600;
const OPENWRT_LIMIT = 7440;
const KUBE_PROXY_LIMIT = 86_400;

/** The Linux kernel's own tracker. */
export const NETFILTER: Tracker = {
  name: 'netfilter',
  defaults: {
    synSent: 120,
    synReceived: 60,
    established: 432_000,
    unacknowledged: UNACKNOWLEDGED_TIMEOUT,
    timeWait: 120,
    udp: 30,
    udpStream: 120,
    icmp: 30,
    gre: 30,
    greStream: 180,
    sctp: 210,
    generic: 600,
  },
  establishedLimits: [ONE_HOUR_LIMIT, OPENWRT_LIMIT, KUBE_PROXY_LIMIT],
  isPickup,
};

/**
 * With the kernel datapath OVS shows netfilter's table. With the userspace datapath it keeps its
 * own, with a limit of one day, which `conntrack -D` cannot reach. Only `-m` shows which it
 * is, so the limits cover both, and entries are deleted through OVS, which reaches both.
 */
export const OPEN_VSWITCH: Tracker = { ...NETFILTER, name: 'ovs' };

/** From lib/conntrack-tp.c. UDP has the longer limit until it is answered, and TCP has no cap. */
export const USERSPACE_DATAPATH: Tracker = {
  ...OPEN_VSWITCH,
  defaults: {
    ...NETFILTER.defaults,
    synSent: 30,
    synReceived: 30,
    established: 86_400,
    timeWait: 45,
    udpStream: 60,
  },
  establishedLimits: [],
};

/** With `-m`, Open vSwitch prints ids, and its userspace datapath's are all 0. */
export const isOfUserspace = ({ tracker, table }: { tracker: Tracker; table: Table }): boolean =>
  tracker.name === OPEN_VSWITCH.name && table.size > 0 && extra(table, 'id', 0) === 0;
