import { namespaceIn, namespaceName } from '../../base/source';
import type { ContextPiece } from '../../context/piece';
import type { ReadFile } from '../inputs/read-file';
import { folderOf, originWith, type Draft } from './draft';
import { stemOf, wordsOf } from './path-words';

const prefixOf = ({ trail }: ReadFile): string => stemOf(trail.at(-1) ?? '').split(/[-_. ]/)[0];
const momentOf = ({ trail }: ReadFile): string => wordsOf(trail.slice(-1)).moments.join('-');

/** Beside dumps, a file's first word tells its host. One that has several moments keeps them apart. */
function placesByName(files: readonly ReadFile[]): (file: ReadFile) => string {
  const moments = new Map<string, Set<string>>();
  for (const file of files.filter(momentOf)) {
    const known = moments.get(prefixOf(file)) ?? new Set();
    moments.set(prefixOf(file), known.add(momentOf(file)));
  }
  return (file) => {
    const prefix = prefixOf(file);
    const hasSeveral = (moments.get(prefix)?.size ?? 0) > 1;
    return hasSeveral ? `${prefix}-${momentOf(file)}` : prefix;
  };
}

/** Context that no dump took is a snapshot of its own, such as the sockets of a client. */
export function draftsWithNoDump(
  files: readonly ReadFile[],
  taken: ReadonlySet<ContextPiece>,
  all: readonly Draft[],
): Draft[] {
  const dumpFolders = new Set(all.map(({ file }) => folderOf(file)));
  const placeOf = placesByName(files);
  const places = new Map<string, { file: ReadFile; pieces: ContextPiece[] }>();
  for (const file of files) {
    const isBesideDump = dumpFolders.has(folderOf(file));
    for (const piece of file.content?.pieces ?? []) {
      if (piece.kind === 'names' || taken.has(piece)) continue;
      // A node of which there is only a database has nothing to show.
      if (piece.kind === 'ovn' && all.length > 0) continue;
      const host = piece.host ?? (isBesideDump ? placeOf(file) : '');
      const namespace = namespaceIn(piece.ranIn ?? file.ranIn);
      const place = [folderOf(file), host, ...(namespace ? [namespaceName(namespace)] : [])].join(
        '/',
      );
      const known = places.get(place) ?? { file, pieces: [] };
      known.pieces.push(piece);
      places.set(place, known);
    }
  }
  return [...places]
    .filter(([, { pieces }]) => pieces.some(({ kind }) => kind !== 'origin'))
    .map(([key, { file, pieces }]) => {
      const trail = dumpFolders.has(folderOf(file)) ? file.trail : file.trail.slice(0, -1);
      const namespace = namespaceIn(pieces[0].ranIn ?? file.ranIn);
      return {
        key,
        file,
        words: wordsOf(trail),
        origin: originWith({ ...file.origin, namespace }, pieces),
        pieces,
      };
    });
}
