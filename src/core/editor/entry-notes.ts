// What a snapshot's context says of the entries on some lines, for hovers and inlay hints.
import type { Location } from '../base/problem';
import { joined, say, type Part, type Sentence } from '../base/sentence';
import type { Sighting } from '../connections/sighting';
import { describeEntry } from '../wording/entry';
import { explainerOf } from '../explain/explainer';
import type { Translation } from '../explain/rule-check';
import { linePart, verdictParts } from '../explain/summary';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import type { Finding } from '../findings/finding';
import { rowOnLine } from '../table/table';
import { kindsIn, markedLine, snapshotsIn, type Informed } from './placed-findings';

const MOST_RULES = 5;

export interface EntryHint {
  line: number;
  /** By address. */
  names: Record<string, string>;
  /** Today's rules would give a new connection another translation. */
  differs: boolean;
}

export interface EntryHints extends Informed {
  hints: EntryHint[];
}

export interface EntryNote extends Informed {
  /** Each is a paragraph, whose `file` parts are links. */
  sentences: Sentence[];
  /** The gravest finding that the entry belongs to. `isMarked`: Problems shows it on this line. */
  finding?: Pick<Finding, 'sentence' | 'next'> & { isMarked: boolean };
}

export function sightingOn(snapshots: readonly DumpSnapshot[], line: number): Sighting | undefined {
  for (const snapshot of snapshots) {
    const row = rowOnLine(snapshot.dump.table, line);
    if (row !== undefined) return { snapshot, row };
  }
  return undefined;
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
  findings: readonly Finding[] = [],
): EntryNote | undefined {
  const snapshots = snapshotsIn(investigation, file);
  const sighting = sightingOn(snapshots, line);
  if (!sighting) return undefined;
  const own = findings.find(({ entries }) =>
    entries.some(
      ({ snapshot, rows }) => snapshot === sighting.snapshot && rows.includes(sighting.row),
    ),
  );
  return {
    sentences: [describeEntry(sighting), ...aboutRules(sighting)],
    finding: own && {
      sentence: own.sentence,
      next: own.next,
      isMarked: markedLine(own, snapshots) === line,
    },
    kinds: kindsIn(snapshots),
  };
}
