// Finds the files that are context for one text, which was opened or named alone.
import fs from 'node:fs';
import path from 'node:path';
import { appearanceOf, namespaceOf, recordedName, type Input } from '../../core';
import { readStart } from './text';

/** A folder with more is no incident's, and each file costs a look at its start. */
const MOST_LOOKED_AT = 200;
/** `ct-zone-list`. It is read as a log, and names the zones of the dump beside it. */
const ZONE_LIST = /^\S+_[sd]nat \d+\r?$/m;
const IN_SOSREPORT = /^(.+)[\\/]sos_commands[\\/]/;

export interface Neighbours {
  inputs: Input[];
  /** In a sosreport, the network namespace that the text is of. */
  namespace?: string;
}

/** Each capture of a recording has its own context, and there are thousands. */
function filesBeside(file: string): string[] {
  const folder = path.dirname(file);
  try {
    const names = fs.readdirSync(folder).filter((name) => name[0] !== '.' && !recordedName(name));
    const files = names.sort().map((name) => path.join(folder, name));
    return files.filter((other) => other !== file).slice(0, MOST_LOOKED_AT);
  } catch {
    // The text itself may still be in its editor.
    return [];
  }
}

function stampOf(file: string): string | undefined {
  try {
    const stat = fs.statSync(file);
    return stat.isFile() ? [file, stat.size, stat.mtimeMs].join() : undefined;
  } catch {
    // A dead link is no context.
    return undefined;
  }
}

/** Changes whenever `neighboursOf` may give something else, and costs far less. */
export const revisionBeside = (file: string): string => filesBeside(file).map(stampOf).join();

/**
 * Of another dump only the start is given. That is enough for `rules-before.txt` to go with
 * `before.txt`, and not with the `after.txt` that is open.
 */
export async function inputFor(file: string): Promise<Input[]> {
  const source = { name: file, path: file };
  const start = await readStart(source);
  const appearance = appearanceOf(start);
  if (appearance === 'context' || (appearance === 'unknown' && ZONE_LIST.test(start)))
    return [{ source }];
  const text = start.slice(0, start.lastIndexOf('\n') + 1) || start;
  return appearance === 'entries' ? [{ source: { name: file, text } }] : [];
}

export async function neighboursOf(file: string): Promise<Neighbours> {
  const report = IN_SOSREPORT.exec(file)?.[1];
  if (report) {
    const source = { name: report, path: report };
    return { inputs: [{ source, role: 'context' }], namespace: namespaceOf(file) };
  }
  const inputs: Input[] = [];
  for (const other of filesBeside(file).filter(stampOf)) inputs.push(...(await inputFor(other)));
  return { inputs };
}
