import * as vscode from 'vscode';
import { placeRows, type PlacedRow, type LineSpan } from '../../core';

/** An entry that is wrapped at 20 columns still fits. */
const MARGIN_LINES = 24;
/** Keeps a request under a few tens of milliseconds, whatever the editor asks for. */
const MOST_CHARACTERS = 100_000;
const LONGEST_LINE = 16_384;

export const rangeOf = ({ line, start, end }: LineSpan): vscode.Range =>
  new vscode.Range(line - 1, start, line - 1, end);

/** The entries that touch some lines, which count from 0. Only the lines near them are read. */
export function rowsIn(document: vscode.TextDocument, first: number, last: number): PlacedRow[] {
  const from = Math.max(0, first - MARGIN_LINES);
  const to = Math.min(document.lineCount - 1, last + MARGIN_LINES);
  const lines: string[] = [];
  let characters = 0;
  for (let line = from; line <= to && characters < MOST_CHARACTERS; line++) {
    const { text } = document.lineAt(line);
    const kept = text.length > LONGEST_LINE ? '' : text;
    lines.push(kept);
    if (line >= first) characters += kept.length;
  }
  const isAskedFor = ({ line }: LineSpan): boolean => line > first && line <= last + 1;
  return placeRows(lines.join('\n'), from + 1).filter(({ spans }) => spans.some(isAskedFor));
}

/** The entry under the cursor or, in a prefix, the first of its line. */
export function rowAt(
  document: vscode.TextDocument,
  position: vscode.Position,
): PlacedRow | undefined {
  const rows = rowsIn(document, position.line, position.line);
  return (
    rows.find(({ spans }) => spans.some((span) => rangeOf(span).contains(position))) ?? rows.at(0)
  );
}

/** A whole line, which counts from 1. */
export const lineRange = (line: number): vscode.Range =>
  new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER);

/** The start of a line, which counts from 1. */
export const locationAt = (uri: vscode.Uri, line: number): vscode.Location =>
  new vscode.Location(uri, new vscode.Position(line - 1, 0));
