import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { restoreState, type Input, type Inputs } from '../../protocol/saved-state';
import { showError } from '../notices';
import { KeptCorrections } from './kept-corrections';
import { afterMove, onDidMove } from './moved-files';
import { Panel, VIEW_TYPE } from './panel';
import { PanelMemory, type Remembered } from './panel-memory';
import { Session } from './session';

/** A panel that shows a file, and its name for that file. */
export interface Showing {
  panel: Panel;
  file: string;
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** The open panels, the one used last first. */
export class Panels implements vscode.WebviewPanelSerializer, vscode.Disposable {
  private panels: Panel[] = [];
  private opened = 0;
  private readonly memory: PanelMemory;
  private readonly kept: KeptCorrections;
  private readonly moves = onDidMove((from, to) => this.followMove(from, to));
  private readonly changed = new vscode.EventEmitter<void>();
  /** A result came or went. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly home: vscode.Uri,
    {
      workspaceState,
      globalState,
    }: Pick<vscode.ExtensionContext, 'workspaceState' | 'globalState'>,
  ) {
    this.memory = new PanelMemory(workspaceState);
    this.kept = new KeptCorrections(globalState);
  }

  get latest(): Panel | undefined {
    return this.panels.at(0);
  }

  withId(id: unknown): Panel | undefined {
    return this.panels.find(({ session }) => session.id === id);
  }

  /** The panels whose results hold for a file as it is now. */
  showing(uri: vscode.Uri): Showing[] {
    return this.panels.flatMap((panel) => {
      const file = panel.session.nameOf(uri);
      return file === undefined ? [] : { panel, file };
    });
  }

  comparing(uri: vscode.Uri): Showing | undefined {
    return this.showing(uri).find(({ panel }) => panel.session.isComparing);
  }

  /** Shows the panel that was opened on these files, with what was added since; or a new one. */
  open(kind: Inputs['kind'], files: Input[], settings: Inputs['settings'] = {}): Panel {
    const known = this.panels.find(({ session }) => {
      const { inputs } = session.state;
      const stillHasThem = isSame(inputs.files.slice(0, files.length), files);
      return inputs.kind === kind && isSame(session.firstFiles, files) && stillHasThem;
    });
    if (known) {
      void known.session.refresh();
      known.tab.reveal();
      return known;
    }
    const tab = vscode.window.createWebviewPanel(VIEW_TYPE, 'Conntrack', vscode.ViewColumn.Active);
    const kept = this.kept.of(files);
    const corrections = kept?.corrections ?? {};
    const inputs = { kind, files, settings: { ...kept?.settings, ...settings }, corrections };
    return this.adopt(tab, { key: randomUUID(), inputs });
  }

  deserializeWebviewPanel(tab: vscode.WebviewPanel, stored: unknown): Promise<void> {
    const remembered = this.recall(tab.title, stored);
    if (remembered) {
      this.adopt(tab, remembered);
    } else {
      tab.dispose();
      showError('A conntrack panel could not be restored. Open its dumps again.');
    }
    return Promise.resolve();
  }

  dispose(): void {
    this.moves.dispose();
    for (const { session } of this.panels) session.dispose();
  }

  private recall(title: string, stored: unknown): Remembered | undefined {
    const restored = restoreState(stored);
    if (restored) {
      const { key = randomUUID(), inputs } = restored;
      return this.memory.withKey(key) ?? { key, inputs };
    }
    const openKeys = this.panels.map(({ session }) => session.state.key);
    return this.memory.withTitle(title).find(({ key }) => !openKeys.includes(key));
  }

  private followMove(from: vscode.Uri, to: vscode.Uri): void {
    for (const { session } of this.panels) {
      const moved = afterMove(session.state.inputs, from, to);
      if (moved) void session.update(moved);
    }
  }

  private adopt(tab: vscode.WebviewPanel, remembered: Remembered): Panel {
    const session = new Session(++this.opened, remembered, this.home);
    const panel = new Panel(session, tab, this.home);
    this.memory.remember(tab.title, remembered);

    let previous = session.state;
    let previousTitle = tab.title;
    session.onDidChange(() => {
      const { state } = session;
      const isNews = state.inputs !== previous.inputs || tab.title !== previousTitle;
      if (isNews) this.memory.remember(tab.title, state);
      const { settings, corrections } = previous.inputs;
      if (state.inputs.corrections !== corrections || state.inputs.settings !== settings)
        this.kept.keep(state);
      previousTitle = tab.title;
      if (state.status !== previous.status) this.changed.fire();
      previous = state;
    });
    const others = (): Panel[] => this.panels.filter((other) => other !== panel);
    tab.onDidChangeViewState(() => {
      if (tab.active && this.latest !== panel) this.setPanels([panel, ...others()]);
    });
    tab.onDidDispose(() => this.setPanels(others()));
    this.setPanels([panel, ...others()]);
    return panel;
  }

  private setPanels(panels: Panel[]): void {
    this.panels = panels;
    void vscode.commands.executeCommand('setContext', 'conntrack.hasPanel', panels.length > 0);
    this.changed.fire();
  }
}
