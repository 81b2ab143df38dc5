// An entry's context can come from the files beside its dump, or from a panel that was given more.
import type * as vscode from 'vscode';
import type { EntryHints, EntryNote, Location, PlacedFindings } from '../../core';
import type { Inspector } from '../inspector';
import type { Panels } from '../panel/panels';
import { LANGUAGE } from '../sources';
import { fileLink, resultLink } from './links';
import { uriNamed } from './open-text';

export interface LinkedNote extends EntryNote {
  linkTo: (location: Location) => string;
}

export interface LinkedFindings extends PlacedFindings {
  uriOf: (file: string) => vscode.Uri | undefined;
}

/** The answer that rests on more kinds of context. The first wins a tie. */
function betterOf<T extends { kinds: number }>(answers: (T | undefined)[]): T | undefined {
  return answers.filter((answer) => answer !== undefined).sort((a, b) => b.kinds - a.kinds)[0];
}

export class EntryContext {
  constructor(
    private readonly inspector: Inspector,
    private readonly panels: Panels,
  ) {}

  async noteOn(document: vscode.TextDocument, line: number): Promise<LinkedNote | undefined> {
    const ofPanels = this.panels.showing(document.uri).map(async ({ panel: { session }, file }) => {
      const note = await session.ask((api) => api.noteAt({ file, line }));
      return note && { ...note, linkTo: (location: Location) => resultLink(session, location) };
    });
    return betterOf(await Promise.all([...ofPanels, this.ownNote(document, line)]));
  }

  /** `own`: the findings of the dump with the files beside it. */
  async findingsOn(document: vscode.TextDocument, own: PlacedFindings): Promise<LinkedFindings> {
    const ofPanels = this.panels.showing(document.uri).map(async ({ panel: { session }, file }) => {
      const placed = await session.ask((api) => api.findingsIn(file));
      const uriOf = (name: string): vscode.Uri | undefined => session.uriOf(name);
      return placed && { ...placed, uriOf };
    });
    const ownLinked: LinkedFindings = { ...own, uriOf: uriNamed };
    return betterOf([...(await Promise.all(ofPanels)), ownLinked]) ?? ownLinked;
  }

  async hintsOn(document: vscode.TextDocument, lines: number[]): Promise<EntryHints | undefined> {
    const ofPanels = this.panels
      .showing(document.uri)
      .map(({ panel, file }) => panel.session.ask((api) => api.hintsAt(file, lines)));
    const own = this.inspector.entryHints(document, lines).catch(() => undefined);
    return betterOf(await Promise.all([...ofPanels, own]));
  }

  onDidChange(listener: () => void): vscode.Disposable[] {
    return [this.inspector.onDidChange(listener), this.panels.onDidChange(listener)];
  }

  private async ownNote(
    document: vscode.TextDocument,
    line: number,
  ): Promise<LinkedNote | undefined> {
    if (document.languageId !== LANGUAGE) return undefined;
    const note = await this.inspector.entryNote(document, line);
    return note && { ...note, linkTo: fileLink };
  }
}
