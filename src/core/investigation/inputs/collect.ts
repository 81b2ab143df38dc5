import { InputError, unreadableFile, type Problem } from '../../base/problem';
import type { RanIn } from '../../base/source';
import { namespaceOf, type Pick } from '../bundles/bundle';
import { collectionsIn, namespacesIn, type Collection } from '../bundles/folder';
import { isSosPath } from '../bundles/sosreport';
import type { FolderSummary } from '../investigation';
import { keyOfSource, type Input, type Request } from '../request';
import type { FileSystem, Listing, Obstacle } from './file-system';
import type { Candidate } from './read-file';

export interface Collected {
  candidates: Candidate[];
  folders: FolderSummary[];
  problems: Problem[];
}

const trailOf = (path: string): string[] =>
  path.split(/[\\/]/).filter((part) => part && part !== '.');

function filedUnder(path: string): RanIn | undefined {
  const name = namespaceOf(path);
  if (name) return { by: 'name', name };
  return /(?:^|\/)sos_commands\//.test(path) ? 'node' : undefined;
}

function namedFile({ source, role: given, dumpsOnly }: Input, input: number): Candidate {
  const key = keyOfSource(source);
  const trail = trailOf(key);
  const listsBackends = given === 'endpoints';
  const role = listsBackends ? 'context' : given;
  const only = role === 'dump' && !dumpsOnly ? undefined : role;
  const ranIn = filedUnder(trail.join('/'));
  return { key, source, input, role, only, listsBackends, found: false, trail, ranIn };
}

function foundFile(
  { file, role, origin }: Pick,
  collection: Collection,
  folder: Candidate,
): Candidate {
  const source = { ...file.source, origin };
  // A bundle of one moment is one snapshot, however deep its files lie.
  const within = collection.origin ? file.within.replace(/.*\//, '') : file.within;
  const trail = [...folder.trail, ...trailOf((collection.root ?? '') + within)];
  const { input, only } = folder;
  return {
    key: keyOfSource(source),
    source,
    input,
    role,
    only,
    found: true,
    trail,
    origin: collection.origin,
    ranIn: filedUnder([...folder.trail, file.within].join('/')),
  };
}

/** A sosreport has thousands of dead links. Only those that stand for a wanted file are news. */
function obstacleProblems(name: string, { obstacles }: Listing, hasBundles: boolean): Problem[] {
  const matters = ({ kind, within }: Obstacle): boolean =>
    !hasBundles ||
    isSosPath(within) ||
    (kind !== 'outside' && !/(?:^|\/)(?:etc|proc|run|usr)\//.test(within));
  return obstacles.filter(matters).map(({ within, kind, why }) => ({
    file: within ? `${name}/${within}` : name,
    ...(kind === 'unreadable' ? unreadableFile(why) : why),
  }));
}

async function collectInput(
  given: Candidate,
  request: Request,
  fileSystem: FileSystem,
): Promise<Collected> {
  const listing = await fileSystem.list(given.source);
  if (!listing) return { candidates: [given], folders: [], problems: [] };
  const name = given.source.name.replace(/(?<=.)[\\/]+$/, '');
  // A namespace is chosen among dumps. It does not narrow a folder of logs.
  const namespace = given.role === 'log' ? undefined : request.settings.namespace || undefined;
  const collections = await collectionsIn({ name, files: listing.files, fileSystem, namespace });
  const hasBundles = collections.some(({ root }) => root !== undefined);
  return {
    candidates: collections.flatMap((each) =>
      each.picks.map((pick) => foundFile(pick, each, given)),
    ),
    folders: [{ input: given.input, name, namespaces: namespacesIn(listing.files) }],
    problems: [
      ...obstacleProblems(name, listing, hasBundles),
      ...collections.flatMap(({ problems }) => problems),
    ],
  };
}

/** A file counts once, however it is reached. Only a dump that is named twice stands twice. */
function withUniqueKeys(candidates: readonly Candidate[]): Candidate[] {
  const named = candidates.filter(({ found }) => !found);
  const namedKeys = new Set(named.filter(({ role }) => role !== 'log').map(({ key }) => key));
  const earlier = new Map<string, Candidate[]>();
  return candidates.flatMap((candidate) => {
    const { key, role, found, listsBackends } = candidate;
    const copies = earlier.get(key) ?? [];
    const isRepeat = copies.some(
      (copy) => found || (copy.role === role && copy.listsBackends === listsBackends),
    );
    if (role !== 'dump' && (isRepeat || (found && namedKeys.has(key)))) return [];
    earlier.set(key, [...copies, candidate]);
    return copies.length === 0 ? candidate : { ...candidate, key: `${key} (${copies.length + 1})` };
  });
}

/** Replaces each folder among the inputs by the files in it that may matter. */
export async function collect(request: Request, fileSystem: FileSystem): Promise<Collected> {
  const parts: Collected[] = [];
  for (const given of request.inputs.map(namedFile)) {
    try {
      parts.push(await collectInput(given, request, fileSystem));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      parts.push({
        candidates: [{ ...given, refusal: error.sentence }],
        folders: [],
        problems: [],
      });
    }
  }
  return {
    candidates: withUniqueKeys(parts.flatMap((part) => part.candidates)),
    folders: parts.flatMap((part) => part.folders),
    problems: parts.flatMap((part) => part.problems),
  };
}
