import {
  captureMarkOf,
  CONTEXT_FORMAT,
  MARK,
  NOT_INSTALLED,
  TABLE_COMMAND,
  type CaptureMark,
} from '../base/capture-format';
import { ProblemList } from '../base/problem';
import { quote, say } from '../base/sentence';
import { originOf } from '../paste/origin';
import { SUMMARY_SIGN } from '../paste/summary';
import type { ContextLine, SectionReader, SectionStart } from './kind';
import { KIND_NAMES, KINDS } from './kinds';
import type { ContextPiece, ContextReading, KindName } from './piece';
import { Hosts } from './text/hosts';
import { cleanLine, isFence } from './text/lines';
import { promptOf, titleOf, type Prompt } from './text/prompts';

interface OpenSection {
  kind: KindName;
  reader: SectionReader<ContextPiece['data']>;
  line: number;
  lastLine: number;
  /** How far its first line was indented. */
  margin: number;
}

const ENTRY = /\bsrc=\S* dst=\S* [a-z]+=|,orig=\(|^<flow\b|^-[AUD] .* --reply-port-/;
/** A careless paste may indent a prompt this much further than the output above it. */
const PROMPT_INDENTATION = 1;

/** No section may take an entry, and entries behind a log's prefix are spared every other test. */
const isEntry = (text: string): boolean =>
  (text.includes('=') || text.startsWith('<') || text.startsWith('-')) && ENTRY.test(text);

const CUT_CAPTURE = say(
  'cut-context',
)`Not read: the capture ends in the middle of this section, so it may lack lines.`;

/**
 * Finds the context in one text, which may hold entries and prose too. The reader of the entries
 * offers it the lines that its fast path does not know, so a large dump costs it nothing.
 */
export class ContextSplitter {
  private readonly pieces: ContextPiece[] = [];
  private readonly problems: ProblemList;
  private open: OpenSection | undefined;
  private start: Omit<SectionStart, 'problems'>;
  private latestLine: number | undefined;
  private readonly hosts = new Hosts();
  /** How many pieces there were before the latest command. */
  private piecesBefore = 0;
  private isInCapture = false;

  constructor(private readonly file: string) {
    this.problems = new ProblemList(file);
    this.start = { file, opensFile: true };
  }

  /** Lines that are not offered count as entries. Returns whether the line is context and no more. */
  claims(raw: string, number: number): boolean {
    if (this.latestLine !== undefined && number > this.latestLine + 1) this.endOutput();
    this.latestLine = number;
    const line = cleanLine(raw);
    const text = line.trimStart();
    if (isEntry(text)) {
      this.endOutput();
      return false;
    }
    // Most lines of a large listing are indented within it, where no prompt stands.
    const indentation = line.length - text.length;
    const isNested = this.open !== undefined && indentation > this.open.margin + PROMPT_INDENTATION;
    if (!isNested && this.takeBoundary(text)) return false;
    if (this.offer(line, indentation, number)) return this.isClaimed();
    if (text === '') return false;
    const kind = KIND_NAMES.find((name) => KINDS[name].recognize(text, this.start));
    if (kind) return this.openSection(kind, line, number);
    this.takeProse(text);
    return false;
  }

  end(): ContextReading {
    this.closeSection();
    const cut = this.isInCapture ? this.pieces.splice(this.piecesBefore).at(0) : undefined;
    if (cut) this.problems.add(cut.line, CUT_CAPTURE);
    const pieces = this.hosts.withoutGuests(this.pieces, this.problems);
    const tablePrompts = this.hosts.tellingPrompts(pieces);
    return { pieces, tablePrompts, problems: this.problems.toArray() };
  }

  private isClaimed(): boolean {
    return this.open !== undefined && !KINDS[this.open.kind].sharesLines;
  }

  /** A capture's mark, a prompt or a fence ends a section whatever its kind. */
  private takeBoundary(text: string): boolean {
    const mark = text.includes(MARK) ? captureMarkOf(text) : undefined;
    if (mark) {
      this.takeMark(mark, text);
      return true;
    }
    const prompt = promptOf(text);
    if (prompt) {
      this.closeSection();
      this.hosts.enterShell(prompt.sentTo ? undefined : prompt.host);
      this.beginOutput(prompt);
      return true;
    }
    if (!isFence(text)) return false;
    // The fence under a title opens that command's output.
    if (!this.start.opensOutput) this.endOutput();
    return true;
  }

  private takeMark(mark: CaptureMark, text: string): void {
    this.closeSection();
    if (mark.kind === 'run') return this.beginOutput({ command: mark.command });
    if (mark.kind === 'failed') {
      this.takeFailure(mark);
    }
    this.endOutput();
    this.piecesBefore = this.pieces.length;
    if (mark.kind === 'end') this.isInCapture = false;
    if (mark.kind !== 'header') return;
    this.isInCapture = mark.format >= CONTEXT_FORMAT;
    this.hosts.enterShell(originOf(text)?.host);
  }

  private takeFailure({ command, status, said }: Extract<CaptureMark, { kind: 'failed' }>): void {
    // Few nodes have every tool. The reader of the entries speaks for the table.
    if (status === NOT_INSTALLED || command === TABLE_COMMAND) return;
    // sysctl fails on one key that it may not read, and each of its lines stands alone.
    if (!command.startsWith('sysctl')) this.pieces.splice(this.piecesBefore);
    const why = say('failed-context')`The capture could not get ${quote(command)}: ${quote(said)}.`;
    this.problems.add(this.latestLine, why);
  }

  private takeProse(text: string): void {
    // It begins like a command, and it comes before the output of a pipe.
    if (text.includes(SUMMARY_SIGN)) return;
    const title = titleOf(text);
    if (title) return this.beginOutput(title);
    // Warnings and comments come before the output proper.
    const isRemark = /^(?:#|warning\b)/i.test(text);
    if (!isRemark) this.start = { ...this.start, opensFile: false, opensOutput: false };
  }

  private beginOutput(prompt: Prompt): void {
    const { command } = prompt;
    this.closeSection();
    this.start = { file: this.file, command, opensFile: false, opensOutput: true };
    this.hosts.noteCommand(prompt, this.latestLine ?? 0);
    this.piecesBefore = this.pieces.length;
  }

  private endOutput(): void {
    this.closeSection();
    this.start = { file: this.file, opensFile: false };
  }

  private openSection(kind: KindName, line: string, number: number): boolean {
    const reader = KINDS[kind].read({ ...this.start, problems: this.problems });
    const margin = line.length - line.trimStart().length;
    this.open = { kind, reader, line: number, lastLine: number, margin };
    this.start = { ...this.start, opensFile: false, opensOutput: false };
    return this.offer(line, margin, number) && this.isClaimed();
  }

  private offer(line: string, indentation: number, number: number): boolean {
    const { open } = this;
    if (!open) return false;
    const text = line.slice(Math.min(indentation, open.margin));
    if (!open.reader.take({ text, number }) && !this.isRest(open, { text, number })) {
      this.closeSection();
      return false;
    }
    if (text !== '') open.lastLine = number;
    return true;
  }

  private isRest({ reader }: OpenSection, line: ContextLine): boolean {
    if (!reader.takeRest) return false;
    const text = line.text.trimStart();
    const begins = KIND_NAMES.some((name) => KINDS[name].recognize(text, this.start));
    return !begins && !titleOf(text) && reader.takeRest(line);
  }

  private closeSection(): void {
    if (!this.open) return;
    const { kind, reader, line, lastLine } = this.open;
    this.open = undefined;
    const data = reader.finish();
    const host = this.hosts.current;
    if (data)
      this.pieces.push({ kind, file: this.file, line, lastLine, host, data } as ContextPiece);
  }
}

/** How many of a text's first lines are context. */
export function sniffContext(lines: readonly string[]): number {
  const splitter = new ContextSplitter('');
  return lines.filter((line, index) => splitter.claims(line, index + 1)).length;
}
