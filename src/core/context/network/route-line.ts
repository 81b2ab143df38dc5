// One route, as `ip route` prints it.
import { canonicalAddress } from '../../table/values';
import { ROUTE_TYPES, type NextHop, type Route } from './model';
import { canonicalPrefix } from './prefix';

/** What the line itself says. Its listing may add the table and the family. */
export type PrintedRoute = Omit<Route, 'table' | 'location'> & { table?: string };

/** Words with a value, and words without, that do not change which way a packet goes. */
const NEUTRAL_KEYS = new Set(
  [
    'proto scope pref expires error weight realm realms nhid window rtt rttvar ssthresh cwnd',
    'advmss reordering hoplimit initcwnd initrwnd features rto_min quickack congctl',
    'fastopen_no_cookie',
  ].flatMap((row) => row.split(' ')),
);
const NEUTRAL_FLAGS = new Set(
  'onlink pervasive linkdown dead offload trap notify rt_offload rt_trap rt_offload_failed'.split(
    ' ',
  ),
);
/** With these, the route is for some packets only, or leads somewhere that is not shown. */
const OPAQUE_WORDS = new Set(['tos', 'from', 'encap', 'uid']);
const OWN_KEYS = new Set(['via', 'dev', 'src', 'metric', 'table', 'mtu', 'nexthop']);
/** `ip neigh` begins its lines as `ip route` does. */
const NEIGHBOUR_WORD =
  /^(?:lladdr|router|proxy|FAILED|INCOMPLETE|STALE|REACHABLE|NOARP|PERMANENT)$/;

/** Loose, so that a damaged route is named. The `0:` of `ip rule` is none. */
const DESTINATION = /^(?:default|\d+\.[\d./]*|[\da-f]*:[\da-f]*:[\da-f.:/]*)$/;

export const isRouteWord = (word: string): boolean =>
  OWN_KEYS.has(word) || NEUTRAL_KEYS.has(word) || NEUTRAL_FLAGS.has(word) || OPAQUE_WORDS.has(word);

/** Each word is one that a route has, or the value of the word before it. */
export const areRouteWords = (words: readonly string[]): boolean =>
  words.every((word, at) => isRouteWord(word) || takesValue(words[at - 1]));

const takesValue = (word: string): boolean =>
  (isRouteWord(word) && !NEUTRAL_FLAGS.has(word)) || /^(?:inet6?|lock)$/.test(word);

const typeOf = (word: string): Route['type'] | undefined =>
  ROUTE_TYPES.find((type) => type === word);

/** A destination, and then a word that only a route has. */
export function beginsLikeRoute(words: readonly string[]): boolean {
  const type = typeOf(words[0]);
  const [destination = '', next] = type ? words.slice(1) : words;
  if (!DESTINATION.test(destination)) return false;
  if (words.some((word) => NEIGHBOUR_WORD.test(word))) return false;
  if (next !== undefined) return isRouteWord(next);
  return type !== undefined || destination === 'default' || destination.includes('/');
}

function lastHop({ hops }: PrintedRoute): NextHop {
  if (hops.length === 0) hops.push({});
  return hops[hops.length - 1];
}

/** Takes the key's value off `rest`. Returns false if it is not what that key needs. */
function readAttribute(route: PrintedRoute, key: string, rest: string[]): boolean {
  if (key === 'nexthop') return route.hops.push({}) > 0;
  if (key === 'linkdown') lastHop(route).isLinkDown = true;
  if (key === 'dead') lastHop(route).isDead = true;
  if (NEUTRAL_FLAGS.has(key)) return true;
  if (!OWN_KEYS.has(key) && !NEUTRAL_KEYS.has(key)) {
    route.opaque = true;
    return true;
  }
  // `via inet6 fe80::1` and `mtu lock 1400`
  if (/^(?:inet6?|lock)$/.test(rest[0] ?? '')) rest.shift();
  const value = rest.shift();
  if (value === undefined) return false;
  const address = canonicalAddress(value);
  if (key === 'via') lastHop(route).gateway = address;
  if (key === 'dev') lastHop(route).interface = value;
  if (key === 'src') route.preferredSource = address;
  if (key === 'table') route.table = value;
  if (key === 'mtu') route.mtu = Number(value) || undefined;
  if (key === 'metric') route.metric = Number(value);
  if (key === 'via' || key === 'src') return address !== undefined;
  return !Number.isNaN(route.metric);
}

/** An encapsulation has a `src` and a `dst` of its own, before the route's way out. */
function withoutEncapsulation(words: string[]): string[] {
  const from = words.indexOf('encap');
  const to = words.findIndex((word, index) => index > from && (word === 'via' || word === 'dev'));
  return from < 0 || to < 0 ? words : words.toSpliced(from + 1, to - from - 1);
}

/** The destination of a default route stays `default`. */
export function routeIn(words: readonly string[]): PrintedRoute | undefined {
  const type = typeOf(words[0]);
  const [printed, ...attributes] = type ? words.slice(1) : words;
  const destination = printed === 'default' ? printed : canonicalPrefix(printed);
  if (!destination) return undefined;
  const route: PrintedRoute = { type: type ?? 'unicast', destination, metric: 0, hops: [] };
  const rest = withoutEncapsulation(attributes);
  for (let key = rest.shift(); key !== undefined; key = rest.shift()) {
    if (!readAttribute(route, key, rest)) return undefined;
  }
  // A next hop that is only a number is listed by `ip nexthop`.
  if (route.type === 'unicast' && route.hops.length === 0) route.opaque = true;
  return route;
}
