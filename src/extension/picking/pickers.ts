import * as vscode from 'vscode';
import { baseName } from '../sources';
import { findCandidates, type Candidate } from './candidates';
import { choicesOf, folderOf, isAmong, labelOf, pick, type Choice } from './choices';

const WITH_DUMPS: readonly Candidate['kind'][] = ['dump', 'bundle'];

const STAGE = /before|after|(?<![a-z])(?:pre|post|old|new|good|bad)(?![a-z])/gi;
const EARLY_STAGES = ['before', 'pre', 'old', 'good'];

function rankOf({ path }: vscode.Uri): number {
  const word = path.match(STAGE)?.at(-1)?.toLowerCase();
  if (word === undefined) return 0;
  return EARLY_STAGES.includes(word) ? -1 : 1;
}

/** The order that the names suggest, for a picker's label. The comparison goes by times too. */
function inLikelyOrder(uris: readonly vscode.Uri[]): vscode.Uri[] {
  return [...uris].sort(
    (a, b) => rankOf(a) - rankOf(b) || a.path.localeCompare(b.path, 'en', { numeric: true }),
  );
}

/** The same for names that differ only in words like "before" and "after", or in numbers. */
function familyOf(uri: vscode.Uri): string {
  const name = baseName(uri);
  return uri.path.slice(0, -name.length) + name.replace(STAGE, '*').replace(/\d+/g, '*');
}

/** The last two of each family of files; or the only two files that there are. */
function likelyPairs(uris: readonly vscode.Uri[]): vscode.Uri[][] {
  if (uris.length === 2) return [inLikelyOrder(uris)];
  return [...new Set(uris.map(familyOf))]
    .map((family) => uris.filter((uri) => familyOf(uri) === family))
    .filter((members) => members.length > 1)
    .map((members) => inLikelyOrder(members).slice(-2));
}

function pairChoices(candidates: readonly Candidate[], known?: vscode.Uri): Choice[] {
  const dumps = candidates.filter(({ kind }) => WITH_DUMPS.includes(kind));
  return likelyPairs(dumps.map(({ uri }) => uri))
    .filter((pair) => !known || isAmong(known, pair))
    .map((uris) => ({
      label: `${labelOf(uris[0])} → ${labelOf(uris[1])}`,
      description: folderOf(uris[0]),
      iconPath: new vscode.ThemeIcon('diff'),
      uris,
    }));
}

/** A folder may hold a whole series. */
async function folderChoices(known: vscode.Uri | undefined): Promise<Choice[]> {
  if (!known || !(await isFolder(known))) return [];
  const label = `The dumps in ${labelOf(known)}, with each other`;
  return [{ label, iconPath: new vscode.ThemeIcon('folder'), uris: [known] }];
}

export async function isFolder(uri: vscode.Uri): Promise<boolean> {
  if (uri.scheme === 'untitled') return false;
  const { type } = await vscode.workspace.fs.stat(uri);
  return (type & vscode.FileType.Directory) !== 0;
}

export interface Picked {
  uris: vscode.Uri[];
  /** The user said which is from before. */
  isOrdered: boolean;
}

/** `known` is one of the two, if the user has named it already. */
export async function pickPair(known?: vscode.Uri): Promise<Picked | undefined> {
  const title = 'Compare Snapshots';
  const given = known ? [known] : [];
  const candidates = findCandidates(given);
  const prompt = known
    ? `Choose the dump to compare with ${baseName(known)}`
    : 'Choose a pair, or the dump from before';
  const whole = await folderChoices(known);
  const first = await pick(
    candidates.then((all) => [
      ...pairChoices(all, known),
      ...whole,
      ...choicesOf(all, WITH_DUMPS, given),
    ]),
    { title, prompt, many: true },
  );
  if (!first) return undefined;
  if (first.length > 1 || first[0] === known) return { uris: first, isOrdered: false };
  if (known) return { uris: [known, ...first], isOrdered: false };

  const second = await pick(
    candidates.then((all) => choicesOf(all, WITH_DUMPS, first)),
    { title, prompt: 'Choose the dump from after' },
  );
  return second && { uris: [...first, ...second], isOrdered: true };
}

export function pickDump(): Promise<vscode.Uri[] | undefined> {
  const choices = findCandidates().then((all) => choicesOf(all, WITH_DUMPS));
  return pick(choices, { title: 'Analyze Dump', prompt: 'Choose a dump' });
}

/** For a window with no folder and no text in it. */
export function pickCollected(): Promise<vscode.Uri[] | undefined> {
  const choices = findCandidates().then((all) => choicesOf(all, ['bundle', 'folder', 'dump']));
  return pick(choices, { title: 'Diagnose', prompt: 'Choose what you collected', many: true });
}
