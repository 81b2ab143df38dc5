import type { Origin } from '../../base/source';
import type { ContextPiece } from '../../context/piece';
import type { Dump } from '../../dump/dumps';
import type { Candidate } from '../inputs/read-file';
import type { Doubt } from '../ownership';
import type { PathWords } from './path-words';

/** A snapshot that has no node or place in time yet. */
export interface Draft {
  key: string;
  /** The file of its dump or, with none, of its first context. */
  file: Candidate;
  words: PathWords;
  dump?: Dump;
  origin: Origin;
  pieces: readonly ContextPiece[];
  /** Its dump joins the tables of several nodes or namespaces, so no node's context fits it. */
  isMixed?: boolean;
  /** Those of its pieces whose file is named for what may be another node or moment. */
  misnamed?: ReadonlyMap<ContextPiece, Doubt>;
}

export const folderOf = ({ trail }: Candidate): string => trail.slice(0, -1).join('/');

/** Those of the words that some of the lists lack. */
export function tellingWords(lists: readonly (readonly string[])[]): string[] {
  const all = [...new Set(lists.flat())];
  return all.filter((word) => !lists.every((list) => list.includes(word)));
}

/** The first of the pieces that says when or where counts. */
export function originWith(own: Origin, pieces: readonly ContextPiece[]): Origin {
  const stated = pieces.flatMap((piece) => (piece.kind === 'origin' ? piece.data : []));
  const prompted = pieces.find(({ host }) => host !== undefined);
  return {
    ...own,
    time: own.time ?? stated.find(({ time }) => time)?.time,
    host: own.host ?? stated.find(({ host }) => host)?.host ?? prompted?.host,
  };
}
