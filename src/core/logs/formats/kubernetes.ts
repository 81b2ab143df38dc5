import { UDP } from '../../table/protocols';
import type { Scope } from '../../table/scope';
import { conntrackScopes } from '../commands/conntrack';
import { ifAnyDeleted, patternOf, type Captures, type LogFormat } from './log-format';
import { filterScope, narrowed, type ScopeField } from './scopes';

const SOME_UDP: Scope = { protocol: UDP, partial: true };

/** By the number of a filter type in Go's netlink package, the addresses that it looks at. */
const FILTER_TYPES: readonly (readonly ScopeField[])[] = [
  ['src'],
  ['dst'],
  ['replySrc'],
  ['replyDst'],
  ['replySrc', 'replyDst'],
];

function ovnkubeScopes({ ip = '', port, protocol, type, labels }: Captures): Scope[] {
  const scope = filterScope([
    ['protocol', protocol],
    ['dport', port],
  ]);
  // It keeps the entries that have one of the labels, and most dumps do not print them.
  if (labels) scope.partial = true;
  const fields = FILTER_TYPES.at(Number(type));
  if (!fields) return [{ ...narrowed(scope, 'address', ip), partial: true }];
  return fields.map((field) => narrowed(scope, field, ip));
}

/** kube-proxy has spelled these keys in two ways. */
const PROXY_FIELDS = new Map<string, ScopeField>([
  ['protocol', 'protocol'],
  ['org-dst', 'dst'],
  ['orig-dst', 'dst'],
  ['org-port-dst', 'dport'],
  ['orig-port-dst', 'dport'],
  ['reply-src', 'replySrc'],
  ['reply-port-src', 'replySport'],
]);
/** klog adds these to any line. */
const NO_FILTER_KEYS = new Set(['ipFamily', 'logger']);

function proxyFilterScopes({ fields = '' }: Captures): Scope[] {
  const terms = [...fields.matchAll(/ ([\w-]{1,40})="?([^"\s]*)/g)]
    .filter(([, key]) => !NO_FILTER_KEYS.has(key))
    .map(([, key, text]) => [PROXY_FIELDS.get(key), text] as const);
  const scope = filterScope(terms);
  // Each filter names an address or a port, so this line was cut short.
  const isCut = scope.dst === undefined && scope.dport === undefined;
  return [isCut ? { ...scope, partial: true } : scope];
}

const itemsOf = (list: string): string[] => list.split(/[\s,"]+/).filter(Boolean);

function staleServiceScopes({ list = '' }: Captures): Scope[] {
  const fieldOf = (item: string): ScopeField => (/^\d+$/.test(item) ? 'dport' : 'dst');
  return itemsOf(list).map((item) => narrowed({ protocol: UDP }, fieldOf(item), item));
}

const addressScope = ({ ip = '' }: Captures): Scope[] => [narrowed({}, 'address', ip)];

/** What ovnkube, kube-proxy and Calico log. */
export const KUBERNETES_FORMATS: readonly LogFormat[] = [
  {
    source: 'ovnkube',
    strength: 'likely',
    pattern: patternOf(
      /Deleting conntrack entry for IP (?<ip>[^\s,]{1,60}), port (?<port>\d+), /,
      /protocol (?<protocol>\w*), conntrack filter type (?<type>\d+)/,
      /(?:, labels \[(?<labels>[^\]]{0,80}))?/,
    ),
    scopes: ovnkubeScopes,
    sample: [
      'Deleting conntrack entry for IP 10.96.0.10, port 53, protocol UDP, conntrack filter type 1',
      'udp entries to 10.96.0.10:53',
    ],
  },
  {
    source: 'ovnkube',
    strength: 'proven',
    pattern: /Deleted (?<count>\d+) UDP conntrack entries for service/,
    scopes: ifAnyDeleted(SOME_UDP),
    sample: ['Deleted 3 UDP conntrack entries for service kube-system/dns', 'some udp entries'],
  },
  {
    source: 'kube-proxy',
    strength: 'likely',
    pattern: /Clearing conntrack entries"? (?:parameters=)?\[(?<list>[^\]]{0,500})\]/,
    scopes: ({ list = '' }) => conntrackScopes(itemsOf(list)),
    sample: [
      '"Clearing conntrack entries" parameters=["-D","--orig-dst","10.96.0.10","-p","udp"]',
      'udp entries to 10.96.0.10',
    ],
  },
  {
    source: 'kube-proxy',
    strength: 'likely',
    pattern: /Deleting conntrack stale entries for [Ss]ervices" \w+=\[(?<list>[^\]]{0,5000})\]/,
    scopes: staleServiceScopes,
    sample: [
      '"Deleting conntrack stale entries for services" nodePorts=[30053]',
      'udp entries to port 30053',
    ],
  },
  {
    // A pass that failed part of the way still counts what it deleted.
    source: 'kube-proxy',
    strength: 'proven',
    pattern: patternOf(
      /(?:Finished reconciling|Cleared|Failed to clear all) conntrack entries"/,
      /.{0,2000}?\b(?:entriesDeleted|count)=(?<count>\d+)/,
    ),
    scopes: ifAnyDeleted(SOME_UDP),
    sample: [
      '"Finished reconciling conntrack entries" ipFamily="IPv4" entriesDeleted=2 took="3ms"',
      'some udp entries',
    ],
  },
  {
    source: 'kube-proxy',
    strength: 'likely',
    pattern: /Adding conntrack filter for cleanup"(?<fields>.{0,500})/,
    scopes: proxyFilterScopes,
    sample: [
      '"Adding conntrack filter for cleanup" org-dst="10.96.0.10" reply-src="10.244.0.5"',
      'entries to 10.96.0.10 answered by 10.244.0.5',
    ],
  },
  {
    source: 'Calico',
    strength: 'likely',
    pattern: /Removing conntrack flows.{0,60}?\bip="?(?<ip>[^\s"]{1,60})/,
    scopes: addressScope,
    sample: [
      '[INFO][49] felix/conntrack.go 90: Removing conntrack flows ip=10.1.88.66',
      'entries of 10.1.88.66',
    ],
  },
  {
    source: 'Calico',
    strength: 'proven',
    pattern: /Successfully removed conntrack flows.{0,80}?\bip="?(?<ip>[^\s"]{1,60})/,
    scopes: addressScope,
    sample: [
      'Successfully removed conntrack flows. direction="--orig-src" ip=10.1.88.66',
      'entries of 10.1.88.66',
    ],
  },
];
