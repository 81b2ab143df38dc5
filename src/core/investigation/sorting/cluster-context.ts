// Cluster objects serve every node, but only at their own moment: a Service's backends change.
import type { Stamp } from '../../base/time';
import type { ContextPiece } from '../../context/piece';
import type { ReadFile } from '../inputs/read-file';
import { folderOf, type Draft } from './draft';
import { byMoment, wordsOf } from './path-words';

/** The objects that were saved at one moment. */
interface ClusterMoment {
  moments: string[];
  time?: Stamp;
  /** Named with `--context`, so it is meant for whatever dumps there are. */
  given: boolean;
  pieces: ContextPiece[];
}

function timeBeside(file: ReadFile, files: readonly ReadFile[]): Stamp | undefined {
  const pieces = files
    .filter((other) => folderOf(other) === folderOf(file))
    .flatMap(({ content }) => content?.pieces ?? []);
  const times = pieces.flatMap((piece) => (piece.kind === 'origin' ? (piece.data.time ?? []) : []));
  return times.length === 1 ? times[0] : file.origin?.time;
}

function clusterMoments(files: readonly ReadFile[]): ClusterMoment[] {
  const byMoments = new Map<string, ClusterMoment>();
  for (const file of files) {
    const pieces = file.content?.pieces.filter(({ kind }) => kind === 'names') ?? [];
    if (pieces.length === 0) continue;
    const { moments } = wordsOf(file.trail);
    const given = !file.found && file.role !== undefined;
    const key = [given, ...moments].join(' ');
    const known = byMoments.get(key) ?? {
      moments,
      time: timeBeside(file, files),
      given,
      pieces: [],
    };
    const dated = pieces.map((piece) => ({ ...piece, savedAt: piece.savedAt ?? known.time }));
    byMoments.set(key, { ...known, pieces: [...known.pieces, ...dated] });
  }
  return [...byMoments.values()].sort((a, b) => byMoment(a.moments, b.moments));
}

const isOfMoment = ({ moments }: ClusterMoment, { words }: Draft): boolean =>
  moments.every((moment) => words.moments.includes(moment));

/** Of moments that no snapshot is named for: the nearest in time, else the last. */
function nearest(choices: readonly ClusterMoment[], { origin }: Draft): ClusterMoment[] {
  const distance = ({ time }: ClusterMoment): number =>
    time && origin.time ? Math.abs(time.ms - origin.time.ms) : Number.MAX_SAFE_INTEGER;
  return choices
    .toReversed()
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, 1);
}

export function withClusterContext(drafts: readonly Draft[], files: readonly ReadFile[]): Draft[] {
  const all = clusterMoments(files);
  const unclaimed = all.filter((moment) => !drafts.some((draft) => isOfMoment(moment, draft)));
  const momentsOf = (draft: Draft): ClusterMoment[] => {
    const own = all.filter((moment) => isOfMoment(moment, draft));
    const given = unclaimed.filter((moment) => moment.given);
    if (own.length + given.length > 0) return [...own, ...given];
    return nearest(unclaimed, draft);
  };
  return drafts.map((draft) => ({
    ...draft,
    pieces: [...draft.pieces, ...momentsOf(draft).flatMap(({ pieces }) => pieces)],
  }));
}
