import type { Dump } from '../dump/dumps';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import { UNNAMED_NODE } from '../investigation/sorting/nodes';
import { deleteCommands, type Deletion } from '../shell/delete-commands';
import type { Place } from '../shell/place';
import { entryAt, type Entry } from '../table/entry';
import type { Entries, Sighting } from './sighting';

const DATAPATH = /\b(?:system|netdev)@[a-z][a-z-]*[a-z]/;

/** The datapath that the dump's command names, in a prompt or, as sos has it, in the file's name. */
function datapathOf({ file, table }: Dump, { readings }: Investigation): string | undefined {
  const prose = readings.find((reading) => reading.file === file)?.prose ?? [];
  const prompt = prose.findLast(
    ({ line, text }) => line < table.line[0] && text.includes('dump-conntrack'),
  );
  return DATAPATH.exec(prompt?.text ?? file)?.[0];
}

/** Where a snapshot's table is. */
export function placeOf(snapshot: DumpSnapshot, investigation: Investigation): Place {
  const { node, namespace, dump } = snapshot;
  const isOneOfSeveral = investigation.nodes.length > 1 || investigation.choices.nodes.length > 1;
  return {
    node: isOneOfSeveral || node !== UNNAMED_NODE ? node : undefined,
    namespace,
    datapath: datapathOf(dump, investigation),
  };
}

function* entriesIn({ snapshot, rows }: Entries): Generator<Entry> {
  for (const row of rows) yield entryAt(snapshot.dump.table, row);
}

/** The one source of commands that delete entries. Anonymised addresses are another network's. */
export function deletionOf(all: readonly Entries[], investigation: Investigation): Deletion {
  const deletions = (investigation.isAnonymized ? [] : all).map((entries) => {
    const { snapshot } = entries;
    const place = placeOf(snapshot, investigation);
    return deleteCommands(entriesIn(entries), snapshot.dump.tracker.name, place);
  });
  return {
    lines: deletions.flatMap(({ lines }) => lines),
    commandCount: deletions.reduce((count, each) => count + each.commandCount, 0),
    leftOut: deletions.reduce((count, each) => count + each.leftOut, 0),
  };
}

/** For an entry that the user has picked. Undefined if no command is safe. */
export function deletionOfEntry(
  { snapshot, row }: Sighting,
  investigation: Investigation,
): string | undefined {
  return deletionOf([{ snapshot, rows: [row] }], investigation).lines.join('\n') || undefined;
}
