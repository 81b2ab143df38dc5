import { filePart, hostPart, joined, say, type Sentence } from '../base/sentence';
import { counted } from '../base/words';
import type { SnapshotSubject, Subject } from '../connections/subject';
import type { Investigation } from '../investigation/investigation';

/** So few entries were picked out by hand. */
const LARGEST_EXCERPT = 20;
const MOST_EMPTY_TABLES = 2;

const SEE_PROBLEMS = say('see-problems')`See also the problems that are listed with the inputs.`;

const entryCount = ({ snapshots }: Investigation): number =>
  snapshots.reduce((size, { dump }) => size + (dump?.table.size ?? 0), 0);

export const isExcerpt = (investigation: Investigation): boolean =>
  entryCount(investigation) <= LARGEST_EXCERPT;

function emptyTable({ node, snapshot, tracks }: SnapshotSubject): Sentence {
  const table = say('empty-table')`The table in ${filePart(snapshot.label)} is empty`;
  if (tracks) return say('emptied-table')`${table}, though it had entries before.`;
  const hasConnections = snapshot.context.sockets?.list.some(({ peer }) => peer.address);
  if (!hasConnections) return say('empty-table')`${table}.`;
  return joined('tracks-nothing', [
    hostPart(node.name),
    ' tracks nothing: its table is empty beside open sockets.',
  ]);
}

function fewEntries({ latest, investigation }: Subject): Sentence[] {
  const count = entryCount(investigation);
  if (count === 0 || !isExcerpt(investigation)) return [];
  const areEvents = latest.every(({ dump }) => dump.notSnapshot === 'events');
  const given = areEvents
    ? counted(count, 'event was', 'events were')
    : counted(count, 'entry was', 'entries were');
  return [say('few-entries')`Only ${given} given, so nothing is known of other connections.`];
}

function partOfTable({ latest }: Subject): Sentence[] {
  const label = latest.find(({ dump }) => dump.partial)?.dump.label;
  return label ? [say('part-of-table')`${filePart(label)} is only a part of its table.`] : [];
}

function unread({ inputs, problems }: Investigation): Sentence[] {
  const unused = inputs.filter((input) => input.unused && input.takenFor.length === 0).length;
  return [
    ...(unused > 0
      ? [say('unused-files')`${counted(unused, 'file was', 'files were')} not used.`]
      : []),
    ...(problems.some(({ line }) => line !== undefined) ? [SEE_PROBLEMS] : []),
  ];
}

/** Why finding nothing says less than it seems to. */
export function reservations(subject: Subject): Sentence[] {
  const empty = subject.latest.filter(({ table }) => table.size === 0);
  const emptiedFirst = empty.toSorted((a, b) => Number(b.tracks) - Number(a.tracks));
  return [
    ...emptiedFirst.slice(0, MOST_EMPTY_TABLES).map(emptyTable),
    ...fewEntries(subject),
    ...partOfTable(subject),
    ...unread(subject.investigation),
  ];
}
