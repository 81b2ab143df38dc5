import * as vscode from 'vscode';
import { looksLikeDump } from '../../core';
import { readStart } from '../../node/files/text';
import { activeUri, baseName, documentOf, LANGUAGE, openTabs } from '../sources';

// Finds the files that a picker proposes. Folders are listed directly, as file search is not
// available everywhere.

export interface Candidate {
  uri: vscode.Uri;
  kind: 'dump' | 'log' | 'bundle' | 'folder' | 'other';
}

const MOST_FILES = 200;
const MOST_FOLDERS = 40;
const WORKSPACE_DEPTH = 2;
const SNIFFED_LINES = 100;
const SNIFFED_LENGTH = 8192;
/** A few entries settle it, and each costs a pass through the grammar. */
const FIRST_GLANCE = 2048;

const MEDIA = /\.(?:png|jpe?g|gif|svg|pdf|bz2|zst|pcap(?:ng)?|vsix)$/i;
const SOURCE_CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|[ch]|lock)$/i;
const LOG_NAME =
  /\.log\b|conf\.db|events?\b|conntrack-E|zone-list|list-bridge|journal|messages|syslog/i;
const ARCHIVE_NAME = /\.(?:zip|tgz|tar(?:\.[gx]z)?)$/i;
const BUNDLE_NAME = /^(?:sosreport|must-gather)/;

async function startOf(uri: vscode.Uri): Promise<string> {
  const text = documentOf(uri)?.getText(new vscode.Range(0, 0, SNIFFED_LINES, 0));
  if (text !== undefined) return text.slice(0, SNIFFED_LENGTH);
  return uri.scheme === 'file' ? readStart({ name: uri.path, path: uri.fsPath }) : '';
}

export async function isDump(uri: vscode.Uri): Promise<boolean> {
  if (documentOf(uri)?.languageId === LANGUAGE) return true;
  const start = await startOf(uri);
  return looksLikeDump(start.slice(0, FIRST_GLANCE)) || looksLikeDump(start);
}

async function kindOf(uri: vscode.Uri): Promise<Candidate['kind']> {
  // Events are entries too, but serve as a log.
  if (LOG_NAME.test(baseName(uri))) return 'log';
  return (await isDump(uri)) ? 'dump' : 'other';
}

async function childrenOf(folder: vscode.Uri): Promise<[string, vscode.FileType][]> {
  try {
    const children = await vscode.workspace.fs.readDirectory(folder);
    return children.filter(([name]) => !name.startsWith('.') && name !== 'node_modules');
  } catch {
    return [];
  }
}

interface Found {
  files: vscode.Uri[];
  bundles: vscode.Uri[];
  folders: vscode.Uri[];
}

/** Breadth first, and no deeper than each folder's `depth`. */
async function search(starts: readonly { folder: vscode.Uri; depth: number }[]): Promise<Found> {
  const found: Found = { files: [], bundles: [], folders: [] };
  const queue = [...starts];
  for (let index = 0; index < Math.min(queue.length, MOST_FOLDERS); index++) {
    const { folder, depth } = queue[index];
    for (const [name, type] of await childrenOf(folder)) {
      const uri = vscode.Uri.joinPath(folder, name);
      if (ARCHIVE_NAME.test(name)) {
        found.bundles.push(uri);
      } else if (type & vscode.FileType.File) {
        if (!MEDIA.test(name) && !SOURCE_CODE.test(name)) found.files.push(uri);
      } else if (BUNDLE_NAME.test(name)) {
        found.bundles.push(uri);
      } else if (type === vscode.FileType.Directory && depth > 0) {
        found.folders.push(uri);
        queue.push({ folder: uri, depth: depth - 1 });
      }
    }
  }
  return found;
}

/** The dumps in the same folder as a file. */
export async function dumpsBeside(uri: vscode.Uri): Promise<vscode.Uri[]> {
  const { files } = await search([{ folder: vscode.Uri.joinPath(uri, '..'), depth: 0 }]);
  const dumps: vscode.Uri[] = [];
  for (const file of files.slice(0, MOST_FILES))
    if ((await kindOf(file)) === 'dump') dumps.push(file);
  return dumps;
}

function distinct(uris: readonly vscode.Uri[]): vscode.Uri[] {
  return [...new Map(uris.map((uri) => [uri.toString(), uri])).values()];
}

/** Open files first, then those beside `near`, then those near the top of the workspace. */
export async function findCandidates(near: readonly vscode.Uri[] = []): Promise<Candidate[]> {
  const open = [activeUri() ?? [], openTabs()].flat();
  const saved = [...near, ...open].filter(({ scheme }) => scheme !== 'untitled');
  const beside = distinct(saved.map((uri) => vscode.Uri.joinPath(uri, '..')));
  const workspace = vscode.workspace.workspaceFolders ?? [];
  const { files, bundles, folders } = await search([
    ...beside.map((folder) => ({ folder, depth: 0 })),
    ...workspace.map(({ uri }) => ({ folder: uri, depth: WORKSPACE_DEPTH })),
  ]);

  const candidates: Candidate[] = [];
  for (const uri of distinct([...open, ...files]).slice(0, MOST_FILES)) {
    candidates.push({ uri, kind: await kindOf(uri) });
  }
  for (const uri of distinct(bundles)) candidates.push({ uri, kind: 'bundle' });
  for (const uri of distinct(folders)) candidates.push({ uri, kind: 'folder' });
  return candidates;
}
