import * as vscode from 'vscode';
import { toldApart, type FlaggedLine, type FlushLine, type Location } from '../../core';
import { FIRST_QUERY, type Input, type Inputs, type Query } from '../../protocol/saved-state';
import type { PanelState } from '../../protocol/view-api';
import type { Opened } from '../../protocol/worker-api';
import { placeOf, sampleNote } from '../samples';
import { shiftLines, shortNames } from '../sources';
import { messageOf, WorkerClient, type Remote } from '../worker-client';
import { openInputs } from './open-inputs';
import type { Remembered } from './panel-memory';
import { ReadFiles } from './read-files';

/** Polling works on every file system, and with no file watcher. It also lets typing settle. */
const POLL_MS = 750;
/** The list waits while inputs are read. A growing recording may take this part of the time. */
const MOST_TIME_READING = 0.1;

/** One comparison, analysis or diagnosis: its inputs, its worker and its latest result. */
export class Session implements vscode.Disposable {
  state: PanelState;
  /** What it was opened on. */
  readonly firstFiles: readonly Input[];
  marks: FlaggedLine[] = [];
  lenses: FlushLine[] = [];
  /** The list that the panel shows. An export follows it. */
  query: Query = FIRST_QUERY;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly progressed = new vscode.EventEmitter<number>();
  readonly onProgress = this.progressed.event;

  private files = new ReadFiles();
  private readonly worker: WorkerClient;
  private readonly subscriptions: vscode.Disposable[];
  private queue: Promise<void> = Promise.resolve();
  private latestRun = 0;
  /** The worker holds the inputs as they are now. */
  private isRead = false;
  private restsUntil = 0;

  constructor(
    readonly id: number,
    { key, inputs }: Remembered,
    private readonly home: vscode.Uri,
  ) {
    this.firstFiles = inputs.files;
    this.state = { key, ...this.describe(inputs), status: 'reading', generation: 0 };
    this.worker = new WorkerClient(vscode.Uri.joinPath(home, 'dist', 'worker.js').fsPath, {
      progress: (fraction) => this.progressed.fire(fraction),
      died: (failure) => this.setNoResult({ status: 'failed', failure }),
    });
    this.subscriptions = [this.changed, this.progressed, this.poll(), this.followSelections()];
    void this.refresh();
  }

  get isComparing(): boolean {
    return this.state.overview?.shown?.kind === 'compare';
  }

  get uris(): vscode.Uri[] {
    return this.files.uris;
  }

  /** Asks the worker about the current result. Undefined when there is none. */
  async ask<T>(question: (api: Remote) => Promise<T>): Promise<T | undefined> {
    if (this.state.status !== 'ready') return undefined;
    // A question fails when the result is replaced meanwhile. The view then asks again.
    return question(this.worker.api).catch(() => undefined);
  }

  /** For work whose failure the user must hear of. */
  async readyApi(): Promise<Remote> {
    await this.queue;
    const { status, failure = 'There is no result yet.' } = this.state;
    if (status !== 'ready') throw new Error(failure);
    return this.worker.api;
  }

  uriOf(file: string): vscode.Uri | undefined {
    return this.files.uriOf(file);
  }

  /** What results call a file, provided that their line numbers still hold in it. */
  nameOf(uri: vscode.Uri): string | undefined {
    const name = this.files.nameOf(uri);
    const holds = name !== undefined && this.state.status === 'ready' && this.isCurrent(name);
    return holds ? name : undefined;
  }

  isCurrent(name: string): boolean {
    return this.files.isCurrent(name);
  }

  /** Where the content of a line stands now. Undefined when it is gone. */
  async locate(location: Location): Promise<Location | undefined> {
    // The files of a recording only ever grow.
    if (this.isCurrent(location.file) || this.state.overview?.isRecording) return location;
    const anchor = await this.ask((api) => api.anchorAt(location));
    if (!anchor) return location.line === 1 ? location : undefined;
    await this.refresh();
    const line = await this.ask((api) => api.findAnchor(anchor, location));
    return line === undefined ? undefined : { ...location, line };
  }

  update(change: Partial<Inputs>): Promise<void> {
    this.state = { ...this.state, ...this.describe({ ...this.state.inputs, ...change }) };
    return this.refresh();
  }

  addFiles(added: readonly Input[]): Promise<void> {
    const { files } = this.state.inputs;
    const fresh = added.filter(({ uri }) => !files.some((file) => file.uri === uri && !file.lines));
    return this.update({ files: [...files, ...fresh] });
  }

  /** Lists one snapshot, or compares two. */
  focus(keys: string[]): Promise<void> {
    this.state = { ...this.state, inputs: { ...this.state.inputs, focus: keys } };
    return this.run(() => (this.isRead ? this.worker.api.focus(keys) : this.read()));
  }

  /** Makes what is shown the user's choice, so that it stays when more snapshots come. */
  holdFocus(): void {
    const { inputs, overview } = this.state;
    if (inputs.focus === undefined)
      this.set({ inputs: { ...inputs, focus: overview?.shown?.keys } });
  }

  refresh(): Promise<void> {
    this.isRead = false;
    return this.run(() => this.read());
  }

  cancel(): void {
    this.latestRun++;
    this.worker.stop();
    this.setNoResult({ status: 'cancelled' });
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
    this.cancel();
  }

  private async read(): Promise<Opened> {
    const start = Date.now();
    this.files = new ReadFiles();
    const opened = await openInputs(this.state, this.home, this.worker, this.files);
    this.restsUntil = start + (Date.now() - start) / MOST_TIME_READING;
    return opened;
  }

  private describe(inputs: Inputs): Pick<PanelState, 'inputs' | 'names' | 'titles' | 'note'> {
    const names = shortNames(inputs.files.map((input) => placeOf(input, this.home)));
    return { inputs, names, titles: toldApart(names), note: sampleNote(inputs.files) };
  }

  /** Runs take turns, and one that a later one has overtaken is dropped. */
  private run(work: () => Promise<Opened>): Promise<void> {
    const run = ++this.latestRun;
    const isWanted = (): boolean => run === this.latestRun;
    this.set({ status: 'reading', failure: undefined });
    this.queue = this.queue.then(async () => {
      try {
        const opened = isWanted() && (await work());
        if (opened && isWanted()) this.setResult(opened);
      } catch (error) {
        if (isWanted()) this.setNoResult({ status: 'failed', failure: messageOf(error) });
      }
    });
    return this.queue;
  }

  private set(change: Partial<PanelState>): void {
    this.state = { ...this.state, ...change };
    this.changed.fire();
  }

  private setResult({ overview, marks, lenses }: Opened): void {
    this.isRead = true;
    this.marks = marks;
    this.lenses = lenses;
    this.set({ status: 'ready', overview, generation: this.state.generation + 1 });
  }

  private setNoResult(change: Partial<PanelState>): void {
    this.isRead = false;
    this.marks = [];
    this.lenses = [];
    this.set({ ...change, overview: undefined });
  }

  /** Waits for changes to stop, so that a dump is not read while it is being written. */
  private poll(): vscode.Disposable {
    let seen = '';
    const timer = setInterval(() => {
      const { status, overview } = this.state;
      const mustWait = overview?.isRecording && Date.now() < this.restsUntil;
      const isAtRest = (status === 'ready' || status === 'failed') && !mustWait;
      const changes = isAtRest ? this.files.changes : '';
      if (changes && changes === seen) void this.refresh();
      seen = changes;
    }, POLL_MS);
    return new vscode.Disposable(() => clearInterval(timer));
  }

  /** Keeps each selection on its lines while its text is edited. */
  private followSelections(): vscode.Disposable {
    return vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      const { inputs } = this.state;
      const shifted = (input: Input): Input =>
        input.lines && input.uri === document.uri.toString()
          ? { ...input, lines: shiftLines(input.lines, contentChanges) }
          : input;
      if (!inputs.files.some(({ lines }) => lines)) return;
      this.state = { ...this.state, inputs: { ...inputs, files: inputs.files.map(shifted) } };
    });
  }
}
