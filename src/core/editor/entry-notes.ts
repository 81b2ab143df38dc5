// What a snapshot's context says of the entries on some lines, for hovers and inlay hints.
import type { Location } from '../base/problem';
import { joined, say, type Part, type Sentence } from '../base/sentence';
import type { Sighting } from '../connections/sighting';
import { describeEntry } from '../wording/entry';
import { explainerOf } from '../explain/explainer';
import type { Translation } from '../explain/rule-check';
import { linePart, verdictParts } from '../explain/summary';
import { hasDump, type DumpSnapshot, type Investigation } from '../investigation/investigation';
import { rowOnLine } from '../table/table';

const MOST_RULES = 5;

export interface EntryHint {
  line: number;
  /** By address. */
  names: Record<string, string>;
  /** Today's rules would give a new connection another translation. */
  differs: boolean;
}

interface Informed {
  /** How many kinds of context it rests on. */
  kinds: number;
}

export interface EntryHints extends Informed {
  hints: EntryHint[];
}

export interface EntryNote extends Informed {
  /** Each is a paragraph, whose `file` parts are links. */
  sentences: Sentence[];
}

export function snapshotsIn({ snapshots }: Investigation, file: string): DumpSnapshot[] {
  return snapshots.filter(hasDump).filter(({ dump }) => dump.file === file);
}

export function sightingOn(snapshots: readonly DumpSnapshot[], line: number): Sighting | undefined {
  for (const snapshot of snapshots) {
    const row = rowOnLine(snapshot.dump.table, line);
    if (row !== undefined) return { snapshot, row };
  }
  return undefined;
}

function kindsIn(snapshots: readonly DumpSnapshot[]): number {
  return new Set(snapshots.flatMap(({ pieces }) => pieces.map(({ kind }) => kind))).size;
}

/** For the entries that start on these lines. */
export function entryHints(
  investigation: Investigation,
  file: string,
  lines: readonly number[],
): EntryHints {
  const snapshots = snapshotsIn(investigation, file);
  const hints = lines.flatMap((line) => {
    const sighting = sightingOn(snapshots, line);
    if (!sighting) return [];
    const explainer = explainerOf(sighting.snapshot);
    const differs = explainer.verdict(sighting.row) === 'differs';
    return { line, names: explainer.names(sighting.row), differs };
  });
  return { hints, kinds: kindsIn(snapshots) };
}

const cites = (parts: readonly Part[], { file, line }: Location): boolean =>
  parts.some(
    (part) =>
      typeof part !== 'string' && part.kind === 'file' && part.text === file && part.line === line,
  );

function agreement({ dnat, snat }: Translation = {}): Sentence {
  const links = [
    ...(dnat ? [['DNAT by ', linePart(dnat.rule)]] : []),
    ...(snat ? [['SNAT by ', linePart(snat.rule)]] : []),
  ];
  if (links.length === 0) return say('rules-agree')`No rule translates it.`;
  return say('rules-agree')`${joined('rules', links, ', ')}.`;
}

/** The entry's own words say what it got, so this says only what the rules have to do with that. */
function aboutRules({ snapshot, row }: Sighting): Sentence[] {
  const check = explainerOf(snapshot).check(row);
  if (!check) return [];
  if (check.verdict === 'agrees') return [agreement(check.match)];
  const verdict = verdictParts(check, snapshot.context.names);
  const others = check.lines.filter((location) => !cites(verdict, location));
  const links = joined('rules', others.slice(0, MOST_RULES).map(linePart), ', ');
  const more = others.length > MOST_RULES ? ` and ${others.length - MOST_RULES} more` : '';
  const see = others.length > 0 ? say('rules')` See ${links}${more}.` : [];
  return [joined(`rules-${check.verdict}`, [verdict, see])];
}

export function entryNote(
  investigation: Investigation,
  { file, line }: Location,
): EntryNote | undefined {
  const sighting = sightingOn(snapshotsIn(investigation, file), line);
  if (!sighting) return undefined;
  const sentences = [describeEntry(sighting), ...aboutRules(sighting)];
  return { sentences, kinds: kindsIn([sighting.snapshot]) };
}
