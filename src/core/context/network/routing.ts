import { addTo, remembered } from '../../base/lists';
import type {
  NetworkNeed,
  NextHop,
  PortRange,
  Route,
  RouteList,
  RouteLookup,
  RouteQuery,
  RouteRule,
  RouteRuleList,
  Way,
} from './model';
import { REFUSING_TYPES } from './model';
import { familyOf, PrefixMap, prefixTest, type Family } from './prefix';
import { BUILT_IN_TABLES } from './tables';

/** Undefined is "unknown". */
type Truth = boolean | undefined;
type Selector = (query: RouteQuery) => Truth;

interface Policy {
  rule: Omit<RouteRule, 'location'> & Partial<Pick<RouteRule, 'location'>>;
  matches: Selector;
}

const DEFAULT_POLICIES: Policy[] = BUILT_IN_TABLES.map((target, priority) => ({
  rule: { priority, action: 'lookup', target },
  matches: () => true,
}));

function asking<Key extends keyof RouteQuery>(
  key: Key,
  test: (value: NonNullable<RouteQuery[Key]>) => boolean,
): Selector {
  return (query) => {
    const value = query[key];
    return value === undefined ? undefined : test(value);
  };
}

const within = (range: PortRange) => (port: number) => port >= range[0] && port <= range[1];

function selectorsOf(rule: RouteRule): Selector[] {
  const { from, to, mark, inInterface, protocol, sourcePorts, destinationPorts } = rule;
  const selectors: Selector[] = [];
  if (from) selectors.push(asking('source', prefixTest(from)));
  if (to) selectors.push(asking('destination', prefixTest(to)));
  if (mark) selectors.push(asking('mark', (value) => ((value ^ mark.value) & mark.mask) === 0));
  if (inInterface) selectors.push(asking('inInterface', (name) => name === inInterface));
  if (protocol) selectors.push(asking('protocol', (number) => number === protocol));
  if (sourcePorts) selectors.push(asking('sourcePort', within(sourcePorts)));
  if (destinationPorts) selectors.push(asking('destinationPort', within(destinationPorts)));
  // `oif` matches a local socket that is bound to that interface, and never a forwarded packet.
  if (rule.outInterface)
    selectors.push((query) =>
      query.inInterface && query.inInterface !== 'lo' ? false : undefined,
    );
  if (rule.opaque) selectors.push(() => undefined);
  return selectors;
}

function policyOf(rule: RouteRule): Policy {
  const selectors = selectorsOf(rule);
  const matches: Selector = (query) => {
    const answers = selectors.map((selector) => selector(query));
    if (answers.includes(false)) return rule.negated === true;
    return answers.includes(undefined) ? undefined : !rule.negated;
  };
  return { rule, matches };
}

/** Finds the few `ip rule`s that can match a packet, among thousands that each select something else. */
class PolicyIndex {
  private readonly bySource = new PrefixMap<number>();
  private readonly byDestination = new PrefixMap<number>();
  private readonly byInterface = new Map<string, number[]>();
  private readonly byMark = new Map<number, number[]>();
  /** By what they are indexed on, for a query that does not know it. */
  private readonly asking: Record<'source' | 'inInterface' | 'mark', number[]> = {
    source: [],
    inInterface: [],
    mark: [],
  };
  private readonly others: number[] = [];

  constructor(private readonly policies: readonly Policy[]) {
    policies.forEach(({ rule }, at) => this.add(rule, at));
  }

  /** In their order. */
  candidates({ source, destination, inInterface, mark }: RouteQuery): Policy[] {
    const { asking } = this;
    const positions = this.others.concat(
      this.byDestination.all(destination),
      source === undefined ? asking.source : this.bySource.all(source),
      inInterface === undefined ? asking.inInterface : (this.byInterface.get(inInterface) ?? []),
      mark === undefined ? asking.mark : (this.byMark.get(mark) ?? []),
    );
    return positions.sort((a, b) => a - b).map((at) => this.policies[at]);
  }

  private add({ negated, from, to, inInterface, mark }: Policy['rule'], at: number): void {
    if (negated) this.others.push(at);
    else if (to) this.byDestination.add(to, at);
    else if (from) {
      this.bySource.add(from, at);
      this.asking.source.push(at);
    } else if (inInterface) {
      addTo(this.byInterface, inInterface, at);
      this.asking.inInterface.push(at);
    } else if (mark?.mask === ALL_BITS) {
      addTo(this.byMark, mark.value, at);
      this.asking.mark.push(at);
    } else this.others.push(at);
  }
}

const ALL_BITS = 0xffffffff;
const DEFAULT_INDEX = new PolicyIndex(DEFAULT_POLICIES);

type HopTest = (hop: NextHop) => boolean;

/** The longest prefix that has a route with a usable hop, and of its routes the one of least metric. */
function bestIn(
  table: PrefixMap<Route>,
  destination: string,
  isUsable: HopTest,
): { length: number; route: Route; isOpaque: boolean } | undefined {
  for (
    let match = table.longest(destination);
    match;
    match = table.longest(destination, match.length)
  ) {
    const usable = match.values.filter(({ hops }) => hops.length === 0 || hops.some(isUsable));
    if (usable.length === 0) continue;
    const route = usable.reduce((a, b) => (b.metric < a.metric ? b : a));
    return { length: match.length, route, isOpaque: usable.some(({ opaque }) => opaque) };
  }
  return undefined;
}

const isAlive: HopTest = ({ isDead }) => !isDead;

function waysOf({ type, hops, preferredSource, mtu, location }: Route): Way[] {
  const alternatives = hops.length > 0 ? hops.filter(isAlive) : [{}];
  return alternatives.map((hop) => ({ type, ...hop, preferredSource, mtu, location }));
}

/** The routes and `ip rule`s of one address family, looked up as the kernel does. */
export class Routing {
  private readonly tables = new Map<string, PrefixMap<Route>>();
  private readonly policies?: PolicyIndex;
  private readonly hasOwnTables: boolean;
  private readonly allTables: boolean;
  private readonly partial: boolean;

  constructor(
    family: Family,
    lists: readonly RouteList[],
    ruleLists: readonly RouteRuleList[],
    private readonly hasFailed: HopTest,
  ) {
    const isOwn = (route: Route): boolean => familyOf(route.destination) === family;
    const own = lists.filter(({ routes }) => routes.some(isOwn));
    for (const route of own.flatMap(({ routes }) => routes.filter(isOwn))) {
      remembered(this.tables, route.table, () => new PrefixMap()).add(route.destination, route);
    }
    this.allTables = own.some((list) => list.allTables && !list.partial);
    this.partial = own.every((list) => list.partial);
    this.hasOwnTables = [...this.tables.keys()].some((name) => !BUILT_IN_TABLES.includes(name));
    const rules = ruleLists.findLast((list) => list.family === family)?.rules;
    this.policies = rules && new PolicyIndex(rules.map(policyOf));
  }

  get knowsEveryLocalAddress(): boolean {
    return this.tables.has('local') && !this.partial;
  }

  /** The route of the `local` table, which holds the node's own and its broadcast addresses. */
  localRoute(address: string): Route | undefined {
    return this.tables.get('local')?.longest(address)?.values[0];
  }

  lookUp(query: RouteQuery): RouteLookup {
    if (this.tables.size === 0) return { ways: [], needs: 'ip route' };
    const found = this.follow((this.policies ?? DEFAULT_INDEX).candidates(query), query);
    if (found.ways.length === 0 && !found.needs) {
      const isWhole =
        !this.partial &&
        this.tables.has('main') &&
        (this.policies !== undefined || !this.hasOwnTables);
      // A tracked packet did find a route, so for one of those the list is more likely short.
      return {
        ways: [],
        needs: 'ip route',
        hasNoRoute: isWhole || (this.allTables && !this.hasOwnTables),
      };
    }
    if (found.needs) return found;
    if (this.partial) return { ...found, needs: 'ip route' };
    if (this.policies) return found;
    if (this.hasOwnTables) return { ...found, needs: 'ip rule' };
    return this.allTables ? found : { ...found, assumesNoPolicy: true };
  }

  /** A rule that may or may not match adds its ways, and the search goes on past it. */
  private follow(policies: readonly Policy[], query: RouteQuery): RouteLookup {
    const ways: Way[] = [];
    let needs: NetworkNeed | undefined;
    let resumeAt = 0;
    for (const { rule, matches } of policies) {
      const match = rule.priority >= resumeAt && matches(query);
      if (match === false || rule.action === 'nop') continue;
      if (rule.action === 'goto') {
        if (match) resumeAt = Number(rule.target);
        else needs ??= 'packet';
        continue;
      }
      const step = this.apply(rule, query);
      ways.push(...step.ways);
      needs ??= step.needs;
      if (step.ways.length === 0) continue;
      if (match) return needs ? { ways, needs } : { ways };
      needs ??= 'packet';
    }
    return { ways, needs };
  }

  private apply(
    rule: Policy['rule'],
    { destination, avoidsFailedGateways }: RouteQuery,
  ): RouteLookup {
    const { action, target = '', location } = rule;
    if (action === 'blackhole' || action === 'unreachable' || action === 'prohibit')
      return { ways: location ? [{ type: action, location, rule: location }] : [] };
    const table = this.tables.get(target);
    if (!table) {
      const isEmpty = this.allTables || target === 'local' || target === 'default';
      return isEmpty ? { ways: [] } : { ways: [], needs: 'ip route show table all' };
    }
    const answers: HopTest = (hop) => isAlive(hop) && !this.hasFailed(hop);
    const best =
      (avoidsFailedGateways ? bestIn(table, destination, answers) : undefined) ??
      bestIn(table, destination, isAlive);
    if (!best || best.route.type === 'throw') return { ways: [] };
    // A route that refuses is an error to the kernel, and no result that could be suppressed.
    const isSuppressed =
      best.length <= (rule.suppressLength ?? -1) && !REFUSING_TYPES.includes(best.route.type);
    if (isSuppressed) return { ways: [] };
    const ways = waysOf(best.route).map((way) => (location ? { ...way, rule: location } : way));
    return best.isOpaque ? { ways, needs: 'packet' } : { ways };
  }
}
