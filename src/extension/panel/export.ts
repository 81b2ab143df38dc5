import fs from 'node:fs';
import os from 'node:os';
import * as vscode from 'vscode';
import { filePart, InputError, say, type Format } from '../../core';
import type { ExportRequest } from '../../protocol/worker-api';
import { plain } from '../notices';
import type { Session } from './session';
import { baseName } from '../sources';

const KINDS = [
  { format: 'markdown', label: 'Markdown', extension: 'md', description: 'for a ticket' },
  {
    format: 'csv',
    label: 'CSV',
    extension: 'csv',
    description: 'for a spreadsheet',
  },
  {
    format: 'json',
    label: 'JSON',
    extension: 'json',
    description: 'for a script',
  },
] as const;
const NOTICE_MS = 5000;
const LARGEST_TO_OPEN = 5 * 2 ** 20;

export async function copy(text: string, what = 'to the clipboard'): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage(`Copied ${what}`, NOTICE_MS);
}

export const formatOf = (uri: vscode.Uri): Format =>
  KINDS.find(({ extension }) => uri.path.endsWith(`.${extension}`))?.format ?? 'markdown';

export async function pickFormat(
  session: Session,
): Promise<Pick<ExportRequest, 'format' | 'anonymize'> | undefined> {
  const isDiagnosis = session.state.inputs.kind === 'diagnose';
  const choices = [false, true].flatMap((anonymize) =>
    KINDS.map(({ format, label, description }) => ({
      format,
      anonymize,
      label: anonymize ? `${label}, anonymized` : label,
      description: anonymize
        ? 'addresses replaced; no raw lines, hosts or file names'
        : description,
    })),
  );
  const choice = await vscode.window.showQuickPick(choices, {
    title: 'Export Report',
    placeHolder: isDiagnosis
      ? 'The report holds every finding, whatever the filter'
      : 'The report lists what the panel lists',
  });
  return choice && { format: choice.format, anonymize: choice.anonymize };
}

/** The same for every link to one file. */
function identityOf(uri: vscode.Uri): string {
  if (uri.scheme !== 'file') return uri.toString();
  const stats = fs.statSync(uri.fsPath, { throwIfNoEntry: false, bigint: true });
  return stats ? `${stats.dev}:${stats.ino}` : uri.toString();
}

export function refuseInput(session: Session, target: vscode.Uri): void {
  if (session.uris.map(identityOf).includes(identityOf(target)))
    throw new InputError(
      say(
        'is-input',
      )`${filePart(baseName(target))} is one of the inputs, and inputs are never changed. Choose another name.`,
    );
}

function askWhere({ format, anonymize }: ExportRequest): Thenable<vscode.Uri | undefined> {
  const { label, extension } = KINDS.find((kind) => kind.format === format) ?? KINDS[0];
  const folder = vscode.workspace.workspaceFolders?.at(0)?.uri ?? vscode.Uri.file(os.homedir());
  // The names differ, so that nobody sends the full report for the anonymized one.
  const name = anonymize ? 'conntrack-report-anonymized' : 'conntrack-report';
  return vscode.window.showSaveDialog({
    title: 'Export Report',
    defaultUri: vscode.Uri.joinPath(folder, `${name}.${extension}`),
    filters: { [label]: [extension] },
  });
}

export async function exportReport(
  session: Session,
  request: ExportRequest,
  destination?: vscode.Uri | 'clipboard',
): Promise<void> {
  if (destination === 'clipboard') return copy(await (await session.readyApi()).report(request));
  const target = destination ?? (await askWhere(request));
  if (!target) return;
  const api = await session.readyApi();
  refuseInput(session, target);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Writing the report' },
    async () => {
      if (target.scheme === 'file') await api.saveReport(request, target.fsPath);
      else await vscode.workspace.fs.writeFile(target, Buffer.from(await api.report(request)));
    },
  );
  if ((await vscode.workspace.fs.stat(target)).size > LARGEST_TO_OPEN)
    void vscode.window.showInformationMessage(plain(`The report is in ${target.path}.`));
  else await vscode.commands.executeCommand('vscode.open', target, vscode.ViewColumn.Beside);
}
