import * as vscode from 'vscode';
import type { EntryHints, EntryNote, RuleLens } from '../core';
import type { OpenText, InspectionOrRefusal } from '../protocol/editor-api';
import { nameOf, openTextOf, savedText } from './editor/open-text';
import { showError } from './notices';
import { documentOf, LANGUAGE } from './sources';
import { messageOf, WorkerClient, type Remote } from './worker-client';

/** Typing pauses for longer than this before a text is read again. */
const SETTLE_MS = 400;
/** Nobody pastes two larger dumps together, so such a file is not read just to find that out. */
const LARGEST_PASTE = 20 * 2 ** 20;

export interface Inspected {
  document: vscode.TextDocument;
  /** Absent when the document was closed, or is no longer a dump. */
  outcome?: InspectionOrRefusal;
}

const isDump = ({ languageId }: vscode.TextDocument): boolean => languageId === LANGUAGE;

/** Reads every open dump in the background, with its context, and again after each change. */
export class Inspector implements vscode.Disposable {
  /** By name, the latest reading that was asked for. */
  private readonly outcomes = new Map<
    string,
    { version: number; outcome: Promise<InspectionOrRefusal> }
  >();
  /** The names that the worker holds something for. */
  private readonly held = new Set<string>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly changed = new vscode.EventEmitter<Inspected>();
  readonly onDidChange = this.changed.event;
  private readonly worker: WorkerClient;
  private readonly subscriptions: vscode.Disposable[];

  constructor(home: vscode.Uri) {
    this.worker = new WorkerClient(vscode.Uri.joinPath(home, 'dist', 'worker.js').fsPath, {
      died: (message) => {
        this.outcomes.clear();
        showError(`${message} Another starts when it is next needed.`);
      },
    });
    const { window, workspace } = vscode;
    // Any of these may mean that a file beside a dump has changed.
    const refresh = (): void => {
      for (const { document } of window.visibleTextEditors) this.schedule(document, 0);
    };
    this.subscriptions = [
      workspace.onDidOpenTextDocument((document) => this.schedule(document, 0)),
      workspace.onDidChangeTextDocument(({ document }) => this.schedule(document, SETTLE_MS)),
      workspace.onDidCloseTextDocument((document) => this.forget(document)),
      window.onDidChangeActiveTextEditor(refresh),
      window.onDidChangeWindowState(refresh),
      workspace.onDidSaveTextDocument(refresh),
      workspace.onDidCreateFiles(refresh),
      workspace.onDidDeleteFiles(refresh),
    ];
    for (const document of workspace.textDocuments) this.schedule(document, 0);
  }

  inspect(document: vscode.TextDocument): Promise<InspectionOrRefusal> {
    const known = this.outcomes.get(nameOf(document.uri));
    return known?.version === document.version ? known.outcome : this.inspectAgain(document);
  }

  async holdsSeveralDumps(uri: vscode.Uri): Promise<boolean> {
    const document = documentOf(uri);
    const outcome = await (document ? this.inspect(document) : this.inspectClosed(uri));
    return outcome !== undefined && 'dumps' in outcome && outcome.dumps > 1;
  }

  /** The files beside a dump that give it context. None for one that is too large to look at first. */
  async contextBeside(uri: vscode.Uri): Promise<vscode.Uri[]> {
    const document = documentOf(uri);
    const outcome = await (document ? this.inspect(document) : this.inspectClosed(uri));
    const files = outcome && 'contextFiles' in outcome ? outcome.contextFiles : [];
    return files.map((file) => vscode.Uri.file(file));
  }

  async entryNote(document: vscode.TextDocument, line: number): Promise<EntryNote | undefined> {
    await this.inspect(document);
    return this.worker.api.entryNote({ file: nameOf(document.uri), line });
  }

  /** None while the user types. `onDidChange` tells when to ask again. */
  async entryHints(
    document: vscode.TextDocument,
    lines: number[],
  ): Promise<EntryHints | undefined> {
    if (!(await this.isCurrent(document))) return undefined;
    return this.worker.api.entryHints(nameOf(document.uri), lines);
  }

  async ruleLenses(document: vscode.TextDocument): Promise<RuleLens[]> {
    if (isDump(document) && !(await this.isCurrent(document))) return [];
    const text = openTextOf(document);
    return this.holding(text).ruleLenses(text, isDump(document));
  }

  async sameConnection(document: vscode.TextDocument, line: number): Promise<number[]> {
    await this.inspect(document);
    return this.worker.api.sameConnection({ file: nameOf(document.uri), line });
  }

  dispose(): void {
    for (const timer of this.timers.values()) clearTimeout(timer);
    for (const subscription of this.subscriptions) subscription.dispose();
    this.worker.stop();
  }

  private async isCurrent(document: vscode.TextDocument): Promise<boolean> {
    const known = this.outcomes.get(nameOf(document.uri));
    await known?.outcome;
    return !document.isClosed && known?.version === document.version;
  }

  private inspectAgain(document: vscode.TextDocument): Promise<InspectionOrRefusal> {
    const name = nameOf(document.uri);
    const outcome = this.read(openTextOf(document));
    this.outcomes.set(name, { version: document.version, outcome });
    void outcome.then((result) => {
      const isLatest = this.outcomes.get(name)?.outcome === outcome;
      if (isLatest && isDump(document)) this.changed.fire({ document, outcome: result });
    });
    return outcome;
  }

  private async inspectClosed(uri: vscode.Uri): Promise<InspectionOrRefusal | undefined> {
    const { fs } = vscode.workspace;
    if ((await fs.stat(uri)).size > LARGEST_PASTE) return undefined;
    const name = nameOf(uri);
    const source =
      uri.scheme === 'file' ? savedText(name).source : { name, bytes: await fs.readFile(uri) };
    const path = uri.scheme === 'file' ? uri.fsPath : undefined;
    return this.read({ source, path, revision: '' }).finally(() => this.release(name));
  }

  private holding({ source }: OpenText): Remote {
    this.held.add(source.name);
    return this.worker.api;
  }

  private read(text: OpenText): Promise<InspectionOrRefusal> {
    return this.holding(text)
      .inspect(text)
      .catch((error) => ({ refusal: messageOf(error) }));
  }

  private schedule(document: vscode.TextDocument, delay: number): void {
    if (!isDump(document)) return;
    const name = nameOf(document.uri);
    clearTimeout(this.timers.get(name));
    const timer = setTimeout(() => void this.inspectAgain(document), delay);
    this.timers.set(name, timer);
  }

  private forget(document: vscode.TextDocument): void {
    const name = nameOf(document.uri);
    clearTimeout(this.timers.get(name));
    this.timers.delete(name);
    if (this.outcomes.delete(name)) this.changed.fire({ document });
    this.release(name);
  }

  private release(name: string): void {
    if (!this.held.delete(name)) return;
    if (this.held.size === 0) this.worker.stop();
    else this.worker.api.forget(name).catch(() => undefined);
  }
}
