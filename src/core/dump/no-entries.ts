// What to say of a text that was meant to be a dump and has no entry.
import { InputError, type Problem } from '../base/problem';
import { joined, say, type Sentence } from '../base/sentence';
import { failedCommandIn } from './failures';
import type { Reading } from './reading';

interface Signs {
  /** The kind of table that it holds instead. */
  otherTable?: string;
  /** How many entries conntrack's summaries counted. */
  counted: number;
}

const ONLY_SUMMARY = joined('only-summary', [
  "it has conntrack's summary but no entries. ",
  'They go to standard output, the summary to standard error.',
]);
const ONLY_PROSE = joined('no-entries', [
  'no conntrack entries found. ',
  'Expected the output of conntrack -L or ovs-appctl dpctl/dump-conntrack.',
]);
const EMPTY_TABLE = say('empty-table')`The table was empty.`;
const EMPTY_FILE = joined('empty-file', [
  'The file is empty. ',
  'It is taken as an empty table, but more often the command had failed.',
]);

function refusalOf(reading: Reading, { otherTable, counted }: Signs): Sentence | undefined {
  if (otherTable) {
    const advice = 'The list comes from conntrack -L.';
    return say('other-table')`this is ${otherTable}, not a list of conntrack entries. ${advice}`;
  }
  if (reading.unread > 0) {
    const [{ line = 1, message, parts = [message] }] = reading.problems;
    return say('none-read')`no entry could be read. Line ${line}: ${parts}`;
  }
  const failure = reading.problems.find(({ code }) => code === 'failed-table');
  if (failure) return say('failed-table')`${failure.parts ?? failure.message}`;
  if (counted > 0) return ONLY_SUMMARY;
  if (reading.skipped.count === 0 || reading.parts.length > 0) return undefined;
  return failedCommandIn(reading) ?? ONLY_PROSE;
}

/** For a text that need not be a dump: the problems that show that it was meant to be one. */
export function signsOfTable({ problems, unread }: Reading): Problem[] {
  if (unread > 0) return problems;
  return problems.filter(({ code }) => code === 'failed-table' || code === 'other-table');
}

/** Returns the reading with a caveat if it may be an empty table, and refuses it otherwise. */
export function asEmptyTable(reading: Reading, signs: Signs): Reading {
  const refusal = refusalOf(reading, signs);
  if (refusal) throw new InputError(refusal);
  const caveat = reading.parts.length > 0 ? EMPTY_TABLE : EMPTY_FILE;
  return { ...reading, problems: [...reading.problems, { file: reading.file, ...caveat }] };
}
