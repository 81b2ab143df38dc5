import * as vscode from 'vscode';
import { codeSpan, connectionLine, escapeMarkdown, explainField, type PlacedRow } from '../../core';
import type { Panels } from '../panel/panels';
import { LANGUAGE } from '../sources';
import type { EntryContext } from './entry-context';
import { linked, markdown, resultLink } from './links';
import { rangeOf } from './rows';

type Field = PlacedRow['fields'][number];

/** These are printed as a word, with no key. */
const BARE_KEYS = ['flag', 'event', 'state', 'name'];
const MOST_FLUSHES = 2;

function titleOf({ key, side, value }: Field): string {
  if (BARE_KEYS.includes(key)) return value;
  return side ? `${side} ${key}=${value}` : `${key}=${value}`;
}

/** The connection in one line, and the field under the pointer. It needs no worker. */
export function fieldHover({ entry, fields }: PlacedRow, position: vscode.Position): vscode.Hover {
  const field = fields.find(({ spans }) => spans.some((span) => rangeOf(span).contains(position)));
  const span = field?.spans.find(({ line }) => line === position.line + 1);
  const meaning = field && explainField(field, entry);
  const zone = entry.zone ? ` in zone ${escapeMarkdown(String(entry.zone))}` : '';
  const text = markdown([
    codeSpan(connectionLine(entry)) + zone,
    meaning && `**${escapeMarkdown(titleOf(field))}**: ${escapeMarkdown(meaning)}`,
  ]);
  return new vscode.Hover(text, span && rangeOf(span));
}

/** The cause of its trouble, the entry in words, and the rules behind it. */
export async function noteHover(
  context: EntryContext,
  document: vscode.TextDocument,
  line: number,
): Promise<vscode.Hover | undefined> {
  const note = await context.noteOn(document, line);
  if (!note) return undefined;
  const { finding, sentences, linkTo } = note;
  // VS Code shows the mark of Problems above every other part of a hover.
  const isAbove = finding?.isMarked && document.languageId === LANGUAGE;
  return new vscode.Hover(
    markdown([
      finding && !isAbove ? linked(finding.sentence, linkTo) : undefined,
      ...sentences.map((sentence) => linked(sentence, linkTo)),
      finding && `**Next:** ${linked(finding.next, linkTo)}`,
    ]),
  );
}

/** What an open comparison made of the entry. */
export async function verdictHover(
  panels: Panels,
  context: EntryContext,
  document: vscode.TextDocument,
  line: number,
): Promise<vscode.Hover | undefined> {
  const comparing = panels.comparing(document.uri);
  if (!comparing) return undefined;
  const { session } = comparing.panel;
  const { file } = comparing;
  const detail = await session.ask(async (api) => {
    const id = await api.idAt({ file, line });
    return id === undefined ? undefined : api.detail(id);
  });
  if (!detail) return undefined;
  const partners = detail.entries
    .filter((entry) => entry.file !== file || entry.line !== line)
    .map((entry) => `${escapeMarkdown(entry.label)}: ${resultLink(session, entry)}`);
  // The note below this part tells the first flush, if that is the entry's finding.
  const note = detail.flushes.length > 0 ? await context.noteOn(document, line) : undefined;
  const told = note?.finding?.code === 'flush' ? 1 : 0;
  const flushes = detail.flushes.slice(told, MOST_FLUSHES).map(({ summary, evidence }) => {
    const links = evidence.slice(0, 1).map((location) => resultLink(session, location));
    return [escapeMarkdown(summary), ...links].join(' ');
  });
  const verdict = `**${detail.verdict}**: ${escapeMarkdown(detail.summary)}`;
  return new vscode.Hover(markdown([verdict, partners.join(' · '), ...flushes]));
}
