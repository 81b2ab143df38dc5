import { InputError, listsTable, looksLikeDump, say, type CaptureMark } from '../../core';
import { readsLocalTable, type CommandLine } from './command-line';
import { failed } from './failures';
import type { Ending } from './program';
import type { Survey } from './survey';

// Whether a command that has ended gave a whole table. Each check throws the reason if not.

export type FailedMark = Extract<CaptureMark, { kind: 'failed' }>;

export const COUNT_LINE = /^conntrack v.*flow entries have been shown\.$/m;

/** Returns what the script could not get, apart from the table. */
export function checkScriptOutput(
  { start, marks }: Survey,
  command: CommandLine,
  ending: Ending,
): FailedMark[] {
  // `oc debug` prints what its pod says on standard output.
  if (marks.length === 0) {
    throw failed({ command, ...ending, output: `${start}\n${ending.stderr}` });
  }
  const failures = marks.filter((mark) => mark.kind === 'failed');
  const table = failures.find((mark) => listsTable(mark.command));
  if (table) {
    throw failed({ command, subject: 'conntrack', status: table.status, output: table.said });
  }
  if (marks.at(-1)?.kind === 'end') return failures;
  if (ending.status !== 0) throw failed({ command, ...ending, output: ending.stderr });
  throw new InputError(say('capture-cut')`The output stopped before the capture was complete.`);
}

/** `headerLength` is how much of the file is ours and not the command's. */
export function checkPlainOutput(
  survey: Survey,
  headerLength: number,
  command: CommandLine,
  ending: Ending,
): void {
  const start = survey.start.slice(headerLength);
  const hasEntries = looksLikeDump(start);
  const output = hasEntries ? ending.stderr : `${start}\n${ending.stderr}`;
  // Open vSwitch and /proc print nothing at all for an empty table.
  const isEmptyTable = COUNT_LINE.test(output) || (!output.trim() && readsLocalTable(command));
  if (ending.status === 0 && (hasEntries || isEmptyTable)) return;
  throw failed({ command, ...ending, output });
}
