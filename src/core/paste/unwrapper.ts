import { EscapedLines } from './escaped-lines';
import { labelOf } from './labels';
import { MappedText } from './mapped-text';
import { quoteLength, unquoted } from './margins';
import { withoutMarkup } from './markup';
import { OpenRow, splitAtQuotes, type FoundRow, type Layout } from './open-row';
import type { Head, RowFinder, Wrappable } from './row-finder';
import { emptyTableAt, findSummary, SUMMARY_SIGN, type Summary, type SummaryLine } from './summary';
import { rejoin } from './wrapping';

/** Takes what the lines turn out to be, in their order. */
export interface UnwrapperSink<Format> {
  row(row: FoundRow<Format>): void;
  summary(summary: Summary): void;
  other(text: MappedText): void;
  blank(): void;
  /** A line that could be a remark was taken as the rest of a value. */
  guess(line: number): void;
}

const MOST_LINES_OF_A_HEAD = 6;

/** No head is longer, so no more of an earlier line can belong to one. */
const LONGEST_HEAD = 120;
/** Enough of the line above to complete the word by which a head is known. */
const LONGEST_SIGN = 8;

interface JoinedHead<Format> {
  text: MappedText;
  heads: Head<Format>[];
  firstLine: number;
}

/** The line joined to the lines before it, if a head begins in those. */
function joinWrappedHead<Format>(
  earlier: readonly MappedText[],
  line: MappedText,
  finder: RowFinder<Format>,
): JoinedHead<Format> | undefined {
  const endOfPrevious = earlier.at(-1)?.text.trimEnd().slice(-LONGEST_SIGN);
  if (endOfPrevious === undefined) return undefined;
  if (!finder.mayHoldHead(endOfPrevious + unquoted(line).text)) return undefined;

  const ends = earlier.map((each) => each.slice(Math.max(0, each.text.length - LONGEST_HEAD)));
  const text = [...ends, line]
    .map(unquoted)
    .reduce((left, right) => rejoin(left, right, finder.headWrapping));
  const heads = finder.findHeads(text.text);
  if (heads.length === 0) return undefined;
  const { offset, format } = heads[0];
  const firstLine = text.locate(offset).line;
  if (firstLine >= line.line) return undefined;
  if (!finder.mayBeWrappedHead(text.text.slice(offset), format)) return undefined;
  return { text, heads, firstLine };
}

/**
 * The stage between lines and the grammar. Its rules:
 * 1. Markup and conntrack's summary are cut out.
 * 2. A row starts at its head, wherever on a line that is; the head may itself be wrapped.
 * 3. A later line belongs to the row for as long as the grammar can still make a row of it.
 */
export class Unwrapper<Format extends Wrappable> {
  readonly layout: Layout = { width: 0, hasWraps: false };
  private readonly escaped = new EscapedLines((text) => this.mayHoldRows(text));
  private open: OpenRow<Format> | undefined;
  /** Lines that are prose, unless they turn out to begin a wrapped head. */
  private undecided: MappedText[] = [];
  /** A line whose row the summary interrupted. */
  private interrupted: SummaryLine | undefined;

  constructor(
    private readonly finder: RowFinder<Format>,
    private readonly sink: UnwrapperSink<Format>,
  ) {}

  /** Is the latest line part of a row, with nothing else held back? */
  get endsInRow(): boolean {
    return this.open !== undefined && !this.interrupted;
  }

  line(raw: MappedText): void {
    for (const line of this.escaped.split(raw)) this.takeLine(withoutMarkup(line));
  }

  /** Lets go of everything held back, as no line will follow. */
  flush(): void {
    if (this.interrupted) this.resume(this.interrupted);
    this.close();
    for (const line of this.undecided.splice(0)) this.sink.other(line);
  }

  private mayHoldRows(text: string): boolean {
    return this.finder.mayHoldHead(text) || text.includes(SUMMARY_SIGN);
  }

  private takeLine(line: MappedText): void {
    if (this.interrupted) return this.resume(this.interrupted, line);
    const found = findSummary(line);
    if (!found) this.take(line);
    else if (found.summary.spliced) this.interrupted = found;
    else this.takeSummary(found);
  }

  private resume({ before, summary }: SummaryLine, next?: MappedText): void {
    this.interrupted = undefined;
    const rest = next && before.text.startsWith('>') ? unquoted(next) : next;
    this.take(rest ? MappedText.join([before, rest]) : before);
    this.sink.summary(summary);
  }

  private takeSummary({ before, summary, after }: SummaryLine): void {
    if (this.finder.findHeads(before.text).length > 0) this.take(before);
    this.flush();
    this.sink.summary(summary);
    if (this.finder.findHeads(after.text).length > 0) this.take(after);
  }

  private take(line: MappedText): void {
    const heads = this.finder.findHeads(line.text);
    if (!heads[0]?.sure && this.continueRow(line)) return;
    if (heads.length === 0 && this.takeEmptyOrFrame(line)) return;
    this.close();
    const wrapped = joinWrappedHead(this.undecided, line, this.finder);
    if (wrapped) {
      this.undecided = this.undecided.filter((earlier) => earlier.line < wrapped.firstLine);
      const margin = line.text.slice(0, quoteLength(line.text));
      this.openRows(wrapped.text, wrapped.heads, line, margin);
    } else if (heads.length > 0) {
      this.openRows(line, heads, line);
    } else {
      this.holdBack(line);
    }
  }

  private continueRow(line: MappedText): boolean {
    const fit = this.open?.extend(line) ?? 'none';
    if (fit === 'guess') this.sink.guess(line.line);
    return fit !== 'none';
  }

  private takeEmptyOrFrame(line: MappedText): boolean {
    const content = unquoted(line).text.trimEnd();
    // Some bug trackers put a blank line after every line, wrapped or not.
    if (content === '' && this.open) {
      this.open.beforeBlank = true;
      return true;
    }
    const frame = content === '' ? 'border' : this.finder.frameOf(content);
    if (!frame) return false;
    this.flush();
    if (frame === 'title') this.sink.other(line);
    if (frame === 'border') this.sink.blank();
    if (frame === 'no-rows') this.sink.summary(emptyTableAt(line.line));
    return true;
  }

  private holdBack(line: MappedText): void {
    this.undecided.push(line);
    const surplus = this.undecided.splice(0, this.undecided.length - MOST_LINES_OF_A_HEAD);
    for (const prose of surplus) this.sink.other(prose);
  }

  /** `text` ends with `line`, and may hold several rows. */
  private openRows(
    text: MappedText,
    heads: readonly Head<Format>[],
    line: MappedText,
    margin?: string,
  ): void {
    this.flush();
    const prefix = text.text.slice(0, heads[0].offset);
    const label = labelOf(prefix);
    for (const [index, { format, offset }] of heads.entries()) {
      this.close();
      const [row, ...beyond] = splitAtQuotes(text.slice(offset, heads[index + 1]?.offset), format);
      this.open = new OpenRow({ text: row, format, prefix, label }, this.finder, this.layout);
      this.open.endsOn(line, margin ?? prefix);
      this.open.isQuoted = beyond.length > 0;
      for (const piece of beyond.filter(({ text: rest }) => this.finder.looksLikeRow(rest))) {
        this.close();
        this.sink.other(piece);
      }
    }
  }

  private close(): void {
    const { open } = this;
    if (!open) return;
    this.open = undefined;
    this.sink.row(open.close());
    if (open.beforeBlank) this.sink.blank();
  }
}
