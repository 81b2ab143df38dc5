import {
  createToken,
  EmbeddedActionsParser,
  EOF,
  Lexer,
  type IParserErrorMessageProvider,
  type IToken,
  type TokenType,
} from 'chevrotain';
import { digits, quoted } from '../base/words';
import { FilterError, type FilterSpan } from './filter-error';

export interface Word extends FilterSpan {
  text: string;
  /** It was in quotes, so it is a value and nothing else. */
  literal: boolean;
}

export type Operator = '==' | '!=' | '<' | '<=' | '>' | '>=';

export interface FieldTest {
  kind: 'test';
  field: Word;
  operator: Operator;
  values: Word[];
}

export type Expression =
  | { kind: 'and' | 'or'; operands: Expression[] }
  | { kind: 'not'; operand: Expression }
  | { kind: 'bare'; word: Word }
  | FieldTest;

const Plain = createToken({ name: 'Plain', pattern: /[\w.:/[\]*-]+/ });
const keyword = (name: string, pattern: RegExp): TokenType =>
  createToken({ name, pattern, longer_alt: Plain });
const And = keyword('And', /and|&&/i);
const Or = keyword('Or', /or|\|\|/i);
const Not = keyword('Not', /not|!/i);
const In = keyword('In', /in/i);
const Comparator = createToken({ name: 'Comparator', pattern: /[=!<>]=|[=<>]/ });
const Quoted = createToken({ name: 'Quoted', pattern: /"[^"]*"|'[^']*'/, line_breaks: false });
const Open = createToken({ name: 'Open', pattern: '(' });
const Close = createToken({ name: 'Close', pattern: ')' });
const OpenSet = createToken({ name: 'OpenSet', pattern: '{' });
const CloseSet = createToken({ name: 'CloseSet', pattern: '}' });
const Comma = createToken({ name: 'Comma', pattern: ',' });
const Space = createToken({
  name: 'Space',
  pattern: /\s+/,
  group: Lexer.SKIPPED,
  line_breaks: false,
});
const TOKENS = [
  Space,
  Comma,
  Comparator,
  And,
  Or,
  Not,
  In,
  Open,
  Close,
  OpenSet,
  CloseSet,
  Quoted,
  Plain,
];

function expected(what: string, actual: IToken): string {
  const found = actual.tokenType === EOF ? 'the filter ends' : `found ${quoted(actual.image)}`;
  return `Expected ${what} but ${found}.`;
}

const wantedIn = (rule: string): string =>
  rule === 'values' || rule === 'word' ? 'a value' : 'a field, an address or a port';

const MESSAGES: IParserErrorMessageProvider = {
  buildMismatchTokenMessage: ({ expected: token, actual }) =>
    expected(`"${token.PATTERN as string}"`, actual),
  buildNoViableAltMessage: ({ actual, ruleName }) => expected(wantedIn(ruleName), actual[0]),
  buildEarlyExitMessage: ({ actual, ruleName }) => expected(wantedIn(ruleName), actual[0]),
  buildNotAllInputParsedMessage: ({ firstRedundant: { tokenType, image } }) =>
    tokenType === Comma
      ? 'Join these with "and" or with "or".'
      : `Did not expect ${quoted(image)}.`,
};

function wordOf({ image, startOffset, tokenType }: IToken): Word {
  const literal = tokenType === Quoted;
  const text = literal ? image.slice(1, -1) : image;
  return { text, offset: startOffset, length: image.length, literal };
}

const operatorOf = ({ image, tokenType }: IToken): Operator =>
  tokenType === In || image === '=' ? '==' : (image as Operator);

class FilterParser extends EmbeddedActionsParser {
  readonly expression: () => Expression = this.RULE('expression', (): Expression => {
    const operands: Expression[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: Or, DEF: () => operands.push(this.SUBRULE(this.conjunction)) });
    return { kind: 'or', operands };
  });

  /** Terms side by side are joined by an unwritten "and". */
  private readonly conjunction: () => Expression = this.RULE('conjunction', (): Expression => {
    const operands = [this.SUBRULE(this.term)];
    this.MANY(() => {
      this.OPTION(() => this.CONSUME(And));
      operands.push(this.SUBRULE1(this.term));
    });
    return { kind: 'and', operands };
  });

  private readonly term: () => Expression = this.RULE('term', () =>
    this.OR<Expression>([
      { ALT: () => this.SUBRULE(this.negation) },
      { ALT: () => this.SUBRULE(this.group) },
      { ALT: () => this.SUBRULE(this.testOrWord) },
    ]),
  );

  private readonly negation: () => Expression = this.RULE('negation', (): Expression => {
    this.CONSUME(Not);
    return { kind: 'not', operand: this.SUBRULE(this.term) };
  });

  private readonly group: () => Expression = this.RULE('group', () => {
    this.CONSUME(Open);
    const inner = this.SUBRULE(this.expression);
    this.CONSUME(Close);
    return inner;
  });

  private readonly testOrWord: () => Expression = this.RULE('testOrWord', (): Expression => {
    const word = this.SUBRULE(this.word);
    const test = this.OPTION((): Expression => {
      const token = this.OR([
        { ALT: () => this.CONSUME(Comparator) },
        { ALT: () => this.CONSUME(In) },
      ]);
      const operator = this.ACTION(() => operatorOf(token));
      return { kind: 'test', field: word, operator, values: this.SUBRULE(this.values) };
    });
    return test ?? { kind: 'bare', word };
  });

  /** `80`, `80,443`, `{80 443}` or `{80, 443}`. */
  private readonly values: () => Word[] = this.RULE('values', () => {
    const words: Word[] = [];
    const list = (): void => {
      this.AT_LEAST_ONE_SEP({ SEP: Comma, DEF: () => words.push(this.SUBRULE(this.word)) });
    };
    const set = (): void => {
      this.CONSUME(OpenSet);
      this.AT_LEAST_ONE(() => {
        words.push(this.SUBRULE1(this.word));
        this.OPTION(() => this.CONSUME(Comma));
      });
      this.CONSUME(CloseSet);
    };
    this.OR([{ ALT: list }, { ALT: set }]);
    return words;
  });

  private readonly word: () => Word = this.RULE('word', () => {
    const token = this.OR([
      { ALT: () => this.CONSUME(Plain) },
      { ALT: () => this.CONSUME(Quoted) },
    ]);
    return this.ACTION(() => wordOf(token));
  });

  constructor() {
    super(TOKENS, { maxLookahead: 1, skipValidations: true, errorMessageProvider: MESSAGES });
    this.performSelfAnalysis();
  }
}

/** Room for a set of a thousand IPv6 addresses. */
const LONGEST_FILTER = 50_000;
/** The parser recurses at each bracket and each "not". */
const DEEPEST_NESTING = 100;

function checkNesting(tokens: readonly IToken[]): void {
  /** For each open bracket, the depth outside the "not"s before it. */
  const outer: number[] = [];
  let depth = 0;
  let negations = 0;
  for (const token of tokens) {
    if (token.tokenType === Open) {
      outer.push(depth);
      depth += negations + 1;
    } else if (token.tokenType === Close) {
      depth = outer.pop() ?? 0;
    }
    negations = token.tokenType === Not ? negations + 1 : 0;
    if (depth + negations > DEEPEST_NESTING) {
      throw new FilterError(`A filter can nest ${DEEPEST_NESTING} deep at most.`, wordOf(token));
    }
  }
}

function strayCharacter(text: string, offset: number): FilterError {
  if (`"'`.includes(text[offset])) {
    return new FilterError('This quote is not closed.', { offset, length: text.length - offset });
  }
  return new FilterError(`Did not expect ${quoted(text[offset])}.`, { offset, length: 1 });
}

/** Built on first use: most runs have no filter. */
let built: { lexer: Lexer; parser: FilterParser } | undefined;

export function parseFilter(text: string): Expression {
  if (text.length > LONGEST_FILTER) {
    const excess = { offset: LONGEST_FILTER, length: text.length - LONGEST_FILTER };
    throw new FilterError(
      `A filter can have at most ${digits(LONGEST_FILTER)} characters.`,
      excess,
    );
  }
  built ??= {
    lexer: new Lexer(TOKENS, { positionTracking: 'onlyOffset' }),
    parser: new FilterParser(),
  };
  const { lexer, parser } = built;
  const { tokens, errors } = lexer.tokenize(text);
  if (errors.length > 0) throw strayCharacter(text, errors[0].offset);
  checkNesting(tokens);

  parser.input = tokens;
  const expression = parser.expression();
  const error = parser.errors.at(0);
  if (!error) return expression;
  const isAtEnd = error.token.tokenType === EOF;
  throw new FilterError(
    error.message,
    isAtEnd ? { offset: text.length, length: 0 } : wordOf(error.token),
  );
}
