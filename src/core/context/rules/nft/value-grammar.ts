import type { IOrAlt } from 'chevrotain';
import { LineParser } from '../line-parser';
import type { Verdict } from '../model';
import type { ValueSource, Term, WrittenElement, WrittenSet } from './syntax';
import * as T from './tokens';

const ELEMENT_PROPERTIES = [
  'timeout',
  'expires',
  'comment',
  'counter',
  'limit',
  'quota',
  'ct',
  'last',
];

/** The part of nft's grammar that gives values: selectors, operations, sets and maps. */
export abstract class ValueParser extends LineParser {
  protected readonly verdict = this.RULE('verdict', (): Verdict =>
    this.OR<Verdict>([
      { ALT: () => ({ kind: this.CONSUME(T.Final).image as 'accept' }) },
      {
        ALT: () => {
          const kind = this.CONSUME(T.Jump).image as 'jump';
          return { kind, chain: this.CONSUME(T.Value).image.replaceAll('"', '') };
        },
      },
    ]),
  );

  /** A range may have spaces: `8000 - 8999`. */
  private readonly value = this.RULE('value', (): string => {
    const { image } = this.CONSUME(T.Value);
    const most = this.OPTION({
      GATE: () => this.nextIs('-'),
      DEF: () => this.SUBRULE(this.argument),
    });
    return most === undefined ? image : `${image}-${most}`;
  });

  /** `10.0.0.1 . tcp . 80` */
  protected readonly values = this.RULE('values', (): string[] => {
    const values: string[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.Dot, DEF: () => values.push(this.SUBRULE(this.value)) });
    return values;
  });

  /** A value, or flags that are set together: `syn | ack`. */
  private readonly bits = this.RULE('bits', (): string => {
    const flags: string[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.Pipe, DEF: () => flags.push(this.SUBRULE(this.value)) });
    return flags.join('|');
  });

  private readonly element = this.RULE('element', (): WrittenElement => {
    const offset = this.ACTION(() => this.LA(1).startOffset);
    const key: string[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.Dot, DEF: () => key.push(this.SUBRULE(this.bits)) });
    // Its timeout, counter and comment.
    this.OPTION1({
      GATE: () => this.nextIs(...ELEMENT_PROPERTIES),
      DEF: () => this.AT_LEAST_ONE(() => this.CONSUME(T.Value)),
    });
    const value = this.OPTION(() => {
      this.CONSUME(T.Colon);
      return this.OR<Verdict | string[]>([
        { ALT: () => this.SUBRULE(this.verdict) },
        { ALT: () => this.SUBRULE1(this.values) },
      ]);
    });
    return { key, value, offset };
  });

  protected readonly elements = this.RULE('elements', (): WrittenElement[] => {
    const elements: WrittenElement[] = [];
    this.CONSUME(T.Open);
    this.MANY_SEP({ SEP: T.Comma, DEF: () => elements.push(this.SUBRULE(this.element)) });
    this.CONSUME(T.Close);
    return elements;
  });

  protected readonly set = this.RULE('set', (): WrittenSet =>
    this.OR<WrittenSet>([
      { ALT: () => this.SUBRULE(this.elements) },
      { ALT: () => this.CONSUME(T.SetName).image.slice(1) },
    ]),
  );

  private readonly header = this.RULE('header', (): string[] => {
    const words = [this.CONSUME(T.Header).image, this.CONSUME(T.Value).image];
    // `tcp option maxseg size`, `rt ip nexthop`
    this.OPTION({
      GATE: () => ['option', 'ip', 'ip6'].includes(words[1]),
      DEF: () => words.push(this.CONSUME1(T.Value).image),
    });
    this.OPTION1({
      GATE: () => words[1] === 'option' && this.nextIs('size'),
      DEF: () => this.CONSUME2(T.Value),
    });
    return words;
  });

  private readonly ct = this.RULE('ct', (): string[] => {
    const words = [this.CONSUME(T.Ct).image];
    this.OPTION(() => words.push(this.CONSUME(T.Direction).image));
    this.OPTION1(() => words.push(this.CONSUME(T.Header).image));
    words.push(this.CONSUME(T.Value).image);
    this.OPTION2({
      GATE: () => words[1] === 'count' && this.nextIs('over'),
      DEF: () => words.push(this.CONSUME1(T.Value).image),
    });
    return words;
  });

  private readonly fib = this.RULE('fib', (): string[] => {
    const fib = this.CONSUME(T.Fib).image;
    const keys = this.SUBRULE(this.values);
    const result = this.CONSUME(T.Value).image;
    return this.ACTION(() => [fib, ...keys, result]);
  });

  private readonly draw = this.RULE('draw', (): Term => {
    const hashed = this.OR([
      {
        ALT: () => {
          this.CONSUME(T.Numgen);
          this.CONSUME(T.Value);
          return false;
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.Hash);
          this.OPTION({ GATE: () => !this.nextIs('mod'), DEF: () => this.SUBRULE(this.terms) });
          return true;
        },
      },
    ]);
    this.CONSUME(T.Mod);
    const count = this.CONSUME1(T.Value).image;
    this.OPTION1({ GATE: () => this.nextIs('seed'), DEF: () => this.SUBRULE(this.argument) });
    const first = this.OPTION2({
      GATE: () => this.nextIs('offset'),
      DEF: () => this.SUBRULE1(this.argument),
    });
    return { kind: 'draw', hashed, count, first };
  });

  /** A name and its value: `offset 1`. */
  protected readonly argument = this.RULE('argument', (): string => {
    this.CONSUME(T.Value);
    return this.CONSUME1(T.Value).image;
  });

  /** Built once, since the alternatives would else be made anew for each operand. */
  private readonly operands: IOrAlt<Term>[] = [
    { ALT: () => ({ kind: 'selector', words: this.SUBRULE(this.header) }) },
    { ALT: () => ({ kind: 'selector', words: ['long', this.CONSUME(T.LongSelector).image] }) },
    { ALT: () => ({ kind: 'selector', words: ['meta', this.CONSUME(T.MetaKey).image] }) },
    { ALT: () => ({ kind: 'selector', words: this.SUBRULE(this.ct) }) },
    { ALT: () => ({ kind: 'selector', words: this.SUBRULE(this.fib) }) },
    { ALT: () => this.SUBRULE(this.draw) },
    {
      ALT: () => {
        this.CONSUME(T.OpenBracket);
        const inner = this.SUBRULE(this.term);
        this.CONSUME(T.CloseBracket);
        return inner;
      },
    },
    { ALT: () => ({ kind: 'literal', text: this.CONSUME(T.Value).image }) },
  ];

  private readonly operand = this.RULE('operand', (): Term => this.OR(this.operands));

  private readonly term: () => Term = this.RULE('term', (): Term => {
    const operands = [this.SUBRULE(this.operand)];
    const operators: string[] = [];
    this.MANY(() => {
      operators.push(this.CONSUME(T.Operator).image);
      operands.push(this.SUBRULE1(this.operand));
    });
    return operators.length === 0 ? operands[0] : { kind: 'operation', operands, operators };
  });

  /** `ip daddr . meta l4proto . th dport` */
  protected readonly terms: () => Term[] = this.RULE('terms', (): Term[] => {
    const terms: Term[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: T.Dot, DEF: () => terms.push(this.SUBRULE(this.term)) });
    return terms;
  });

  protected readonly source = this.RULE('source', (): ValueSource => {
    const terms = this.SUBRULE(this.terms);
    const map = this.OPTION(() => {
      this.CONSUME(T.MapWord);
      return this.SUBRULE(this.set);
    });
    return { terms, map };
  });

  protected nextIs(...words: string[]): boolean {
    return words.includes(this.LA(1).image);
  }
}
