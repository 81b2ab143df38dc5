import type { Family } from '../../context/network/prefix';
import type { RuleTable } from '../../context/rules/model';
import type { RuleSet } from '../../context/rules/rule-set';
import { LinkedTable } from './linked-table';
import { withLikelyEntrance } from './loose-rules';
import { effectsOf, markValuesIn, type Effects } from './marks';
import { entrancesOf, type BaseChain, type Entrances } from './stages';

/** Further out than any priority of the IP hooks. */
const OUTERMOST = 2 ** 32;

function deviceChainsOf(source: RuleTable): BaseChain[] {
  if (!source.chains.some(({ onDevices }) => onDevices)) return [];
  const table = new LinkedTable(source);
  return source.chains.flatMap(({ name, onDevices }): BaseChain[] => {
    if (!onDevices) return [];
    const isIngress = onDevices.hook === 'ingress';
    const priority = onDevices.priority + (isIngress ? -OUTERMOST : OUTERMOST);
    return [
      { ...onDevices, hook: isIngress ? 'prerouting' : 'postrouting', priority, table, name },
    ];
  });
}

/** The rules of one address family, ready to be walked. */
export class Program {
  /** Bits that some listed rule sets. */
  readonly writtenBits: number;
  /** A table that sets marks may be missing from the listing. */
  readonly mayLackMarks: boolean;
  /** Marks are set before routing, and not only for NAT's own use. */
  readonly marksBeforeRouting: boolean;
  private readonly markValues: readonly number[];
  private readonly effects = new Map<BaseChain, Effects>();
  private readonly onDevices: readonly BaseChain[];
  private readonly entrances = new Map<string, Entrances>();

  /** `routedBits` are those that `ip rule` asks for. */
  constructor(
    rules: RuleSet,
    family: Family,
    private readonly routedBits: number,
  ) {
    const tables = rules.tablesOf(family).map(withLikelyEntrance);
    for (const table of tables.map((source) => new LinkedTable(source))) {
      for (const chain of table.source.chains) {
        if (!chain.base) continue;
        this.effects.set(
          { ...chain.base, table, name: chain.name },
          effectsOf(chain, table.source, table.chains),
        );
      }
    }
    this.onDevices = [...rules.tablesOf(family), ...rules.linkTables].flatMap(deviceChainsOf);
    const marking = [...this.effects].filter(([, { writtenBits }]) => writtenBits !== 0);
    this.writtenBits = marking.reduce((bits, [, { writtenBits }]) => bits | writtenBits, 0);
    this.marksBeforeRouting = marking.some(
      ([{ type, hook }]) => type === 'route' || (type === 'filter' && hook === 'prerouting'),
    );
    const hasMangle = tables.some(({ name, partial }) => name === 'mangle' && !partial);
    this.mayLackMarks =
      (!hasMangle && !rules.listsEveryTable(family)) || rules.lacksLegacyTable(family, 'mangle');
    this.markValues = markValuesIn(tables);
  }

  /** Whether listed rules can put this value into these bits of a mark. */
  canMark(value: number, bits: number): boolean {
    const parts = this.markValues
      .map((each) => each & bits)
      .filter((each) => (each & ~value) === 0);
    return parts.reduce((all, each) => (all | each) >>> 0, 0) === value;
  }

  get hasNatChain(): boolean {
    return [...this.effects.keys()].some(({ type }) => type === 'nat');
  }

  /** `filters`: with the chains that can only drop a packet. */
  entrancesFor(later: boolean, filters: boolean): Entrances {
    const key = `${later} ${filters}`;
    const known = this.entrances.get(key);
    if (known) return known;
    const chains = filters ? [...this.effects.keys(), ...this.onDevices] : this.chainsThatSteer();
    const entrances = entrancesOf(chains, { later, everyOrder: !filters });
    this.entrances.set(key, entrances);
    return entrances;
  }

  /** The NAT chains, and those that set a mark on which NAT or routing depends. */
  private chainsThatSteer(): BaseChain[] {
    const steering = new Set<BaseChain>();
    let readBits = this.routedBits;
    let known: number;
    do {
      known = steering.size;
      for (const [chain, effects] of this.effects) {
        if (chain.type !== 'nat' && (effects.writtenBits & readBits) === 0) continue;
        steering.add(chain);
        readBits |= effects.readBits;
      }
    } while (steering.size > known);
    return [...steering].filter(({ table, name }) => table.chain(name)?.rules.length !== 0);
  }
}
