// The Markdown of hovers. Text from a file stays text, and only our own commands can be links.
import * as vscode from 'vscode';
import {
  escapeMarkdown,
  sentenceOf,
  shortFileName,
  type Location,
  type Sentence,
} from '../../core';
import type { Session } from '../panel/session';
import { uriNamed } from './open-text';
import { locationAt } from './rows';

const REVEAL = 'conntrack._reveal';
export const SHOW_FLUSH = 'conntrack._showFlush';
const OPEN_LINE = 'conntrack._openLine';

export function commandLink(text: string, command: string, ...args: unknown[]): string {
  const query = encodeURIComponent(JSON.stringify(args));
  const escaped = query.replaceAll('(', '%28').replaceAll(')', '%29');
  return `[${escapeMarkdown(text)}](command:${command}?${escaped})`;
}

/** A link to a line of a panel's result, which follows that line if its file changes. */
export const resultLink = ({ id, state }: Session, { file, line }: Location): string =>
  commandLink(`${shortFileName(file)}:${line}`, REVEAL, id, state.generation, file, line);

export const fileLink = ({ file, line }: Location): string =>
  commandLink(`${shortFileName(file)}:${line}`, OPEN_LINE, file, line);

export function linked({ code, parts }: Sentence, linkTo: (location: Location) => string): string {
  const pieces = parts.map((part) =>
    typeof part !== 'string' && part.kind === 'file'
      ? linkTo({ file: part.text, line: part.line ?? 1 })
      : escapeMarkdown(sentenceOf(code, [part]).message),
  );
  return pieces.join('');
}

export function markdown(paragraphs: readonly (string | undefined)[]): vscode.MarkdownString {
  const text = new vscode.MarkdownString(paragraphs.filter(Boolean).join('\n\n'));
  text.isTrusted = { enabledCommands: [REVEAL, SHOW_FLUSH, OPEN_LINE] };
  return text;
}

export function registerLinks(): vscode.Disposable {
  return vscode.commands.registerCommand(OPEN_LINE, (file: string, line: number) => {
    const { uri, range } = locationAt(uriNamed(file), line);
    return vscode.commands.executeCommand('vscode.open', uri, { selection: range });
  });
}
