import type { Entries } from '../../connections/sighting';
import { deleteCommands, type Deletion } from '../../shell/delete-commands';
import { entryAt, type Entry } from '../../table/entry';
import type { Finding } from '../finding';

/** What to run on one node. */
export interface Fix extends Deletion {
  node: string;
}

function* entriesIn({ snapshot, rows }: Entries): Generator<Entry> {
  for (const row of rows) yield entryAt(snapshot.dump.table, row);
}

/** The commands that delete all of a finding's entries and no other. None where that is no cure. */
export function fixesOf({ curedByDeleting, entries }: Finding): Fix[] {
  if (!curedByDeleting) return [];
  return entries.map((own) => ({
    node: own.snapshot.node,
    ...deleteCommands(entriesIn(own), own.snapshot.dump.tracker.name),
  }));
}

/**
 * A name is text from a file. Not every shell takes `#` for a comment, so nothing in it may act.
 */
const plainName = (name: string): string => name.replaceAll(/[^\w.-]/g, '_');

/** The fixes as lines for a shell. Comments say where to run them, and what they leave out. */
export function fixLines(fixes: readonly Fix[], namesNodes: boolean): string[] {
  return fixes.flatMap(({ node, commands, leftOut }) => [
    ...(namesNodes ? [`# On ${plainName(node)}:`] : []),
    ...commands,
    ...(leftOut > 0 ? [`# Entries that no command can single out: ${leftOut}`] : []),
  ]);
}
