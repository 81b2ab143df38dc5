import type { IOrAlt } from 'chevrotain';
import type { Comparand, ValueSource, Statement, Term, WrittenElement } from './syntax';
import { ValueParser } from './value-grammar';
import * as T from './tokens';

interface ParsedRule {
  statements: Statement[];
  /** The text from where it stopped making sense. */
  rest?: string;
}

const NAT_FLAGS = ['random', 'fully-random', 'persistent', 'netmap'];
const NAT_QUALIFIERS = ['ip', 'ip6', 'prefix', 'interval', 'addr', '.', 'port'];

/** The words that go on a simple statement. Numbers and strings always do. */
const ARGUMENTS: Record<string, RegExp | undefined> = {
  log: /^(?:prefix|level|group|snaplen|queue-threshold|flags|all|options|sequence|emerg|alert|crit|err|warn|notice|info|debug|audit|ip|tcp|skuid|ether|,)$/,
  limit: /^(?:rate|over|burst|packets|[km]?bytes(?:\/\w+)?)$/,
  quota: /^(?:over|until|used|[km]?bytes)$/,
  reject:
    /^(?:with|icmp|icmpv6|icmpx|type|tcp|reset|no-route|\S+-(?:unreachable|prohibited|fail|route))$/,
  flow: /^(?:add|offload|@\S+)$/,
  queue: /^(?:num|flags|bypass|fanout|,)$/,
  tproxy: /^(?:ip|ip6|to|[:[]\S+)$/,
  last: /^(?:used|never)$/,
  synproxy: /^(?:mss|wscale|timestamp|sack-perm)$/,
  fwd: /^ip6?$/,
  reset: /^tcp option /,
};

/** The words after which a simple statement takes a value, which may come from a map. */
const SOURCE_WORDS: Record<string, string[] | undefined> = {
  limit: ['name'],
  quota: ['name'],
  synproxy: ['name'],
  queue: ['to'],
  dup: ['to', 'device'],
  fwd: ['to', 'device'],
};

/** A rule as `nft list` prints it. */
class RuleParser extends ValueParser {
  private statements: Statement[] = [];

  private readonly flags = this.RULE('flags', (): string[] => {
    const flags: string[] = [];
    this.MANY(() => {
      this.OR([{ ALT: () => this.CONSUME(T.Comma) }, { ALT: () => this.CONSUME(T.Pipe) }]);
      flags.push(this.CONSUME(T.Value).image);
    });
    return flags;
  });

  private readonly plainComparand = this.RULE('plainComparand', (): Comparand => {
    const values = this.SUBRULE(this.values);
    const more = this.SUBRULE(this.flags);
    const mask = this.OPTION(() => {
      this.CONSUME(T.Slash);
      const first = this.CONSUME(T.Value).image;
      const others = this.SUBRULE1(this.flags);
      return this.ACTION(() => [first, ...others]);
    });
    return this.ACTION(() =>
      more.length > 0 || mask
        ? { kind: 'flags', flags: [...values, ...more], mask }
        : { kind: 'values', values },
    );
  });

  private readonly comparison = this.RULE('comparison', (keys: Term[]): Statement => {
    const relation = this.OPTION(() => this.CONSUME(T.Relation).image);
    const comparand = this.OR<Comparand>([
      { ALT: () => ({ kind: 'set', set: this.SUBRULE(this.set) }) },
      { ALT: () => this.SUBRULE(this.plainComparand) },
    ]);
    return { kind: 'comparison', keys, relation, comparand };
  });

  private readonly onTerms = this.RULE('onTerms', (): Statement => {
    const keys = this.SUBRULE(this.terms);
    return this.OR<Statement>([
      {
        ALT: () => {
          this.CONSUME(T.Assign);
          const source = this.SUBRULE(this.source);
          // `ct event set new,destroy`
          this.SUBRULE(this.flags);
          return { kind: 'assignment', target: keys, source };
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.Vmap);
          return { kind: 'vmap', keys, map: this.SUBRULE(this.set) };
        },
      },
      { ALT: () => this.SUBRULE(this.comparison, { ARGS: [keys] }) },
    ]);
  });

  private readonly nat = this.RULE('nat', (): Statement => {
    const type = this.CONSUME(T.NatWord).image;
    const qualifiers: string[] = [];
    this.MANY({
      GATE: () => this.nextIs(...NAT_QUALIFIERS),
      DEF: () => qualifiers.push(this.SUBRULE(this.anyWord)),
    });
    let address: string | undefined;
    const to = this.OPTION(() => {
      this.CONSUME(T.To);
      address = this.OPTION3(() => this.CONSUME(T.BeforePorts).image.slice(0, -1));
      return this.OPTION1(() => this.SUBRULE(this.source));
    });
    const ports = this.OPTION2(() => this.CONSUME(T.Ports).image);
    this.MANY1({
      GATE: () => this.nextIs(',', ...NAT_FLAGS),
      DEF: () => qualifiers.push(this.SUBRULE1(this.anyWord)),
    });
    return { kind: 'nat', type, qualifiers, to, ports, address };
  });

  private readonly anyWord = this.RULE('anyWord', (): string =>
    this.OR([
      { ALT: () => this.CONSUME(T.Value).image },
      { ALT: () => this.CONSUME(T.Dot).image },
      { ALT: () => this.CONSUME(T.Comma).image },
      { ALT: () => this.CONSUME(T.Ports).image },
      { ALT: () => this.CONSUME(T.SetName).image },
      { ALT: () => this.CONSUME(T.LongSelector).image },
    ]),
  );

  /** `name "web"`, `to 3`, or the same from a map. */
  private readonly named = this.RULE('named', (): ValueSource => {
    this.CONSUME(T.Value);
    return this.SUBRULE(this.source);
  });

  private readonly counter = this.RULE('counter', (): Statement => {
    this.CONSUME(T.Counter);
    const packets = this.OPTION({
      GATE: () => this.nextIs('packets'),
      DEF: () => this.SUBRULE(this.argument),
    });
    this.OPTION1({ GATE: () => this.nextIs('bytes'), DEF: () => this.SUBRULE1(this.argument) });
    const source = this.OPTION2({
      GATE: () => this.nextIs('name'),
      DEF: () => this.SUBRULE(this.named),
    });
    return source
      ? { kind: 'keyword', word: 'counter', rest: [], source }
      : { kind: 'counter', packets };
  });

  private readonly compat = this.RULE('compat', (): Statement => {
    this.CONSUME(T.Compat);
    const role = this.CONSUME(T.Value).image;
    const name = this.CONSUME1(T.Value).image.replaceAll('"', '');
    // "XT target DNAT not found"
    this.OPTION({ GATE: () => this.nextIs('not'), DEF: () => this.SUBRULE(this.argument) });
    return { kind: 'compat', role, name };
  });

  private readonly inBraces = this.RULE('inBraces', (): string =>
    this.OR([
      { ALT: () => this.SUBRULE(this.anyWord) },
      { ALT: () => this.CONSUME(T.Colon).image },
      { ALT: () => this.CONSUME(T.Operator).image },
      { ALT: () => this.CONSUME(T.OpenBracket).image },
      { ALT: () => this.CONSUME(T.CloseBracket).image },
    ]),
  );

  /** `update @recent { ip saddr limit rate 3/second }` */
  private readonly update = this.RULE('update', (): Statement => {
    const rest: string[] = [];
    this.CONSUME(T.Update);
    this.MANY1(() => this.SUBRULE1(this.anyWord));
    this.CONSUME(T.Open);
    this.MANY(() => rest.push(this.SUBRULE(this.inBraces)));
    this.CONSUME(T.Close);
    return { kind: 'keyword', word: 'update', rest };
  });

  private readonly simple = this.RULE('simple', (): Statement => {
    const word = this.CONSUME(T.Simple).image;
    const rest: string[] = [];
    this.MANY({
      GATE: () => this.continues(word),
      DEF: () => rest.push(this.SUBRULE(this.anyWord)),
    });
    const sources: ValueSource[] = [];
    this.OPTION(() => {
      this.CONSUME(T.BeforePorts);
      sources.push(this.SUBRULE(this.source));
    });
    this.MANY1({
      GATE: () => this.nextIs(...(SOURCE_WORDS[word] ?? [])),
      DEF: () => {
        rest.push(this.ACTION(() => this.LA(1).image));
        sources.push(this.SUBRULE(this.named));
      },
    });
    return { kind: 'keyword', word, rest, source: sources.at(0) };
  });

  /** Built once, since the alternatives would else be made anew for each statement. */
  private readonly alternatives: IOrAlt<Statement>[] = [
    { ALT: () => ({ kind: 'verdict', verdict: this.SUBRULE(this.verdict) }) },
    { ALT: () => this.SUBRULE(this.nat) },
    { ALT: () => this.SUBRULE(this.counter) },
    { ALT: () => this.SUBRULE(this.compat) },
    { ALT: () => this.SUBRULE(this.update) },
    { ALT: () => this.SUBRULE(this.simple) },
    { GATE: () => this.LA(1).tokenType !== T.Word, ALT: () => this.SUBRULE(this.onTerms) },
  ];

  private readonly rule = this.RULE('rule', () => {
    this.MANY(() => {
      const statement = this.OR(this.alternatives);
      this.ACTION(() => this.statements.push(statement));
    });
  });

  constructor() {
    super(T.TOKENS);
    this.performSelfAnalysis();
  }

  parseRule(text: string): ParsedRule {
    this.statements = [];
    const failedAt = this.run(text, () => this.rule());
    return {
      statements: this.statements,
      rest: failedAt === undefined ? undefined : text.slice(failedAt),
    };
  }

  parseElements(text: string): { elements: WrittenElement[]; rest?: string } {
    let elements: WrittenElement[] = [];
    const failedAt = this.run(text, () => (elements = this.elements()));
    return failedAt === undefined ? { elements } : { elements: [], rest: text.slice(failedAt) };
  }

  private continues(statement: string): boolean {
    const { image, tokenType } = this.LA(1);
    if (tokenType === T.BeforePorts) return false;
    // `log ip saddr 10.0.0.1`: the log ends, though `log flags ip options` has the same word.
    if (statement === 'log' && tokenType === T.Header && image !== 'ether')
      return ['options', 'sequence'].includes(this.LA(2).image.split(',')[0]);
    return (
      tokenType === T.Quoted || /^\d/.test(image) || ARGUMENTS[statement]?.test(image) === true
    );
  }
}

/** Built on first use: most runs have no rules, and start-up time counts. */
let parser: RuleParser | undefined;

export function parseRule(text: string): ParsedRule {
  parser ??= new RuleParser();
  return parser.parseRule(text);
}

/** `{ 10.0.0.1 : accept, … }` */
export function parseElements(text: string): { elements: WrittenElement[]; rest?: string } {
  parser ??= new RuleParser();
  return parser.parseElements(text);
}
