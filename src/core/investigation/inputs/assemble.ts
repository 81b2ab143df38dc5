import type { Problem } from '../../base/problem';
import { investigationOf, type FolderSummary, type Investigation } from '../investigation';
import type { Request } from '../request';
import type { Options } from '../settings';
import { sortFiles } from '../sorting/sort';
import type { ReadFile } from './loader';
import { problemsOf, recordsOf } from './records';
import { refuseUnfitInputs, sift } from './sift';

/** All that was read for a request. */
export interface ReadInputs {
  files: readonly ReadFile[];
  folders: readonly FolderSummary[];
  /** With the folders themselves. */
  problems: readonly Problem[];
}

/** The second half of loading, which reads nothing more. */
export function assemble(read: ReadInputs, request: Request, options: Options): Investigation {
  const { folders } = read;
  const files = sift(read.files, request);
  if (!request.tolerant) refuseUnfitInputs(files, read, request);

  const sorted = sortFiles(files, request, options);
  const inputs = recordsOf(files, sorted);
  const used = files.filter((_, index) => !inputs[index].unused);
  const namespaces = new Set(folders.flatMap((folder) => folder.namespaces));
  return investigationOf({
    nodes: sorted.nodes,
    logs: sorted.logs,
    readings: used.flatMap(({ content }) => content?.reading ?? []),
    journals: used.flatMap(({ content }) => content?.journal ?? []),
    inputs,
    folders,
    choices: { nodes: sorted.nodeChoices, namespaces: [...namespaces] },
    options,
    problems: [...read.problems, ...problemsOf(files, used, sorted)],
  });
}
