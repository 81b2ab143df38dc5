// Accounts for every file: what it was taken for, or why it was not used.
import { grouped } from '../../base/lists';
import { OF_NO_USE, unreadableFile, type Problem } from '../../base/problem';
import { say, type Sentence } from '../../base/sentence';
import { emptyListingOf } from '../../context/empty-listings';
import type { ContextPiece } from '../../context/piece';
import type { InputRecord } from '../investigation';
import { withoutMoments } from '../sorting/path-words';
import type { Sorted } from '../sorting/sort';
import type { FileContent } from './file-reader';
import { nameOf, type ReadFile } from './read-file';

const NAMED_LIKE_DUMP = /conntrack[^.]*(?:\.txt)?$/;

const OF_NO_SNAPSHOT = say(
  'elsewhere',
)`It belongs to a node or a moment that is not among those read.`;

const OF_ANOTHER_PLACE = say(
  'elsewhere',
)`It was run on another host, or in another network namespace, than the table.`;

const EMPTY_DUMP = say(
  'empty-dump',
)`it is named like a dump, and is empty. The command may have failed, or the table had no entries.`;

/** An empty listing serves the one snapshot of its folder. `records` has one for each of `files`. */
function withEmptyListings(
  records: readonly InputRecord[],
  files: readonly ReadFile[],
): InputRecord[] {
  const result = [...records];
  for (const folder of grouped(files.keys(), (at) => files[at].trail.slice(0, -1).join('/'))) {
    const snapshots = [...new Set(folder.flatMap((at) => records[at].snapshots))];
    if (snapshots.length !== 1) continue;
    for (const at of folder.filter((each) => files[each].isEmpty)) {
      const emptyListing = emptyListingOf(files[at].trail.at(-1) ?? '');
      if (emptyListing)
        result[at] = {
          ...records[at],
          takenFor: ['emptyListings'],
          snapshots,
          emptyListing,
          unused: undefined,
        };
    }
  }
  return result;
}

/** By the name of a file, the keys of the snapshots that it serves. */
function servedSnapshots({ nodes }: Sorted): Map<string, Set<string>> {
  const served = new Map<string, Set<string>>();
  for (const { key, dump, pieces } of nodes.flatMap(({ snapshots }) => snapshots)) {
    for (const { file } of dump ? [dump, ...pieces] : pieces) {
      served.set(file, (served.get(file) ?? new Set<string>()).add(key));
    }
  }
  return served;
}

function kindsIn({ content }: ReadFile): InputRecord['takenFor'] {
  const kinds = new Set<InputRecord['takenFor'][number]>();
  if (content?.reading) kinds.add('dump');
  if (content?.log ?? content?.journal) kinds.add('log');
  for (const { kind } of content?.pieces ?? []) kinds.add(kind);
  return [...kinds];
}

export function recordsOf(files: readonly ReadFile[], sorted: Sorted): InputRecord[] {
  const served = servedSnapshots(sorted);
  const logs = new Set(sorted.logs.map(({ file }) => file));
  const pieces = sorted.nodes.flatMap(({ snapshots }) => snapshots.flatMap((each) => each.pieces));
  const clusterTimes = new Set(pieces.flatMap(({ savedAt }) => savedAt ?? []));
  const datesCluster = (piece: ContextPiece): boolean =>
    piece.kind === 'origin' && piece.data.time !== undefined && clusterTimes.has(piece.data.time);
  const serves = (content: FileContent, name: string): boolean => {
    if (content.log) return logs.has(content.log.file);
    return content.journal !== undefined || served.has(name) || content.pieces.some(datesCluster);
  };
  const whyUnused = ({ content, refusal, unused, source }: ReadFile): Sentence | undefined => {
    if (!content) return refusal ?? unused;
    if (serves(content, source.name)) return undefined;
    const reasons = content.pieces.flatMap((piece) => sorted.passedOver.get(piece) ?? []);
    return reasons.at(0) ?? OF_NO_SNAPSHOT;
  };
  const records = files.map((file): InputRecord => ({
    key: file.key,
    file: file.source.name,
    path: file.source.path,
    input: file.input,
    found: file.found,
    takenFor: kindsIn(file),
    snapshots: [...(served.get(file.source.name) ?? [])],
    unused: whyUnused(file),
  }));
  return withEmptyListings(records, files);
}

/** A picture in a folder is no news. A file that is damaged or cannot be opened is. */
export function refusalProblem(file: ReadFile): Problem[] {
  const { source, refusal, found, role } = file;
  if (!refusal) return [];
  const isNamedLikeDump = NAMED_LIKE_DUMP.test(nameOf(file));
  const mayMatter = !found || role !== undefined || isNamedLikeDump;
  if (!mayMatter && ['not-text', 'not-recognized', 'failed-command'].includes(refusal.code))
    return [];
  const isFailedDump = isNamedLikeDump && refusal.code === 'failed-command';
  const isLost = role === 'dump' || isFailedDump || !OF_NO_USE.has(refusal.code);
  return [{ file: source.name, ...(isLost ? unreadableFile(refusal) : refusal) }];
}

/** A redirection leaves an empty file when its command fails. Only the name says that it was a dump. */
function emptyDumps(files: readonly ReadFile[]): Problem[] {
  const dumps = files.filter(({ content }) => content?.reading);
  const names = new Set(dumps.map((file) => withoutMoments(nameOf(file))));
  return files
    .filter((file) => file.isEmpty && names.has(withoutMoments(nameOf(file))))
    .map(({ source }) => ({ file: source.name, ...unreadableFile(EMPTY_DUMP) }));
}

/** A file that is used may hold a section that is not. */
function unusedSections(used: readonly ReadFile[], { nodes, passedOver }: Sorted): Problem[] {
  const snapshots = nodes.flatMap((node) => node.snapshots);
  const taken = new Set(snapshots.flatMap(({ pieces }) => pieces));
  const pieces = used.flatMap(({ content }) => content?.pieces ?? []);
  return pieces.flatMap((piece) => {
    if (taken.has(piece) || piece.kind === 'names' || piece.kind === 'origin') return [];
    const why = passedOver.get(piece) ?? (piece.ranIn && OF_ANOTHER_PLACE);
    return why
      ? { file: piece.file, line: piece.line, ...say(why.code)`Not used from here. ${why}` }
      : [];
  });
}

export function problemsOf(
  files: readonly ReadFile[],
  used: readonly ReadFile[],
  sorted: Sorted,
): Problem[] {
  const joins = files.flatMap(({ source, unused }) =>
    unused?.code === 'joined' ? { file: source.name, ...unused } : [],
  );
  return [
    ...files.flatMap(refusalProblem),
    ...emptyDumps(files),
    ...joins,
    ...used.flatMap(({ content }) => content?.reading?.problems ?? []),
    ...sorted.problems,
    ...unusedSections(used, sorted),
    ...used.flatMap(({ content }) => content?.problems ?? []),
    ...sorted.logs.flatMap((log) => log.problems),
  ];
}
