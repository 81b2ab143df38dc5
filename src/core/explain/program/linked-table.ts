import { oncePer, remembered } from '../../base/lists';
import type { Location } from '../../base/problem';
import type {
  Chain,
  Element,
  Field,
  NamedSet,
  Rule,
  RuleTable,
  SetSource,
  Step,
} from '../../context/rules/model';
import type { Known } from '../facts/blank';
import { unknownFor } from '../facts/unknowns';
import type { Unknown } from '../rule-check';
import { ValueSet } from './value-set';

/** Consecutive rules that each need another value of one field, as in kube-proxy's KUBE-SERVICES. */
export interface Run {
  field: Field;
  /** The rules that need each value, in order. */
  positions: Map<Known, number[]>;
  /** The position after its last rule. */
  end: number;
}

export interface LinkedChain {
  id: number;
  name: string;
  table: LinkedTable;
  /** Only those that do more than count or log. */
  rules: Rule[];
  /** By position. */
  runs: (Run | undefined)[];
}

const RUN_FIELDS: Field[] = ['destination', 'destinationPort', 'source', 'sourcePort'];
const SHORTEST_RUN = 8;

const TESTS: ReadonlySet<Step['kind']> = new Set(['match', 'unknown-match', 'chance', 'draw']);
const hasEffect = ({ steps }: Rule): boolean => steps.some(({ kind }) => !TESTS.has(kind));

/** Nodes with the same rules share their elements, and so these too. */
const valueSetOf = oncePer((elements: Element[]) => new ValueSet(elements));

/** A table whose chains and sets are made ready when a packet first reaches them. */
export class LinkedTable {
  readonly chains: ReadonlyMap<string, Chain>;
  private readonly named: ReadonlyMap<string, NamedSet>;
  private readonly linked = new Map<string, LinkedChain>();
  private readonly sets = new Map<string, ValueSet | Unknown>();

  constructor(readonly source: RuleTable) {
    this.chains = new Map(source.chains.map((chain) => [chain.name, chain]));
    this.named = new Map(source.sets.map((set) => [set.name, set]));
  }

  chain(name: string): LinkedChain | undefined {
    const known = this.linked.get(name);
    const source = this.chains.get(name);
    if (known || !source) return known;
    const rules = source.rules.filter(hasEffect);
    const chain = { id: this.linked.size, name, table: this, rules, runs: this.runsIn(rules) };
    this.linked.set(name, chain);
    return chain;
  }

  set(source: SetSource): ValueSet | Unknown {
    if (typeof source !== 'string') return valueSetOf(source);
    return remembered(this.sets, source, () => this.namedSet(source));
  }

  /** What is listed of a set that changes by itself, or whose listing was cut. */
  listedPart(source: SetSource): { set: ValueSet; isCut: boolean } | undefined {
    const named = typeof source === 'string' ? this.named.get(source) : undefined;
    const isCut = named?.opaque?.reason === 'cut-ipset';
    const isTelling = isCut || named?.opaque?.reason === 'dynamic-set';
    return isTelling ? { set: valueSetOf(named.elements), isCut } : undefined;
  }

  locationOf(line: number): Location {
    return { file: this.source.file, line };
  }

  private namedSet(name: string): ValueSet | Unknown {
    const set = this.named.get(name);
    if (!set) return unknownFor({ reason: 'unlisted-set', name });
    return set.opaque ? unknownFor(set.opaque) : new ValueSet(set.elements);
  }

  private runsIn(rules: readonly Rule[]): (Run | undefined)[] {
    const runs: (Run | undefined)[] = [];
    while (runs.length + SHORTEST_RUN <= rules.length) {
      const start = runs.length;
      const candidates = RUN_FIELDS.map((field) => this.runFrom(rules, start, field));
      const best = candidates.reduce((a, b) => (b.positions.size > a.positions.size ? b : a));
      const isWorthIt = best.positions.size >= SHORTEST_RUN;
      const end = isWorthIt ? best.end : Math.max(start + 1, ...candidates.map((run) => run.end));
      while (runs.length < end) runs.push(isWorthIt ? best : undefined);
    }
    return runs;
  }

  private runFrom(rules: readonly Rule[], start: number, field: Field): Run {
    const positions = new Map<Known, number[]>();
    let end = start;
    for (; end < rules.length; end++) {
      const value = this.valueNeededBy(rules[end], field);
      if (value === undefined) break;
      const others = positions.get(value);
      if (others) others.push(end);
      else positions.set(value, [end]);
    }
    return { field, positions, end };
  }

  /** The one value without which the rule does nothing. */
  private valueNeededBy({ steps }: Rule, field: Field): Known | undefined {
    for (const step of steps) {
      if (!TESTS.has(step.kind)) break;
      if (step.kind !== 'match' || step.negated || step.keys.length > 1 || step.keys[0] !== field)
        continue;
      const set = this.set(step.set);
      if (set instanceof ValueSet) return set.onlyValue;
    }
    return undefined;
  }
}
