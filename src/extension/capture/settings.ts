import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { InputError, joined, say } from '../../core';
import { withHome, type CommandLine } from '../../node/capture/command-line';

/** A workspace must never choose what is run. The settings' scope says so too. */
export function userSetting<T>(name: string): T {
  const setting = vscode.workspace.getConfiguration('conntrack').inspect<T>(name);
  return (setting?.globalValue ?? setting?.defaultValue) as T;
}

const isCommandLine = (value: unknown): value is CommandLine =>
  Array.isArray(value) && value.every((word) => typeof word === 'string');

/** Never a workspace's folder, whose files a relative path in the command could then name. */
export const commandFolder = (): string => os.homedir();

/** Throws an `InputError`. */
export function captureCommand(): CommandLine {
  if (!vscode.workspace.isTrusted) {
    throw new InputError(
      say('untrusted')`Capturing runs a program, so it works only in a trusted workspace.`,
    );
  }
  const command = userSetting('capture.command');
  if (isCommandLine(command)) return command;
  throw new InputError(
    joined('bad-setting', [
      'The setting conntrack.capture.command must be a list of arguments, ',
      'such as ["sudo", "-n", "${script}"].',
    ]),
  );
}

export function captureFolder(): string {
  const workspace = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === 'file');
  const base = workspace?.uri.fsPath ?? os.homedir();
  const folder = userSetting<string>('capture.folder')
    .replace('${userHome}', () => os.homedir())
    .replace('${workspaceFolder}', () => base);
  return path.resolve(base, withHome(folder));
}

/** These settings belong to the machine that runs the command, so a remote window has its own. */
export async function openCaptureSettings(): Promise<void> {
  const command = vscode.env.remoteName
    ? 'workbench.action.openRemoteSettings'
    : 'workbench.action.openSettings';
  await vscode.commands.executeCommand(command, { query: 'conntrack.capture' });
}
