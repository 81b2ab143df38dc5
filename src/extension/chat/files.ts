import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';

/** A file, a folder or an unsaved text that a model has named. */
export interface NamedFile {
  /** As the model wrote it. */
  given: string;
  uri: vscode.Uri;
  isFolder: boolean;
}

/** In a virtual workspace, a model knows a file by its URI or by that URI's path. */
function placeIn(folder: vscode.Uri, given: string): vscode.Uri {
  const name = given.startsWith(`${folder.scheme}:`) ? vscode.Uri.parse(given).path : given;
  return folder.with({ path: path.posix.resolve('/', folder.path, name) });
}

function candidatesFor(given: string): vscode.Uri[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  const inFolders = folders.map((folder) =>
    folder.scheme === 'file'
      ? vscode.Uri.file(path.resolve(folder.fsPath, given))
      : placeIn(folder, given),
  );
  return path.isAbsolute(given) ? [vscode.Uri.file(given), ...inFolders] : inFolders;
}

/** Links are followed here, so that the user is asked about the file that is really read. */
function onDisk(given: string, file: string): NamedFile | undefined {
  if (!fs.existsSync(file)) return undefined;
  const stat = fs.statSync(file);
  // A pipe or a device may never end.
  if (!stat.isFile() && !stat.isDirectory()) return undefined;
  return { given, uri: vscode.Uri.file(fs.realpathSync(file)), isFolder: stat.isDirectory() };
}

async function inVirtualFolder(given: string, uri: vscode.Uri): Promise<NamedFile | undefined> {
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  if (!stat) return undefined;
  if (stat.type & vscode.FileType.File) return { given, uri, isFolder: false };
  throw new Error(`${JSON.stringify(given)} is a folder of a virtual workspace. Name its files.`);
}

export async function findFile(given: string): Promise<NamedFile> {
  const paste = vscode.workspace.textDocuments.find(
    ({ isUntitled, fileName }) => isUntitled && fileName === given,
  );
  if (paste) return { given, uri: paste.uri, isFolder: false };

  for (const uri of candidatesFor(given)) {
    const found =
      uri.scheme === 'file' ? onDisk(given, uri.fsPath) : await inVirtualFolder(given, uri);
    if (found) return found;
  }
  const advice = 'Give an absolute path, or one relative to the workspace folder.';
  throw new Error(`${JSON.stringify(given)} is no file or folder. ${advice}`);
}
