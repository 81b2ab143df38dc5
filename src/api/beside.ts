import fs from 'node:fs';
import { normalize } from 'node:path';
import { select, SELECTIONS } from '../core';
import { inputFor, neighboursOf } from '../node/files/neighbours';
import { createLoader, type HostInput, type HostOptions } from './investigate';

/** Neither a pipe nor a file of /proc has a size. */
function isSaved(path: string): boolean {
  try {
    const stat = fs.statSync(path);
    return stat.isFile() && stat.size > 0;
  } catch {
    // Reading it gives the reason.
    return false;
  }
}

/** Gives a dump that was named alone the files beside it that are its own, as the editor does. */
export async function withContextBeside(
  dumps: readonly HostInput[],
  options: HostOptions,
): Promise<HostOptions> {
  const [dump] = dumps as [HostInput?];
  const typed = typeof dump === 'string' ? dump : dump && 'path' in dump ? dump.path : undefined;
  // Its neighbours' paths are normalised, and under another spelling it would seem to lie elsewhere.
  const path = typed && normalize(typed);
  if (dumps.length > 1 || options.context?.length || path === undefined || !isSaved(path))
    return options;
  const { inputs, namespace } = await neighboursOf(path);
  const report = inputs.find(({ role }) => role === 'context');
  if (report)
    return { ...options, namespace: options.namespace ?? namespace, context: [report.source] };
  const own = (await inputFor(path)).at(0);
  if (own?.source.text === undefined || inputs.every(({ source }) => source.path === undefined))
    return options;

  const loaded = await createLoader().load({
    inputs: [own, ...inputs],
    settings: {},
    now: Date.now(),
  });
  const { snapshots } = select(loaded, SELECTIONS.diagnose);
  const pieces = snapshots.flatMap((snapshot) =>
    snapshot.dump?.file === path ? snapshot.pieces : [],
  );
  const files = new Set(pieces.map(({ file }) => file));
  files.delete(path);
  return { ...options, context: [...files] };
}
