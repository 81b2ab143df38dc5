import type { ContextLine, SectionReader } from '../../kind';
import type { Family } from '../../network/prefix';
import { baseName } from '../../text/lines';
import { hookOf, isTableName } from '../iptables/table-builder';
import type { Chain, Expression, NamedSet, RuleListing, RuleTable, Step } from '../model';
import { ELLIPSIS, type ListingNotes } from '../reading';
import { rejoined, SHORTEST_WRAPPED } from '../wrapped';
import { chainBlock, helperBlock, isLineOfBlock, SetBlock, type Block, type Lines } from './blocks';
import { isCompatRule } from './compat';

const TABLE = /^table (?:(ip|ip6|inet|arp|bridge|netdev) )?(\S+) \{(?: #.*)?$/;
const BLOCK =
  /^(chain|set|map|flowtable|counter|quota|limit|secmark|synproxy|ct \w+) (\S+) \{(?: #.*)?$/;
const MANAGED_WARNING = /^# Warning: table \S+ \S+ is managed by iptables-nft/;
const TABLE_PROPERTY = /^(?:flags|comment) /;
const HANDLE = / # handle \d+$/;
const ANONYMOUS_CHAIN = /(?:^| )(?:jump|goto) \{$/;
const STRINGS = /"[^"]*"/g;

/** The family `arp` sees no packet of a connection. */
const FAMILIES: Record<string, Family[] | undefined> = {
  ip: [4],
  ip6: [6],
  inet: [4, 6],
  bridge: [4, 6],
  netdev: [4, 6],
};

export const familiesOf = (family = 'ip'): Family[] => FAMILIES[family] ?? [];
export const layerOf = (family?: string): RuleTable['layer'] =>
  family === 'bridge' || family === 'netdev' ? family : undefined;

export function startsNft(text: string): boolean {
  return TABLE.test(text) || MANAGED_WARNING.test(text) || BLOCK.exec(text)?.[1] === 'chain';
}

const TAB_WIDTH = 8;
const widthOf = (text: string): number =>
  text.length + (TAB_WIDTH - 1) * (text.lastIndexOf('\t') + 1);

function bracesOpenedBy(text: string): number {
  if (!/[{}]/.test(text)) return 0;
  const bare = text.replace(STRINGS, '');
  return bare.split('{').length - bare.split('}').length;
}

const readsStatus = (key: Expression): boolean =>
  typeof key === 'object' ? readsStatus(key.left) : key === 'status';

/** nft prints iptables' `! --ctstate ESTABLISHED,DNAT` as `ct status dnat`, which is not the same. */
function distrustStatus({ name, chains }: RuleTable): void {
  if (!isTableName(name) || !chains.some((chain) => hookOf(chain.name))) return;
  const checked = (step: Step): Step =>
    step.kind === 'match' && step.keys.some(readsStatus)
      ? { kind: 'unknown-match', opaque: { reason: 'compat' } }
      : step;
  for (const rule of chains.flatMap(({ rules }) => rules)) rule.steps = rule.steps.map(checked);
}

const IGNORED: Block = { take: () => undefined };

/** Reads `nft list ruleset`, and the listing of a table or a chain. */
export class NftReader implements SectionReader<RuleListing> {
  private readonly tables: RuleTable[] = [];
  private table?: RuleTable;
  /** The listing began inside the table, so its closing brace may never come. */
  private headless = false;
  private block?: Block;
  /** The chains around an anonymous one. */
  private outerBlocks: Block[] = [];
  private pending: Lines = { texts: [], numbers: [] };
  /** The latest line, if it is wide enough to go on in the next. */
  private wide?: { fragments: string[]; number: number };
  private openBraces = 0;
  private blockIndentation = '';
  private lastLine = 0;
  /** Of the open table's helper objects. */
  private readonly helperTypes = new Map<string, string>();

  constructor(private readonly notes: ListingNotes) {}

  take(line: ContextLine): boolean {
    const { text, number } = line;
    if (this.wide && this.isRest(text)) {
      this.wide.fragments.push(text);
      this.lastLine = number;
      return true;
    }
    this.takeWide();
    const isIndented = /^\s/.test(text);
    if (!this.table || !isIndented || widthOf(text) < SHORTEST_WRAPPED) return this.takeWhole(line);
    this.wide = { fragments: [text], number };
    return true;
  }

  /** nft indents every line of a table, so one that is not indented is the rest of a wrapped line. */
  private isRest(text: string): boolean {
    const [first] = this.wide?.fragments ?? [''];
    const indentation = this.blockIndentation || first.slice(0, first.search(/\S/));
    if (text === '' || text.startsWith(indentation)) return false;
    if (text === '}')
      return this.openBraces + bracesOpenedBy(this.wide?.fragments.join('') ?? '') > 0;
    return !TABLE.test(text) && !BLOCK.test(text) && !ELLIPSIS.test(text);
  }

  private takeWide(): void {
    if (!this.wide) return;
    const { fragments, number } = this.wide;
    this.wide = undefined;
    const text = rejoined(fragments, (whole) => {
      const bare = whole.trim().replace(HANDLE, '');
      return BLOCK.test(bare) || isLineOfBlock(bare);
    });
    if (!this.takeWhole({ text, number })) this.lose(number);
  }

  private takeWhole({ text: indented, number }: ContextLine): boolean {
    const text = indented.trimStart().replace(HANDLE, '');
    if (text === '' || MANAGED_WARNING.test(text)) return true;

    const table = TABLE.exec(text);
    const block = BLOCK.exec(text);
    if (this.openBraces === 0) this.endStatement();
    if (block) this.blockIndentation = indented.slice(0, indented.search(/\S/));
    if (table) this.openTable(table[1], table[2]);
    else if (block) this.openBlock(block[1], block[2].replaceAll('"', ''));
    else if (!this.table) return false;
    else if (ELLIPSIS.test(text)) this.lose(number);
    else if (this.block) this.takeInBlock(text, number);
    else if (text === '}') this.closeTable();
    else if (!TABLE_PROPERTY.test(text) && !text.startsWith('#')) return false;
    else if (/^flags .*dormant/.test(text)) this.table.families = [];
    this.lastLine = Math.max(this.lastLine, number);
    return true;
  }

  finish(): RuleListing | undefined {
    this.takeWide();
    this.endTable();
    if (this.tables.length === 0) return undefined;
    const { command, file, filtered } = this.notes;
    const isOfOneChain = /\blist (?:chain|set|map)s?\b/.test(command);
    // `nft -t` leaves the elements of sets out.
    const isTerse = / (?:-[a-z]*t[a-z]*|--terse) /.test(command);
    for (const table of this.tables) {
      table.partial ||= filtered || isOfOneChain;
      distrustStatus(table);
      if (isTerse)
        for (const set of table.sets) set.opaque = { reason: 'unlisted-set', name: set.name };
    }
    const everyTable =
      !/\blist (?!ruleset\s*(?:$|[|>2]))/.test(command) &&
      !this.tables.some(({ partial }) => partial);
    const isRuleset = (command || baseName(file)).includes('ruleset');
    const tables = this.tables.filter(({ families }) => families.length > 0);
    return { tables, everyTable, mayBePicked: this.tables.length === 1 && !isRuleset };
  }

  private openTable(family: string | undefined, name: string): RuleTable {
    this.endTable();
    const { file } = this.notes;
    this.table = {
      file,
      name,
      families: familiesOf(family),
      layer: layerOf(family),
      form: 'nft',
      backend: 'nf_tables',
      partial: false,
      chains: [],
      sets: [],
    };
    this.headless = false;
    this.tables.push(this.table);
    return this.table;
  }

  private openBlock(kind: string, name: string): void {
    if (this.block) this.lose(this.lastLine);
    const table = this.table ?? this.openHeadlessTable();
    this.startStatement();
    this.outerBlocks = [];
    this.block = IGNORED;
    if (table.families.length === 0) return;
    if (kind === 'chain') {
      const chain: Chain = { name, rules: [] };
      table.chains.push(chain);
      this.block = chainBlock(chain, table, this.notes);
    } else if (kind === 'set' || kind === 'map') {
      const set: NamedSet = { name, elements: [] };
      table.sets.push(set);
      this.block = new SetBlock(set, this.notes);
    } else if (kind === 'ct helper') {
      this.block = helperBlock(name, this.helperTypes);
    }
  }

  private openHeadlessTable(): RuleTable {
    const table = this.openTable('inet', '');
    table.partial = true;
    this.headless = true;
    return table;
  }

  private takeInBlock(text: string, number: number): void {
    if (this.openBraces === 0 && text === '}') {
      this.block = this.outerBlocks.pop();
      return;
    }
    if (text.startsWith('#') && !isCompatRule(text)) return;
    if (this.openBraces === 0 && ANONYMOUS_CHAIN.test(text))
      return this.openAnonymousChain(text, number);
    this.pending.texts.push(text);
    this.pending.numbers.push(number);
    this.openBraces = Math.max(0, this.openBraces + bracesOpenedBy(text));
  }

  /** `tcp dport 53 jump {`, with the chain's rules below it. */
  private openAnonymousChain(text: string, line: number): void {
    const { table, block = IGNORED } = this;
    const chain: Chain = { name: `__chain${line}`, rules: [] };
    this.pending.texts.push(text.replace(/\{$/, chain.name));
    this.pending.numbers.push(line);
    this.endStatement();
    this.outerBlocks.push(block);
    if (!table || block === IGNORED) return;
    table.chains.push(chain);
    this.block = chainBlock(chain, table, this.notes);
  }

  private endStatement(): void {
    if (this.pending.texts.length > 0) this.block?.take(this.pending);
    this.startStatement();
  }

  private startStatement(): void {
    this.pending = { texts: [], numbers: [] };
    this.openBraces = 0;
  }

  private lose(line: number): void {
    if (!this.table || this.table.partial) return;
    this.table.partial = true;
    if (!this.notes.filtered) this.notes.cutShort(line);
  }

  private endTable(): void {
    if (this.openBraces === 0) this.endStatement();
    if (!this.headless) this.lose(this.lastLine);
    this.closeTable();
  }

  private closeTable(): void {
    const typed = (step: Step): Step =>
      step.kind === 'helper'
        ? { ...step, name: step.name && this.helperTypes.get(step.name) }
        : step;
    for (const rule of this.table?.chains.flatMap(({ rules }) => rules) ?? [])
      if (rule.steps.some(({ kind }) => kind === 'helper')) rule.steps = rule.steps.map(typed);
    this.helperTypes.clear();
    this.table = undefined;
    this.block = undefined;
  }
}
