import { InputError } from '../../base/problem';
import { quote, say } from '../../base/sentence';
import { digits } from '../../base/words';
import type { SectionStart } from '../kind';
import type { Opaque } from './model';

/** kube-proxy writes about this many for 20,000 Services. */
const MOST_RULES = 250_000;
/** Lists of addresses to block reach some hundred thousand. */
const MOST_ELEMENTS = 1_000_000;

/** A command whose output has lost lines. Counting, paging and copying lose none. */
const FILTERED = /\|\s*(?!\s|(?:sudo\s+)?(?:tee|cat|less|more)\b[^|]*$)/;

/** What people put in place of the lines that they leave out. */
export const ELLIPSIS = /^[[(<]?\s*(?:\.{3,}|…|-*\s*snip(?:ped)?\s*-*)\s*[\])>]?$/i;

/** Is told of the words of a rule that are not understood. */
export interface SyntaxNotes {
  /** Gives the reason to store in their place. */
  notUnderstood(line: number, text: string): Opaque;
}

/** For a text whose trouble is told already, or is not worth a problem. */
export const SILENT: SyntaxNotes = { notUnderstood: () => ({ reason: 'syntax' }) };

/** Tries to read a rule, and leaves no problem behind. */
export function isUnderstood(read: (notes: SyntaxNotes) => unknown): boolean {
  let faults = 0;
  read({
    notUnderstood() {
      faults++;
      return { reason: 'syntax' };
    },
  });
  return faults === 0;
}

/** What the readers of one listing share: its problems and its limits. */
export class ListingNotes implements SyntaxNotes {
  readonly file: string;
  readonly command: string;
  /** The command passed the listing through `grep`, `head` or the like. */
  readonly filtered: boolean;
  readonly opensOutput: boolean;
  readonly opensFile: boolean;
  /** sos wrote the file, so no one has picked from it or lost its end. */
  readonly isCollected: boolean;
  private rules = 0;
  private elements = 0;

  constructor(private readonly start: SectionStart) {
    this.file = start.file;
    this.opensOutput = start.opensOutput === true;
    this.opensFile = start.opensFile;
    this.isCollected = /(?:^|[\\/])sos_commands[\\/]/.test(start.file);
    this.command = start.command ?? '';
    this.filtered = FILTERED.test(this.command.replaceAll('||', ''));
  }

  countRule(): void {
    if (++this.rules > MOST_RULES) this.refuse(`${digits(MOST_RULES)} rules`);
  }

  countElements(count: number): void {
    this.elements += count;
    if (this.elements > MOST_ELEMENTS) this.refuse(`${digits(MOST_ELEMENTS)} elements of sets`);
  }

  notUnderstood(line: number, text: string): Opaque {
    const what = text === '' ? 'The rule ends too early' : [quote(text), ' is not understood'];
    const sentence = say('unknown-rule-syntax')`${what}. Whatever depends on this line is unknown.`;
    this.start.problems.add(line, sentence);
    return { reason: 'syntax' };
  }

  cutShort(line: number): void {
    const sentence = say(
      'rules-cut-short',
    )`Rules are missing here. Entries cannot be checked against the rest with certainty.`;
    this.start.problems.add(line, sentence);
  }

  strayRows(line: number): void {
    const sentence = say(
      'rules-without-chain',
    )`Not read: these rules have lost the heading of their chain. Give the output of iptables-save.`;
    this.start.problems.add(line, sentence);
  }

  private refuse(limit: string): never {
    const sentence = say(
      'too-many-rules',
    )`more than ${limit} in one listing. Give only the tables that translate or mark packets.`;
    throw new InputError(sentence, this.file);
  }
}
