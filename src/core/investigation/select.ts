// Makes an investigation of what was loaded, as one command needs it. Nothing more is read.
import type { Loaded, ReadFile } from './inputs/read-file';
import { problemsOf, recordsOf } from './inputs/records';
import { refuseUnfitInputs, sift } from './inputs/sift';
import { investigationOf, type Investigation } from './investigation';
import type { Selection } from './selection';
import { withDumps } from './sorting/dump-drafts';
import { sortFiles, type Sorted } from './sorting/sort';

/** An input that is of no use is listed so, as a panel wants it. */
export function select(loaded: Loaded, selection: Selection): Investigation {
  const files = withDumps(sift(loaded.files, selection), selection);
  return assemble(loaded, files, sortFiles(files, loaded, selection));
}

/** An input that is of no use, or a node that is not there, is refused with an `InputError`. */
export function selectOrRefuse(loaded: Loaded, selection: Selection): Investigation {
  const files = withDumps(sift(loaded.files, selection), selection);
  refuseUnfitInputs(files, loaded);
  const sorted = sortFiles(files, loaded, selection);
  if (sorted.missingNode) throw sorted.missingNode;
  return assemble(loaded, files, sorted);
}

function assemble(loaded: Loaded, files: readonly ReadFile[], sorted: Sorted): Investigation {
  const { folders, options } = loaded;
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
    problems: [...loaded.problems, ...problemsOf(files, used, sorted)],
  });
}
