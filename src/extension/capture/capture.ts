import * as vscode from 'vscode';
import { CAPTURE_COMMAND, listed } from '../../core';
import { capture, type Capture, type CaptureRequest } from '../../node/capture/capture';
import type { CommandLine } from '../../node/capture/command-line';
import { plain } from '../notices';
import { copy } from '../panel/export';
import type { Panels } from '../panel/panels';
import { baseName, inputOf } from '../sources';
import { messageOf } from '../worker-client';
import {
  captureCommand,
  captureFolder,
  commandFolder,
  openCaptureSettings,
  userSetting,
} from './settings';

const LAST_CAPTURE = 'lastCapture';
const MOST_MISSING_NAMED = 3;

export async function copyCaptureCommand(): Promise<void> {
  await copy(CAPTURE_COMMAND);
  void vscode.window.showInformationMessage(
    'Copied. Run it as root on the node, if you can once before the event and once after.',
  );
}

export async function offerHelp(message: string): Promise<void> {
  const choice = await vscode.window.showErrorMessage(
    plain(message),
    'Open Settings',
    'Copy Capture Command',
  );
  if (choice === 'Open Settings') await openCaptureSettings();
  else if (choice) await copyCaptureCommand();
}

/** Undefined if the setting is wrong, which it says. */
export function usableCommand(): CommandLine | undefined {
  try {
    return captureCommand();
  } catch (error) {
    // No setting mends an untrusted workspace.
    if (!vscode.workspace.isTrusted) throw error;
    void offerHelp(messageOf(error));
    return undefined;
  }
}

async function lastCapture(memory: vscode.Memento): Promise<vscode.Uri | undefined> {
  const remembered = memory.get<string>(LAST_CAPTURE);
  if (remembered === undefined) return undefined;
  const uri = vscode.Uri.parse(remembered);
  return vscode.workspace.fs.stat(uri).then(
    () => uri,
    () => undefined,
  );
}

async function offerNext(
  panels: Panels,
  { file, missing }: Capture,
  previous: vscode.Uri | undefined,
): Promise<void> {
  const uri = vscode.Uri.file(file);
  const commands = missing.map(({ command }) => command);
  const without = commands.length > 0 ? `, without ${listed(commands, MOST_MISSING_NAMED)}` : '';
  const next = previous
    ? `Compare it with ${baseName(previous)}?`
    : 'Capture again after the event to compare.';
  const choice = await vscode.window.showInformationMessage(
    plain(`Saved ${baseName(uri)}${without}. ${next}`),
    ...(previous ? ['Compare'] : []),
    'Analyze',
  );
  if (choice === 'Compare' && previous) panels.open('compare', [previous, uri].map(inputOf));
  else if (choice) panels.open('analyze', [inputOf(uri)]);
}

/** Undefined when it failed, which it says, or was cancelled. */
async function captureWithProgress(request: CaptureRequest): Promise<Capture | undefined> {
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: 'Capturing the conntrack table',
    cancellable: true,
  };
  return vscode.window.withProgress(progress, async (_, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    try {
      return await capture({ ...request, signal: cancelled.signal });
    } catch (error) {
      if (!token.isCancellationRequested) void offerHelp(messageOf(error));
      return undefined;
    }
  });
}

/** Returns the new file. */
export async function captureSnapshot(
  panels: Panels,
  memory: vscode.Memento,
  folder?: vscode.Uri,
): Promise<vscode.Uri | undefined> {
  const command = usableCommand();
  if (!command) return undefined;
  const captured = await captureWithProgress({
    command,
    cwd: commandFolder(),
    folder: folder?.fsPath ?? captureFolder(),
    timeoutSeconds: userSetting('capture.timeoutSeconds'),
  });
  if (!captured) return undefined;
  const uri = vscode.Uri.file(captured.file);
  const previous = await lastCapture(memory);
  await memory.update(LAST_CAPTURE, uri.toString());
  void offerNext(panels, captured, previous);
  return uri;
}
