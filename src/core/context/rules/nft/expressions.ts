import type { Expression, Operator, Step } from '../model';
import { readMask, readNumber, Unreadable, type NumberType, type ValueType } from '../values';
import { opaqueSubject, selectorOf } from './selectors';
import type { Term } from './syntax';

/** From the loosest to the tightest. */
const OPERATORS: [Operator, string][] = [
  ['|', 'or'],
  ['^', 'xor'],
  ['&', 'and'],
  ['<<', 'lshift'],
  ['>>', 'rshift'],
];

export const isNumeric = (type: ValueType): type is NumberType =>
  type !== 'address' && type !== 'interface' && type !== 'opaque';

export interface Typed {
  expression: Expression;
  type: ValueType;
}

const OPAQUE: Typed = { expression: 'opaque', type: 'opaque' };

/** Gives the terms of one statement their meaning. Throws `Unreadable`. */
export class Expressions {
  /** What must happen before the statement: implied matches, and the draw of a number. */
  readonly before: Step[] = [];
  /** Set once a term asks about something that no file shows. */
  opaque?: string;

  read(term: Term, literalType: NumberType = 'number'): Typed {
    switch (term.kind) {
      case 'literal':
        // A constant in a concatenation: `ip saddr . "lo"`.
        if (/^"|[.:]/.test(term.text)) return this.unfollowed('a constant among the keys of a set');
        return { expression: readNumber(term.text, literalType), type: literalType };
      case 'selector':
        return this.selector(term.words);
      case 'draw':
        if (this.before.some(({ kind }) => kind === 'draw')) throw new Unreadable('numgen');
        this.before.push({
          kind: 'draw',
          hashed: term.hashed,
          count: readNumber(term.count),
          first: readNumber(term.first ?? '0'),
        });
        return { expression: 'drawn', type: 'number' };
      case 'operation':
        return this.operation(term.operands, term.operators, literalType);
    }
  }

  private unfollowed(subject: string): Typed {
    this.opaque = subject;
    return OPAQUE;
  }

  private selector(words: string[]): Typed {
    const selector = selectorOf(words);
    if (selector?.implies && !this.before.includes(selector.implies))
      this.before.push(selector.implies);
    if (selector) return { expression: selector.field, type: selector.type };
    this.opaque = opaqueSubject(words);
    if (!this.opaque) throw new Unreadable(words.join(' '));
    return OPAQUE;
  }

  private operation(operands: Term[], operators: string[], literalType: NumberType): Typed {
    for (const [operator, word] of OPERATORS) {
      const at = operators.findLastIndex((each) => each === operator || each === word);
      if (at < 0) continue;
      const left = this.operation(operands.slice(0, at + 1), operators.slice(0, at), literalType);
      if (left.type === 'opaque') return OPAQUE;
      const mask = operands[at + 1];
      if (left.type === 'address' && operator === '&' && mask.kind === 'literal')
        return {
          ...left,
          expression: { operator, left: left.expression, right: readMask(mask.text) },
        };
      if (!isNumeric(left.type)) return this.unfollowed('a value that is computed from an address');
      const right = this.operation(operands.slice(at + 1), operators.slice(at + 1), left.type);
      return {
        expression: { operator, left: left.expression, right: right.expression },
        type: left.type,
      };
    }
    return this.read(operands[0], literalType);
  }
}
