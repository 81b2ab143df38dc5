import * as vscode from 'vscode';
import type { PlacedRow } from '../../core';
import type { Panels } from '../panel/panels';
import { LANGUAGE } from '../sources';
import type { EntryContext } from './entry-context';
import { fieldHover, noteHover, verdictHover } from './entry-hover';
import { flushHover } from './flush-hover';
import { rowAt } from './rows';

const LANGUAGES = [LANGUAGE, 'log', 'plaintext'];

interface Place {
  document: vscode.TextDocument;
  position: vscode.Position;
  row?: PlacedRow;
}

type HoverPart = (place: Place) => vscode.ProviderResult<vscode.Hover>;

const mayTellOfFlush = (row: PlacedRow | undefined): boolean =>
  !row || (row.entry.flags?.includes('USERSPACE') ?? false);

/** Each part is a provider of its own, so that one which waits for a worker holds up no other. */
export function registerHovers(panels: Panels, context: EntryContext): vscode.Disposable[] {
  const topToBottom: HoverPart[] = [
    ({ document, position, row }) =>
      mayTellOfFlush(row) ? flushHover(panels, document, position) : undefined,
    ({ document, row }) => row && verdictHover(panels, context, document, row.entry.line),
    ({ document, row }) => row && noteHover(context, document, row.entry.line),
    ({ position, row }) => row && fieldHover(row, position),
  ];
  const isOurs = ({ languageId, uri }: vscode.TextDocument): boolean =>
    LANGUAGES.includes(languageId) || panels.showing(uri).length > 0;
  // VS Code puts the latest provider on top.
  return topToBottom.toReversed().map((part) =>
    vscode.languages.registerHoverProvider('*', {
      provideHover: (document, position) =>
        isOurs(document) ? part({ document, position, row: rowAt(document, position) }) : undefined,
    }),
  );
}
