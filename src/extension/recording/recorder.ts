import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { counted, ENABLE_EVENTS, megabytes, RECORD_SCRIPT, timeInName } from '../../core';
import { record } from '../../node/record/record';
import type {
  BurstNotice,
  RecordingNotice,
  RecordOptions,
  RecordResult,
} from '../../node/record/types';
import type { Input } from '../../protocol/saved-state';
import { offerHelp, usableCommand } from '../capture/capture';
import { captureFolder, commandFolder, userSetting } from '../capture/settings';
import { restoreFromFiles } from '../commands/restore';
import { plain, showingErrors } from '../notices';
import { copy } from '../panel/export';
import type { Panels } from '../panel/panels';
import { inputOf } from '../sources';
import { messageOf } from '../worker-client';

const OPEN = 'Open Recording';
const COMPARE = 'Compare';
const RESTORE = 'Restore Script';
const COPY = 'Copy Command';
const STOP = 'Stop Recording';
const MENU = 'conntrack._recordingMenu';
const RESUMED_SHOWN_MS = 10_000;

interface Running {
  folder: vscode.Uri;
  stopping: AbortController;
  ended: Promise<void>;
}

async function open(folder: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand('conntrack.diagnose', folder);
}

/** What the notice's conclusion rests on, less what has made room for newer files since. */
function inputsOf({ files, others, logs }: BurstNotice): Input[] {
  const withRole = (role: Input['role'], paths: string[]): Input[] =>
    paths.map((file) => ({ ...inputOf(vscode.Uri.file(file)), role }));
  const kept = (paths: string[]): string[] => [
    ...new Set(paths.flatMap((file) => keptAs(file) ?? [])),
  ];
  return [...withRole('dump', [...files, ...kept(others)].sort()), ...withRole('log', kept(logs))];
}

const keptAs = (file: string): string | undefined =>
  [file, file.replace(/(?:_\d+)?\.log$/, '.thinned.log')].find((each) => fs.existsSync(each));

/** A button also keeps VS Code from folding the message into one line. */
async function warn(code: string, message: string): Promise<void> {
  const hasCommand = code === 'events-hidden';
  const choice = await vscode.window.showWarningMessage(
    plain(message),
    hasCommand ? COPY : 'Close',
  );
  if (choice === COPY) await copy(ENABLE_EVENTS);
}

async function tellOfEnd(folder: vscode.Uri, result: RecordResult): Promise<void> {
  const { showWarningMessage, showInformationMessage } = vscode.window;
  const tell = result.stopped === 'full' ? showWarningMessage : showInformationMessage;
  if (await tell(result.message, OPEN)) await open(folder);
}

export async function copyRecordingScript(): Promise<void> {
  await copy(RECORD_SCRIPT);
  void vscode.window.showInformationMessage(
    'Copied. Save it on the node as record.sh, and run "sh record.sh FOLDER" as root.',
  );
}

/** A window's one recording, with its item in the status bar. */
export class Recorder implements vscode.Disposable {
  private running?: Running;
  private readonly status = vscode.window.createStatusBarItem(
    'conntrack.recording',
    vscode.StatusBarAlignment.Left,
  );
  private readonly menu = vscode.commands.registerCommand(MENU, () => this.showMenu());

  constructor(
    private readonly home: vscode.Uri,
    private readonly panels: Panels,
  ) {
    this.status.name = 'Conntrack recording';
    this.status.command = MENU;
  }

  /** Resolves with the folder once the first capture is saved, or with nothing if that failed. */
  start(given?: vscode.Uri): Promise<vscode.Uri | undefined> {
    if (this.running) {
      void this.showMenu();
      return Promise.resolve(this.running.folder);
    }
    const command = usableCommand();
    if (!command) return Promise.resolve(undefined);
    const options: RecordOptions = {
      command,
      cwd: commandFolder(),
      interval: userSetting('recording.intervalSeconds'),
      maxSize: userSetting('recording.maxSizeMB'),
      timeout: userSetting('capture.timeoutSeconds'),
    };
    const name = `recording-${timeInName(Date.now())}`;
    const folder = given ?? vscode.Uri.file(path.join(captureFolder(), name));
    const stopping = new AbortController();
    return new Promise((resolve) => {
      const onNotice = (notice: RecordingNotice): void => {
        if (notice.kind === 'started') resolve(folder);
        this.show(folder, notice);
      };
      const ended = this.run(folder, { ...options, onNotice, signal: stopping.signal });
      this.running = { folder, stopping, ended };
      void ended.then(() => resolve(undefined));
    });
  }

  /** Resolves with the folder when nothing is running any more. */
  async stop(): Promise<vscode.Uri | undefined> {
    const { running } = this;
    running?.stopping.abort();
    await running?.ended;
    return running?.folder;
  }

  dispose(): void {
    void this.stop();
    this.status.dispose();
    this.menu.dispose();
  }

  private async run(folder: vscode.Uri, options: RecordOptions): Promise<void> {
    this.showStatus('$(loading~spin) Starting to record', folder.fsPath);
    await vscode.commands.executeCommand('setContext', 'conntrack.isRecording', true);
    try {
      const result = await record(folder.fsPath, options);
      // With no capture, the start was cancelled and has left nothing to tell of.
      if (result.captures > 0) void tellOfEnd(folder, result);
    } catch (error) {
      void offerHelp(messageOf(error));
    }
    this.running = undefined;
    this.status.hide();
    void vscode.commands.executeCommand('setContext', 'conntrack.isRecording', false);
  }

  private show(folder: vscode.Uri, notice: RecordingNotice): void {
    if ('files' in notice) void this.tellOfBurst(folder, notice);
    if (notice.kind === 'warning') void warn(notice.code, notice.message);
    if (notice.kind === 'resumed')
      vscode.window.setStatusBarMessage(notice.message, RESUMED_SHOWN_MS);
    if (notice.kind !== 'progress') return;
    const { bytes, captures, pins, inGap } = notice;
    const pinned = pins > 0 ? ` $(pinned) ${pins}` : '';
    const holds = `${counted(captures, 'capture')} and ${counted(pins, 'pinned incident')}`;
    const gap = inGap ? ' Something cannot be recorded just now.' : '';
    const icon = inGap ? '$(warning)' : '$(record)';
    this.showStatus(
      `${icon} Recording ${megabytes(bytes)}${pinned}`,
      `${holds} in ${folder.fsPath}.${gap}`,
    );
  }

  private async tellOfBurst(folder: vscode.Uri, notice: BurstNotice): Promise<void> {
    const choices = notice.files.length > 0 ? [RESTORE, COMPARE, OPEN] : [OPEN];
    const choice = await vscode.window.showWarningMessage(plain(notice.message), ...choices);
    if (choice === OPEN) await open(folder);
    if (choice === COMPARE) this.panels.open('compare', inputsOf(notice));
    if (choice === RESTORE)
      await showingErrors(restoreFromFiles)(this.home, inputsOf(notice), true);
  }

  private showStatus(text: string, tooltip: string): void {
    this.status.text = text;
    this.status.tooltip = tooltip;
    this.status.show();
  }

  private async showMenu(): Promise<void> {
    const folder = this.running?.folder;
    if (!folder) return;
    const placeHolder = `Recording into ${folder.fsPath}`;
    const choice = await vscode.window.showQuickPick([OPEN, STOP], { placeHolder });
    if (choice === OPEN) await open(folder);
    if (choice === STOP) await this.stop();
  }
}
