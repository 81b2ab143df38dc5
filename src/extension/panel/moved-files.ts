import * as vscode from 'vscode';
import type { Inputs } from '../../protocol/saved-state';

/** Saving may change line ends and trailing blanks. */
const essenceOf = (text: string): string => text.replace(/\s+/g, ' ').trim();

/**
 * Reports files and folders that were renamed, and untitled texts that were saved under a name.
 * VS Code has no event for the latter: it saves a new file with the same text.
 */
export function onDidMove(report: (from: vscode.Uri, to: vscode.Uri) => void): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) report(oldUri, newUri);
    }),
    vscode.workspace.onDidSaveTextDocument((saved) => {
      const untitled = vscode.workspace.textDocuments.filter(({ isUntitled }) => isUntitled);
      if (untitled.length === 0) return;
      const text = essenceOf(saved.getText());
      const original = untitled.find((document) => essenceOf(document.getText()) === text);
      if (original) report(original.uri, saved.uri);
    }),
  );
}

/** `old` is the text itself, a folder above it, or the file that holds a numbered snapshot. */
function renamed(text: string, old: string, fresh: string): string {
  const hasMoved = text === old || ['/', '\\', '#'].some((next) => text.startsWith(old + next));
  return hasMoved ? fresh + text.slice(old.length) : text;
}

/** The inputs after a file or folder has moved. Undefined if none of them is concerned. */
export function afterMove(inputs: Inputs, from: vscode.Uri, to: vscode.Uri): Inputs | undefined {
  const files = inputs.files.map((input) => ({
    ...input,
    uri: renamed(input.uri, from.toString(), to.toString()),
  }));
  if (files.every(({ uri }, index) => uri === inputs.files[index].uri)) return undefined;

  // A key starts with the path of its file, or with the name of an untitled text.
  const rekey = (key: string): string => renamed(key, from.fsPath, to.fsPath);
  const byNewKey = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [rekey(key), text]));
  const { removed, removedSnapshots, order, times, nodes } = inputs.corrections;
  return {
    ...inputs,
    files,
    focus: Array.isArray(inputs.focus) ? inputs.focus.map(rekey) : inputs.focus,
    corrections: {
      removed: removed?.map(rekey),
      removedSnapshots: removedSnapshots?.map(rekey),
      order: order?.map(rekey),
      times: byNewKey(times),
      nodes: byNewKey(nodes),
    },
  };
}
