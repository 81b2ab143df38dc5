import { EOF } from 'chevrotain';
import type { Side } from '../../table/table';
import { RowParser } from '../rows/row-parser';
import { Anything, Space } from '../rows/tokens';
import { TOKENS } from './tokens';

const { Src, Dst, Sport, Dport, ReplyLabel } = TOKENS;
const OF_A_TUPLE = new Set([Src, Dst, Sport, Dport, ReplyLabel]);
/** What may follow the only tuple of a row. Anything else there is a damaged reply tuple. */
const AFTER_TUPLES = new Set([EOF, TOKENS.Flag, TOKENS.Attribute, TOKENS.CacheAge, TOKENS.Time]);

/** They stand for the ports, or for the rest of a tuple. */
const DOTS = /^(?:\.\.\.|…|\[\.\.\.\])$/;

export class ListParser extends RowParser {
  protected readonly row = this.RULE('row', () => {
    this.OPTION(() => this.bare('time', this.CONSUME(TOKENS.EventTime)));
    this.OPTION1(() => this.bare('event', this.CONSUME(TOKENS.Event)));
    this.OPTION2(() => this.bare('family', this.CONSUME(TOKENS.Family)));
    this.OPTION3(() => this.bare('name', this.CONSUME(TOKENS.Name)));
    this.OPTION4(() => this.bare('number', this.CONSUME(TOKENS.Integer)));
    this.OPTION5(() => this.bare('timeout', this.CONSUME1(TOKENS.Integer)));
    this.OPTION6(() => this.bare('state', this.CONSUME(TOKENS.State)));
    // /proc prints GRE's two timeout settings here.
    this.MANY(() => this.CONSUME(TOKENS.Attribute));
    this.OPTION8(() => this.CONSUME(TOKENS.OriginalLabel));
    this.option(10, () => this.CONSUME(TOKENS.Separator));
    this.SUBRULE(this.tuple, { ARGS: ['original'] });
    this.OPTION7(() => this.bare('flag', this.CONSUME(TOKENS.Flag)));
    this.OPTION9(() => this.CONSUME(TOKENS.Ellipsis));
    if (!this.ACTION(() => this.hasNoReply())) this.SUBRULE(this.reply);
    this.MANY1(() => this.SUBRULE(this.attribute));
  });

  private readonly reply = this.RULE('reply', () => {
    this.OPTION(() => this.CONSUME(TOKENS.Separator));
    // In place of the counters, the lexer takes `...` for a masked number.
    this.OPTION1({
      GATE: () => this.LA(1).image === '...',
      DEF: () => this.CONSUME(TOKENS.Integer),
    });
    this.OPTION2(() => this.CONSUME(TOKENS.ReplyLabel));
    this.SUBRULE(this.tuple, { ARGS: ['reply'] });
  });

  private readonly tuple = this.RULE('tuple', (side: Side) => {
    this.pair(this.CONSUME(TOKENS.Src), side);
    this.pair(this.CONSUME(TOKENS.Dst), side);
    this.OPTION(() => {
      this.pair(this.CONSUME(TOKENS.Sport), side);
      this.pair(this.CONSUME(TOKENS.Dport), side);
    });
    this.OPTION7({ GATE: () => DOTS.test(this.LA(1).image), DEF: () => this.CONSUME(Anything) });
    this.OPTION1(() => {
      this.pair(this.CONSUME(TOKENS.Type), side);
      this.pair(this.CONSUME(TOKENS.Code), side);
      this.OPTION2(() => this.pair(this.CONSUME(TOKENS.Id), side));
    });
    this.OPTION3(() => {
      this.pair(this.CONSUME(TOKENS.SrcKey), side);
      this.pair(this.CONSUME(TOKENS.DstKey), side);
    });
    this.OPTION4(() => this.pair(this.CONSUME(TOKENS.DirectionZone), side));
    this.OPTION5(() => this.pair(this.CONSUME(TOKENS.Packets), side));
    this.OPTION6(() => this.pair(this.CONSUME(TOKENS.Bytes), side));
  });

  private readonly attributes = [
    { ALT: () => this.bare('flag', this.CONSUME(TOKENS.Flag)) },
    { ALT: () => this.pair(this.CONSUME(TOKENS.Attribute)) },
    { ALT: () => this.pair(this.CONSUME(TOKENS.Id)) },
    { ALT: () => this.pair(this.CONSUME(TOKENS.Time)) },
    { ALT: () => this.pair(this.CONSUME(TOKENS.GoTime)) },
    { ALT: () => this.bare('active since', this.CONSUME(TOKENS.CacheAge)) },
    { ALT: () => this.junk(this.CONSUME(Anything)) },
  ];

  private readonly attribute = this.RULE('attribute', () => this.OR(this.attributes));

  constructor() {
    super([Space, ...Object.values(TOKENS)]);
    this.performSelfAnalysis();
  }

  private hasNoReply(): boolean {
    if (!AFTER_TUPLES.has(this.LA(1).tokenType)) return false;
    for (let ahead = 1; this.LA(ahead).tokenType !== EOF; ahead++) {
      if (OF_A_TUPLE.has(this.LA(ahead).tokenType)) return false;
    }
    return true;
  }
}
