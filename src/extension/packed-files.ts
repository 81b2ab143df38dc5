// Shows a member of an archive, or a .gz or .xz file, as a read-only text. Nothing is written.
import fs from 'node:fs';
import * as vscode from 'vscode';
import { fileOnDisk, readPacked } from '../node/archives/read-packed';
import { startOf } from '../node/files/bytes';
import { reasonOf } from '../node/files/failures';
import { isPacking } from '../node/archives/signatures';

const SCHEME = 'conntrack-packed';
const PACKED_NAME = /\.[gx]z$/;

/** The archive that a `file:` URI leads into; else the URI itself. */
export function uriOnDisk(uri: vscode.Uri): vscode.Uri {
  const file = uri.scheme === 'file' ? fileOnDisk(uri.fsPath) : undefined;
  return file === undefined || file === uri.fsPath ? uri : vscode.Uri.file(file);
}

/** A URI that an editor can show. Its path drops `.gz`, so that the text gets its own language. */
export function viewableUri(uri: vscode.Uri): vscode.Uri {
  if (uri.scheme !== 'file') return uri;
  const isPlain = uriOnDisk(uri) === uri && !isPacking(startOf({ name: '', path: uri.fsPath }));
  if (isPlain) return uri;
  return uri.with({ scheme: SCHEME, path: uri.path.replace(PACKED_NAME, ''), query: uri.fsPath });
}

function refuseChange(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

function stat(uri: vscode.Uri): vscode.FileStat {
  const file = fileOnDisk(uri.query);
  if (file === undefined) throw vscode.FileSystemError.FileNotFound(uri);
  const { ctimeMs, mtimeMs } = fs.statSync(file);
  // The size is known only after unpacking.
  return { type: vscode.FileType.File, ctime: ctimeMs, mtime: mtimeMs, size: 0 };
}

async function readFile(uri: vscode.Uri): Promise<Uint8Array> {
  const progress = { location: vscode.ProgressLocation.Window, title: 'Conntrack: unpacking' };
  try {
    return await vscode.window.withProgress(progress, () => readPacked(uri.query));
  } catch (error) {
    throw vscode.FileSystemError.Unavailable(`It cannot be shown: ${reasonOf(error).message}`);
  }
}

export function registerPackedFiles(): vscode.Disposable {
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => new vscode.Disposable(() => undefined),
    stat,
    readFile,
    readDirectory: () => [],
    createDirectory: refuseChange,
    writeFile: refuseChange,
    delete: refuseChange,
    rename: refuseChange,
  };
  const isReadonly = new vscode.MarkdownString('This file is packed. Unpack it to change it.');
  return vscode.workspace.registerFileSystemProvider(SCHEME, provider, {
    isCaseSensitive: true,
    isReadonly,
  });
}
