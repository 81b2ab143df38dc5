// `ip route`, for either family and any table.
import { MOST_ROWS, TOO_MANY_ROWS, unreadLine, type ContextKind, type ContextLine } from '../kind';
import type { SectionReader, SectionStart } from '../kind';
import { maskLocation, type Masks } from '../masks';
import { isElision, wordsIn } from '../text/lines';
import { isPiped } from '../text/prompts';
import { LineWidths, NARROWEST } from '../text/wrapping';
import { ROUTE_TYPES, type Route, type RouteList } from './model';
import { PrefixMap } from './prefix';
import { areRouteWords, beginsLikeRoute, isRouteWord, routeIn } from './route-line';
import { maskTable, tableName } from './tables';

const ROUTE_START = /^(?:[a-z]+ )?(?:default|[\da-f]*[.:][\da-f.:/]*)(?: |$)/;
const ROUTE_COMMAND = /^ip\b.*? r(?:o\w*)?\b(?: +(?:s|sh|show|l|ls|list)\b)?(?<selector>[^;&|>]*)/;
const TABLE_SELECTOR = /\bt(?:ab|able)? +(\S+)/;
/** Lines that `ip -d route` and `ip route get` add under a route. */
const DETAIL = /^\s+(?:nh_info|cache)\b/;
/** Only IPv6 routes have a preference. */
const IPV6_SIGN = /:|\bpref (?:low|medium|high)\b/;

/** `ip -o route` puts a backslash where a line would break. */
const routeWords = (text: string): string[] => wordsIn(text).filter((word) => word !== '\\');

/** A gateway is reached over a direct route, so a list that lacks that route is an excerpt. */
function isExcerpt(routes: readonly Route[]): boolean {
  const isDirect = ({ type, hops }: Route): boolean => type === 'unicast' && !hops[0]?.gateway;
  const direct = new PrefixMap<Route>();
  for (const route of routes.filter(isDirect)) direct.add(route.destination, route);
  const gateways = routes.flatMap(({ hops }) => hops.flatMap(({ gateway }) => gateway ?? []));
  if (gateways.length === 0) return routes.length === 1;
  return !gateways.some((gateway) => direct.longest(gateway));
}

/** The destination, and the type before it. */
const headLength = (words: readonly string[]): number =>
  ROUTE_TYPES.some((type) => type === words[0]) ? 2 : 1;

function isWellFormed(text: string): boolean {
  const words = routeWords(text);
  const attributes = words.slice(headLength(words));
  return beginsLikeRoute(words) && areRouteWords(attributes) && routeIn(words) !== undefined;
}

class RouteReader implements SectionReader<RouteList> {
  /** Each route's lines, joined. */
  private readonly lines: ContextLine[] = [];
  private lacksLines = false;
  private latest: ContextLine | undefined;
  private count = 0;
  private readonly widths = new LineWidths();

  constructor(private readonly start: SectionStart) {}

  take({ text, number }: ContextLine): boolean {
    if (text === '' || DETAIL.test(text)) return true;
    const words = routeWords(text);
    const last = this.latest;
    const glue = last && this.glueFor(last, text);
    if (isElision(text)) this.lacksLines = true;
    else if (last && glue !== undefined) last.text += glue + text.trim();
    else if (beginsLikeRoute(words)) this.add({ text, number });
    else return false;
    this.widths.note(text);
    return true;
  }

  finish(): RouteList | undefined {
    const selector = ROUTE_COMMAND.exec(this.start.command ?? '')?.groups?.selector;
    const table = TABLE_SELECTOR.exec(selector ?? '')?.[1];
    const ownTable = table === undefined || table === 'all' ? 'main' : table;
    const routes = this.lines.flatMap((line) => this.routeOf(line, ownTable) ?? []);
    // A list of prefixes is no list of routes.
    if (routes.every(({ type, hops }) => type === 'unicast' && hops.length === 0)) return undefined;

    const tables = new Set(routes.map((route) => route.table));
    const isFiltered =
      selector === undefined
        ? isExcerpt(routes)
        : isPiped(this.start.command) || selector.replace(TABLE_SELECTOR, '').trim() !== '';
    return {
      routes,
      allTables: table === 'all' || (tables.has('local') && tables.has('main')),
      partial: this.lacksLines || isFiltered,
    };
  }

  private add(line: ContextLine): void {
    this.latest = line;
    if (this.count === MOST_ROWS) this.start.problems.add(line.number, TOO_MANY_ROWS);
    if (++this.count <= MOST_ROWS) this.lines.push(line);
    else this.lacksLines = true;
  }

  /** What joins this text to the route before it, if it is a next hop or the rest of a wrapped line. */
  private glueFor(last: ContextLine, text: string): string | undefined {
    const words = routeWords(text);
    if (words[0] === 'nexthop' || / (?:via|dev|src|table|metric|proto|scope)$/.test(last.text))
      return ' ';
    const mayBeRest = this.widths.mayBeRest(text);
    if (!mayBeRest) return isRouteWord(words[0]) && areRouteWords(words) ? ' ' : undefined;
    const begins =
      beginsLikeRoute(words) && routeIn(words.slice(0, headLength(words))) !== undefined;
    if (begins && isWellFormed(last.text)) return undefined;
    const glues = this.widths.mayBeMidWord && !/^\s|^[A-Z]/.test(text) ? [' ', ''] : [' '];
    // The rest may be wrapped in its turn, and so end within a word.
    const rests =
      text.length < NARROWEST ? [words] : [words, words.slice(0, -1), words.slice(0, -2)];
    for (const rest of rests) {
      const glue = glues.find((each) => isWellFormed(last.text + each + rest.join(' ')));
      if (glue !== undefined) return glue;
    }
    return undefined;
  }

  private routeOf({ text, number }: ContextLine, table: string): Route | undefined {
    const { file, command = '', problems } = this.start;
    const printed = routeIn(routeWords(text));
    if (!printed) {
      problems.add(number, unreadLine('a route', text));
      this.lacksLines = true;
      return undefined;
    }
    const isIpv6 = /^ip .*-6\b/.test(command) || (IPV6_SIGN.test(text) && !/ inet6 /.test(text));
    const everything = isIpv6 ? '::/0' : '0.0.0.0/0';
    return {
      ...printed,
      destination: printed.destination === 'default' ? everything : printed.destination,
      table: tableName(printed.table ?? table),
      location: { file, line: number },
    };
  }
}

function anonymize(list: RouteList, masks: Masks): RouteList {
  const routes = list.routes.map((route) => ({
    ...route,
    destination: masks.prefix(route.destination),
    table: maskTable(route.table, masks),
    hops: route.hops.map((hop) => ({
      ...hop,
      interface: hop.interface && masks.name('interface', hop.interface),
      gateway: hop.gateway && masks.address(hop.gateway),
    })),
    preferredSource: route.preferredSource && masks.address(route.preferredSource),
    location: maskLocation(route.location, masks),
  }));
  return { ...list, routes };
}

export const routes: ContextKind<RouteList> = {
  title: 'routes',
  recognize(text, { command = '' }) {
    if (!ROUTE_START.test(text)) return false;
    const words = routeWords(text);
    if (!beginsLikeRoute(words)) return false;
    // A multipath route has its hops on the lines below.
    if (words.length === 1) return text === 'default';
    // A line may have been wrapped between a key and its value.
    const isRoute =
      routeIn(words) ?? (routeIn(words.slice(0, -1)) ?? routeIn(words.slice(0, -2)))?.hops.length;
    return Boolean(isRoute) || ROUTE_COMMAND.test(command);
  },
  read: (start) => new RouteReader(start),
  anonymize,
};
