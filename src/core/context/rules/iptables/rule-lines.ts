import { readingOnce } from '../known-rules';
import type { Rule, Step } from '../model';
import { isUnderstood, type SyntaxNotes } from '../reading';
import { rejoined, SHORTEST_WRAPPED } from '../wrapped';
import { parseOptions } from './option-grammar';
import { ruleSteps } from './steps';

/** The options of one rule, after its chain. `unknowns` are matches that its listing hides. */
export function readRule(
  text: string,
  line: number,
  notes: SyntaxNotes,
  unknowns: readonly Step[] = [],
): Rule {
  const { options, rest } = text === '' ? { options: [] } : parseOptions(text);
  const counter = options.find(({ name }) => name === '-c');
  const packets = counter && Number(counter.values[0]);
  const steps = [
    ...unknowns,
    ...ruleSteps(
      options.filter((option) => option !== counter),
      line,
      notes,
    ),
  ];
  if (rest === undefined) return { line, steps, packets };
  const matches = steps.filter(({ kind }) => kind === 'match');
  return {
    line,
    steps: [...matches, { kind: 'unknown-action', opaque: notes.notUnderstood(line, rest) }],
    packets,
  };
}

const readOnce = readingOnce(readRule);

const HAS_OPTION = /(?:^|\s)--?[a-z]/;
const HAS_TARGET = / -[jg] \S/;
const PROSE = /^[A-Z][a-z]|\b[a-z]{2,} [a-z]{2,} [a-z]{2,}\b/;

/** A line `-A CHAIN …`, with the lines that it was wrapped onto. */
export class RuleLines {
  private readonly fragments: string[];
  private lastLine: number;

  constructor(
    readonly chain: string,
    private readonly first: { text: string; line: number; optionsAt: number; packets?: number },
  ) {
    this.fragments = [first.text];
    this.lastLine = first.line;
  }

  /** Takes a line that begins nothing else, if it is the rest of this rule and no prose. */
  extend(text: string, line: number, widest: number): boolean {
    const last = this.fragments[this.fragments.length - 1];
    if (line !== this.lastLine + 1 || last.length < SHORTEST_WRAPPED) return false;
    const isFull = last.length >= widest - 1 && !PROSE.test(text);
    if (!isFull && !HAS_OPTION.test(text) && this.isFinished()) return false;
    this.fragments.push(text);
    this.lastLine = line;
    return true;
  }

  read(notes: SyntaxNotes): Rule {
    const { line, optionsAt, packets } = this.first;
    const text = this.text();
    const rule = readOnce(text.slice(optionsAt), line, notes);
    return packets === undefined ? rule : { ...rule, packets };
  }

  private text(): string {
    return rejoined(this.fragments, (text) => this.makesSense(text));
  }

  private makesSense(text: string): boolean {
    const { line, optionsAt } = this.first;
    return isUnderstood((trial) => readRule(text.slice(optionsAt), line, trial));
  }

  private isFinished(): boolean {
    const text = this.text();
    return HAS_TARGET.test(text) && this.makesSense(text);
  }
}
