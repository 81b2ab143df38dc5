// Restore Script opens the script in an editor. Nothing here ever runs it.
import os from 'node:os';
import * as vscode from 'vscode';
import type { Input } from '../../protocol/saved-state';
import { plain } from '../notices';
import { refuseInput } from '../panel/export';
import type { Panels } from '../panel/panels';
import { Session } from '../panel/session';
import { isDump } from '../picking/candidates';
import { pickDump } from '../picking/pickers';
import { activeUri, inputOf } from '../sources';
import { isFromExplorer, urisIn } from './arguments';

const TITLE = 'Restore Script';
/** VS Code backs an untitled text up at every change, and stalls on a much larger one. */
const LARGEST_UNTITLED = 10 * 2 ** 20;

async function openUntitled(content: string, viewColumn: vscode.ViewColumn): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ language: 'shellscript', content });
  await vscode.window.showTextDocument(document, { viewColumn });
}

async function save(script: string, session: Session): Promise<boolean> {
  const folder = vscode.workspace.workspaceFolders?.at(0)?.uri ?? vscode.Uri.file(os.homedir());
  const target = await vscode.window.showSaveDialog({
    title: `${TITLE}: it is too large for an editor`,
    defaultUri: vscode.Uri.joinPath(folder, 'restore.sh'),
  });
  if (!target) return false;
  refuseInput(session, target);
  await vscode.workspace.fs.writeFile(target, Buffer.from(script));
  return true;
}

/** `from`: the key of the snapshot to take the entries from. */
export async function openRestoreScript(
  session: Session,
  from: string | undefined,
  column = vscode.ViewColumn.Beside,
): Promise<void> {
  const { script, about } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Writing the restore script' },
    async () => (await session.readyApi()).restore(from),
  );
  if (script && script.length <= LARGEST_UNTITLED) await openUntitled(script, column);
  else if (script && !(await save(script, session))) return;
  // A button keeps VS Code from folding the message into one line.
  void vscode.window.showInformationMessage(plain(about), 'Close');
}

/** With `isFromFirst`, the first dump is known to be the one from before the flush. */
export async function restoreFromFiles(
  home: vscode.Uri,
  files: Input[],
  isFromFirst = false,
): Promise<void> {
  const inputs = { kind: 'compare' as const, files, settings: {}, corrections: {} };
  const session = new Session(0, { key: '', inputs }, home);
  try {
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Reading the dumps' },
      () => session.readyApi(),
    );
    const first = session.state.overview?.tracks.at(0)?.snapshots.at(0);
    await openRestoreScript(
      session,
      isFromFirst ? first?.key : undefined,
      vscode.ViewColumn.Active,
    );
  } finally {
    session.dispose();
  }
}

/** The files that are given; else the panel of the open dump, that dump, or the latest panel. */
export async function restoreScript(
  home: vscode.Uri,
  panels: Panels,
  args: readonly unknown[],
): Promise<void> {
  const given = urisIn(args);
  const role = isFromExplorer(args) ? undefined : 'dump';
  if (given.length > 0)
    return restoreFromFiles(
      home,
      given.map((uri) => ({ ...inputOf(uri), role })),
    );

  const active = activeUri();
  const dump = active && (await isDump(active)) ? active : undefined;
  const panel = dump ? panels.showing(dump).at(0)?.panel : panels.latest;
  if (panel) return openRestoreScript(panel.session, panel.session.state.overview?.restoreFrom);
  const uris = dump ? [dump] : await pickDump();
  if (uris) await restoreFromFiles(home, uris.map(inputOf));
}
