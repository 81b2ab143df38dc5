import type { Location } from '../base/problem';
import type { Sentence } from '../base/sentence';
import type { Verdict } from '../compare/verdicts/verdicts';
import type { Names } from '../context/names/names';
import type { RulesVerdict } from '../explain/rule-check';
import { entryAt } from '../table/entry';
import type { Table } from '../table/table';
import type { Ends } from '../wording/ends';
import type { FlushView } from '../wording/flush-view';
import { wordsOf, type Word } from '../wording/notation';
import type { TraceView } from './panel/trace-view';
import { partiesOf, type Party } from './party';

export interface EntryView extends Location {
  label: string;
  words: Word[];
  parties: Ends<Party>;
  /** Its first packet came from the server. */
  swapped: boolean;
  unanswered: boolean;
  /** It is the selected entry's connection, in another zone or on another node. */
  isOtherHop?: boolean;
}

export interface RulesView {
  verdict: RulesVerdict;
  sentence: Sentence;
  /** The deciding lines that the sentence does not cite. */
  lines: Location[];
}

/** All about one flow or entry. */
export interface Detail {
  id: number;
  verdict?: Verdict;
  summary: string;
  /** Sentences that qualify the summary. */
  notes: string[];
  entries: EntryView[];
  /** Where it tells more than the entries do. */
  trace?: TraceView;
  rules?: RulesView;
  flushes: FlushView[];
  moreFlushes: number;
  /** Text for the user to copy. Nothing here ever runs it. */
  deleteCommand?: string;
}

interface RowInFile {
  file: string;
  table: Table;
  row: number;
  swapped?: boolean;
}

export function entryView(label: string, at: RowInFile, names: Names): EntryView {
  const { file, table, row, swapped = false } = at;
  const entry = entryAt(table, row);
  return {
    label,
    file,
    line: entry.line,
    words: wordsOf(entry),
    parties: partiesOf(table, row, names, swapped),
    swapped,
    unanswered: entry.flags?.includes('UNREPLIED') ?? false,
  };
}

/** The sentence links to the line, so a second link beside it would add nothing. */
export function cites({ parts }: Sentence, { file, line }: Location): boolean {
  return parts.some(
    (part) =>
      typeof part !== 'string' && part.kind === 'file' && part.text === file && part.line === line,
  );
}
