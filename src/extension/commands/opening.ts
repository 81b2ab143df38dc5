import * as vscode from 'vscode';
import { looksLikeDump } from '../../core';
import type { Input } from '../../protocol/saved-state';
import type { Inspector } from '../inspector';
import type { Panel } from '../panel/panel';
import type { Panels } from '../panel/panels';
import { dumpsBeside, isDump } from '../picking/candidates';
import { isAmong } from '../picking/choices';
import { isFolder, pickCollected, pickDump, pickPair } from '../picking/pickers';
import { activeUri, inputOf } from '../sources';
import { asksForWholeFile, isFromExplorer, urisIn } from './arguments';

// The commands that open a panel: each works out its inputs from arguments, editor or picker.

/** Inputs that are named as dumps keep their order. Others are sorted by their times and names. */
const asDump = (uri: vscode.Uri): Input => ({ ...inputOf(uri), role: 'dump' });

const LINES_TO_SNIFF = 100;

/** The lines that are selected in a file, if they are several and hold an entry. */
function selectionIn(uri: vscode.Uri): Input | undefined {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.toString() !== uri.toString()) return undefined;
  const { start, end } = editor.selection;
  const first = start.line + 1;
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 ? end.line : end.line + 1;
  if (last <= first) return undefined;
  const sniffed = new vscode.Range(start.line, 0, Math.min(last, first + LINES_TO_SNIFF), 0);
  if (!looksLikeDump(editor.document.getText(sniffed))) return undefined;
  return { ...inputOf(uri), lines: [first, last] };
}

function selectionMeant(args: readonly unknown[]): Input | undefined {
  const given = urisIn(args);
  const uri = given.at(0) ?? activeUri();
  return uri && given.length < 2 && !asksForWholeFile(args) ? selectionIn(uri) : undefined;
}

async function toCompare(args: unknown[], inspector: Inspector): Promise<Input[] | undefined> {
  const given = urisIn(args);
  if (given.length > 1) return given.map(isFromExplorer(args) ? inputOf : asDump);
  const selection = selectionMeant(args);
  if (selection) return [selection];
  const uri = given.at(0) ?? activeUri();
  if (uri && (await isDump(uri)) && (await inspector.holdsSeveralDumps(uri))) return [inputOf(uri)];
  const pair = await pickPair(given.at(0));
  return pair?.uris.map(pair.isOrdered ? asDump : inputOf);
}

async function toAnalyze(args: unknown[]): Promise<Input[] | undefined> {
  const selection = selectionMeant(args);
  if (selection) return [selection];
  const given = urisIn(args);
  if (given.length > 0) return given.map(inputOf);
  const active = activeUri();
  if (active && (await isDump(active))) return [inputOf(active)];
  return (await pickDump())?.map(inputOf);
}

/** What the user is looking at: a selection, the open text, or else the workspace's folders. */
async function toDiagnose(args: unknown[]): Promise<Input[] | undefined> {
  const selection = selectionMeant(args);
  if (selection) return [selection];
  const active = activeUri();
  const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri) ?? [];
  const meant = [urisIn(args), active ? [active] : [], folders].find(({ length }) => length > 0);
  return (meant ?? (await pickCollected()))?.map(inputOf);
}

const asContext = (uri: vscode.Uri): Input => ({ ...inputOf(uri), role: 'context' });

/** Each is read to learn whose context a file is. */
const MOST_DUMPS_BESIDE = 4;

/** A lone dump comes with the context that lies beside it, and lone context with its dump. */
async function withContext(files: Input[], inspector: Inspector): Promise<Input[]> {
  const uri = files.length === 1 ? vscode.Uri.parse(files[0].uri) : undefined;
  if (uri?.scheme !== 'file') return files;
  if (await isDump(uri)) return [...files, ...(await inspector.contextBeside(uri)).map(asContext)];
  if (await isFolder(uri)) return files;
  for (const dump of (await dumpsBeside(uri)).slice(0, MOST_DUMPS_BESIDE)) {
    const beside = await inspector.contextBeside(dump);
    if (isAmong(uri, beside)) return [inputOf(dump), ...beside.map(asContext)];
  }
  return files;
}

/** With no files given: the panel that shows the open file or, with none open, the latest. */
async function panelToTrace(
  args: unknown[],
  panels: Panels,
  inspector: Inspector,
): Promise<Panel | undefined> {
  const active = activeUri();
  const given = urisIn(args);
  const isOfActive = given.every((uri) => uri.toString() === active?.toString());
  const known = active ? panels.showing(active).at(0)?.panel : panels.latest;
  if (known && isOfActive) return known;
  const files = await toDiagnose([...args, { whole: true }]);
  return files && panels.open('diagnose', await withContext(files, inspector));
}

/** A first argument with an arrow in it is a connection, and any others are the files. */
async function traceConnection(
  args: unknown[],
  panels: Panels,
  inspector: Inspector,
): Promise<void> {
  const typed = typeof args[0] === 'string' && /[>→]/.test(args[0]) ? args[0] : undefined;
  const editor = vscode.window.activeTextEditor;
  const line = (editor?.selection.active.line ?? 0) + 1;
  const panel = await panelToTrace(args.slice(typed ? 1 : 0), panels, inspector);
  if (!panel) return;
  const api = await panel.session.readyApi();
  const file = editor && !typed ? panel.session.nameOf(editor.document.uri) : undefined;
  const at = file === undefined ? undefined : { file, line };
  panel.showTrace({ flow: typed ?? (at && (await api.flowAt(at))) ?? '', at });
}

type Command = (...args: unknown[]) => Promise<void>;

export function openingCommands(panels: Panels, inspector: Inspector): Record<string, Command> {
  return {
    async compareSnapshots(...args) {
      const files = await toCompare(args, inspector);
      if (files) panels.open('compare', files);
    },
    async analyzeDump(...args) {
      const files = await toAnalyze(args);
      if (files) panels.open('analyze', await withContext(files, inspector));
    },
    async diagnose(...args) {
      const files = await toDiagnose(args);
      if (files) panels.open('diagnose', await withContext(files, inspector));
    },
    traceConnection: (...args) => traceConnection(args, panels, inspector),
  };
}
