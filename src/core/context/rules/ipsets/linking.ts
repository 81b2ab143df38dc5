// Turns each `-m set` whose ipset is listed into a match on a set of its own table.
import type { Family } from '../../network/prefix';
import type { Dimension, Expression, Ipset, IpsetList, NamedSet, RuleTable, Step } from '../model';
import { ALL_BITS, masked, matchOf } from '../values';

function keysFor(dimension: Dimension, side: 'src' | 'dst', { markMask }: Ipset): Expression[] {
  const port = side === 'src' ? 'sourcePort' : 'destinationPort';
  switch (dimension) {
    case 'address':
      return [side === 'src' ? 'source' : 'destination'];
    case 'port':
      return ['protocol', port];
    case 'interface':
      return [side === 'src' ? 'inInterface' : 'outInterface'];
    case 'mark':
      return [masked('mark', markMask ?? ALL_BITS)];
  }
}

export const cutShort = (set: Ipset): Ipset => ({
  ...set,
  opaque: set.opaque ?? { reason: 'cut-ipset', name: set.name },
});

class Linker {
  private readonly byName: Map<string, Ipset>;
  private readonly joined = new Map<string, Ipset | undefined>();

  /** `changed` names the ipsets that rules add to or delete from. */
  constructor(
    ipsets: readonly Ipset[],
    private readonly changed: ReadonlySet<string>,
  ) {
    this.byName = new Map(ipsets.map((set) => [set.name, set]));
  }

  link(table: RuleTable): RuleTable {
    const used = new Map<string, NamedSet>();
    const linked = (step: Step): Step => {
      if (step.kind !== 'unknown-match' || step.asks?.of !== 'ipset') return step;
      const set = this.find(step.opaque.name ?? '', table.families[0]);
      if (!set) return step;
      const { sides, negated } = step.asks;
      // The kernel finds nothing in a set that has more dimensions than the rule gives.
      if (sides.length < set.dimensions.length) return matchOf('protocol', [], negated);
      used.set(set.name, set);
      const keys = set.dimensions.flatMap((dimension, at) => keysFor(dimension, sides[at], set));
      return { kind: 'match', keys, set: set.name, negated };
    };
    const chains = table.chains.map((chain) => ({
      ...chain,
      rules: chain.rules.map((rule) =>
        rule.steps.some(({ kind }) => kind === 'unknown-match')
          ? { ...rule, steps: rule.steps.map(linked) }
          : rule,
      ),
    }));
    return { ...table, chains, sets: [...table.sets, ...used.values()] };
  }

  private find(name: string, family: Family): Ipset | undefined {
    const key = `${family} ${name}`;
    if (this.joined.has(key)) return this.joined.get(key);
    const listed = this.byName.get(name);
    const set = listed?.members ? this.join(listed, listed.members, family) : listed;
    const changes = [name, ...(listed?.members ?? [])].some((each) => this.changed.has(each));
    const isFixed = !changes || set?.opaque?.reason === 'ipset';
    const opaque = isFixed ? set?.opaque : { reason: 'dynamic-set' as const, name };
    // A set of a type that is not evaluated has no dimensions.
    this.joined.set(key, set && set.dimensions.length > 0 ? { ...set, opaque } : undefined);
    return this.joined.get(key);
  }

  /** A `list:set` is evaluated if its members are all of one shape and have no exceptions. */
  private join(list: Ipset, names: readonly string[], family: Family): Ipset | undefined {
    const members = names.flatMap((name) => this.byName.get(name) ?? []);
    if (members.length < names.length) return undefined;
    const own = members.filter(
      (set) => set.family === family || !set.dimensions.includes('address'),
    );
    const { dimensions = ['address' as const], markMask } = own.at(0) ?? {};
    const elements = own.flatMap((set) => set.elements);
    const isAlike = own.every(
      (set) => set.dimensions.join() === dimensions.join() && set.markMask === markMask,
    );
    if (!isAlike || elements.some(({ isException }) => isException)) return undefined;
    const doubts = [list, ...own].flatMap((set) => set.opaque ?? []);
    const opaque = doubts.find(({ reason }) => reason !== 'cut-ipset') ?? doubts.at(0);
    return { ...list, dimensions, markMask, elements, opaque };
  }
}

/** The ipsets that rules ask for, and those that they change. */
function setsNamedIn(tables: readonly RuleTable[]): { asked: Set<string>; changed: Set<string> } {
  const asked = new Set<string>();
  const changed = new Set<string>();
  for (const { rules } of tables.flatMap(({ chains }) => chains)) {
    for (const step of rules.flatMap(({ steps }) => steps)) {
      if (step.kind === 'change-set') changed.add(step.name);
      if (step.kind === 'unknown-match' && step.asks?.of === 'ipset')
        asked.add(step.opaque.name ?? '');
    }
  }
  return { asked, changed };
}

/**
 * `ipset save` has no last line. But the kernel keeps every set that a rule or another set names,
 * so a listing that lacks one was cut, and perhaps within its last set.
 */
function setsOf(lists: readonly IpsetList[], asked: ReadonlySet<string>): Ipset[] {
  const listed = lists.flatMap(({ sets }) => sets);
  const names = new Set(listed.map(({ name }) => name));
  const named = [...asked, ...listed.flatMap(({ members = [] }) => members)];
  if (named.every((name) => names.has(name))) return listed;
  return lists.flatMap(({ sets, isOfOneSet }) =>
    sets.map((set) => (set.isUncounted && !isOfOneSet ? cutShort(set) : set)),
  );
}

export function withIpsets(
  tables: readonly RuleTable[],
  lists: readonly IpsetList[],
): readonly RuleTable[] {
  if (lists.length === 0) return tables;
  const { asked, changed } = setsNamedIn(tables);
  const linker = new Linker(setsOf(lists, asked), changed);
  return tables.map((table) => linker.link(table));
}
