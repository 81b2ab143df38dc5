import { createBirpc, type BirpcReturn } from 'birpc';
import * as vscode from 'vscode';
import type { Location, TraceRequest } from '../../core';
import type { Query } from '../../protocol/saved-state';
import type { HostApi, PanelState, ViewApi } from '../../protocol/view-api';
import { hostApi } from './host-api';
import { pageOf } from './page';
import { reveal } from './reveal';
import type { Session } from './session';

export const VIEW_TYPE = 'conntrack.panel';

const KIND_NAMES = { compare: 'Comparison', analyze: 'Analysis', diagnose: 'Diagnosis' };

/** Only the result knows which inputs are dumps, and their order. */
function titleOf({ inputs, titles, overview }: PanelState): string {
  const snapshots = overview?.tracks.at(0)?.snapshots ?? [];
  const first = snapshots.at(0);
  const last = snapshots.at(-1);
  if (inputs.kind === 'compare' && first && last && first.start.file !== last.start.file) {
    return `${first.title} ↔ ${last.title}`;
  }
  return `${KIND_NAMES[inputs.kind]}: ${titles.at(0) ?? 'no inputs'}`;
}

/** Joins a session to its webview. */
export class Panel {
  private readonly view: BirpcReturn<ViewApi, HostApi>;
  /** A hidden tab has no page, and loads a new one when it is shown again. */
  private isLoaded = false;
  /** What to tell the view once it has loaded. */
  private waiting: (() => unknown) | undefined;
  /** The overview that the view holds. */
  private sent: PanelState['overview'];

  constructor(
    readonly session: Session,
    readonly tab: vscode.WebviewPanel,
    home: vscode.Uri,
  ) {
    const { webview } = tab;
    const api = hostApi(session, {
      ready: () => this.greet(),
      reveal: (location) => this.reveal(location),
    });
    this.view = createBirpc<ViewApi, HostApi>(api, {
      post: (message) => webview.postMessage(message),
      on: (listener) => webview.onDidReceiveMessage(listener),
      eventNames: ['show', 'amend', 'progress', 'select', 'narrow', 'showTrace'],
    });
    const updates = vscode.Disposable.from(
      session.onDidChange(() => this.update()),
      session.onProgress((fraction) => void this.view.progress(fraction)),
      tab.onDidChangeViewState(() => (this.isLoaded &&= tab.visible)),
    );
    tab.onDidDispose(() => {
      updates.dispose();
      this.view.$close();
      session.dispose();
    });

    const assets = vscode.Uri.joinPath(home, 'dist');
    tab.iconPath = {
      light: vscode.Uri.joinPath(home, 'media/icons/panel-light.svg'),
      dark: vscode.Uri.joinPath(home, 'media/icons/panel-dark.svg'),
    };
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = pageOf(webview, assets);
    this.update();
  }

  /** Follows the editor's cursor. */
  select(id: number): void {
    void this.view.select(id);
  }

  narrow(query: Partial<Query>): void {
    this.showAnd(() => this.view.narrow(query));
  }

  showTrace(request: TraceRequest): void {
    this.showAnd(() => this.view.showTrace(request));
  }

  reveal(location: Location): Promise<void> {
    return reveal(this.session, location, this.tab.visible ? this.tab.viewColumn : undefined);
  }

  private showAnd(tell: () => unknown): void {
    if (this.isLoaded) tell();
    else this.waiting = tell;
    this.tab.reveal();
  }

  private greet(): void {
    this.isLoaded = true;
    this.sent = undefined;
    this.update();
    this.waiting?.();
    this.waiting = undefined;
  }

  private update(): void {
    const { state } = this.session;
    this.tab.title = titleOf(state);
    const { overview, ...rest } = state;
    const isKnown = overview !== undefined && overview === this.sent;
    this.sent = overview;
    void (isKnown ? this.view.amend(rest) : this.view.show(state));
  }
}
