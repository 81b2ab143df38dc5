import type { ProblemList } from '../base/problem';
import { quote, say, type Sentence } from '../base/sentence';
import { digits } from '../base/words';
import type { Masks } from './masks';

/** A line without its line break, colour codes, mail quoting and trailing spaces. */
export interface ContextLine {
  /** Indented as the tool printed it, if the paste was indented as a whole. */
  text: string;
  number: number;
  /** What stood before `text` and was taken for its margin, or for more quoting than the section has. */
  lead?: string;
}

/** Where a section of one kind begins. */
export interface SectionStart {
  file: string;
  /** The command or title above it, without prompt and `sudo`: `iptables -t nat -S`. */
  command?: string;
  /** No line of the text came before it, other than blank ones and comments. */
  opensFile: boolean;
  /** It is the first thing that `command` printed. */
  opensOutput?: boolean;
  /** For the lines that belong to the section and cannot be read. */
  problems: ProblemList;
}

/** Reads one stretch of lines of one kind. */
export interface SectionReader<Data> {
  /**
   * Is offered every line from the section's first, blank ones too, until it answers false.
   * A prompt, a fence or a capture's section line ends the section without being offered.
   */
  take(line: ContextLine): boolean;
  /** Is offered a line that it refused, and that begins no other kind: the rest of a wrapped one? */
  takeRest?(line: ContextLine): boolean;
  /**
   * Gives nothing if the lines were not of this kind after all. Add a problem that says why.
   * `endsMidLine`: its last line is the text's, and has no line break.
   */
  finish(endsMidLine?: boolean): Data | undefined;
}

/** One way in which a tool prints a kind of context. */
export interface ContextForm<Data> {
  /**
   * Whether a section can begin with this line, which comes without its indentation.
   * It sees every line of prose, so it is quick.
   */
  recognize(text: string, start: Omit<SectionStart, 'problems'>): boolean;
  read(start: SectionStart): SectionReader<Data>;
}

/** One kind of context. `Data` is plain data, since it moves between threads. */
export interface ContextKind<Data> extends ContextForm<Data> {
  /** What an input of this kind was taken for, in words: "routes". */
  title: string;
  /** Its lines also mean something to the readers of dumps and logs, which get them too. */
  sharesLines?: boolean;
  anonymize(data: Data, masks: Masks): Data;
}

/** Several forms as one. A section's first line chooses among them. */
export function anyForm<Data>(forms: readonly ContextForm<Data>[]): ContextForm<Data> {
  return {
    recognize: (text, start) => forms.some((form) => form.recognize(text, start)),
    read(start) {
      let reader: SectionReader<Data> | undefined;
      return {
        take(line) {
          reader ??= forms.find((form) => form.recognize(line.text, start))?.read(start);
          return reader?.take(line) ?? false;
        },
        finish: () => reader?.finish(),
      };
    },
  };
}

/** Each takes some hundred bytes. A router with a full BGP table has about this many routes. */
export const MOST_ROWS = 1_000_000;

export const TOO_MANY_ROWS = say(
  'too-large',
)`Not read from here: the limit is ${digits(MOST_ROWS)} rows in one list.`;

/** For a line that belongs to a section and cannot be read. */
export function unreadLine(what: string, text: string): Sentence {
  return say('unread-context')`Not read as ${what}: ${quote(text.trim())}.`;
}
