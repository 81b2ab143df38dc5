// A claim that entries are stale is worth no more than the rules that it rests on.
import { joined, type Sentence } from '../../base/sentence';
import { secondsBetween } from '../../base/time';
import { duration } from '../../base/words';
import { overdueWait } from '../../connections/connection';
import { earlierRows } from '../../connections/earlier-rows';
import { sizeOf, type Entries } from '../../connections/sighting';
import { SnapshotSubject, Subject } from '../../connections/subject';
import type { DumpSnapshot } from '../../investigation/investigation';
import type { Observation, Tally } from '../finding';

/** The capture whose rules this one takes. */
function listedDump({ snapshot, earlier }: SnapshotSubject): DumpSnapshot | undefined {
  const file = snapshot.pieces.find(({ kind }) => kind === 'rules')?.file;
  return earlier.findLast(({ dump }) => dump.file === file);
}

const inListedDump = (subject: SnapshotSubject): Map<number, number> =>
  earlierRows(subject, () => true, listedDump(subject));

/** An entry that is newer than a listing may follow newer rules. */
function trackedWhenListed(
  { snapshot, rows }: Entries,
  subject: Subject,
): Entries & { age?: number } {
  const own = subject.at(snapshot);
  const then = listedDump(own);
  const older = then ? own.shared(inListedDump) : new Map<number, number>();
  const age = secondsBetween(then?.time, snapshot.time);
  return { snapshot, rows: rows.filter((row) => older.has(row)), age };
}

function underCarriedRules(observation: Observation, subject: Subject): Observation[] {
  const entries = observation.entries.map((own) => trackedWhenListed(own, subject));
  if (sizeOf(entries) === 0) return [];
  const { age } = entries[0];
  const note = age === undefined ? '' : ` The rules are those of ${duration(age)} before.`;
  const describe = (tally: Tally): Sentence => {
    const sentence = observation.describe(tally);
    return joined(sentence.code, [sentence, note]);
  };
  return [{ ...observation, entries, describe }];
}

/** Flows that only send show no failure, so with rules that may not be in force nothing does. */
function underDoubtfulRules(observation: Observation, subject: Subject): Observation {
  const isSeenToFail = ({ snapshot, rows }: Entries): boolean =>
    rows.some((row) => overdueWait(subject.at(snapshot), row));
  return observation.entries.some(isSeenToFail)
    ? observation
    : { ...observation, severity: 'info' };
}

export function asEvidenceAllows(observation: Observation, subject: Subject): Observation[] {
  const { stale, entries } = observation;
  const doubt = stale?.by === 'rules' ? entries.at(0)?.snapshot.doubts?.rules : undefined;
  if (doubt === undefined) return [observation];
  if (doubt === 'carried') return underCarriedRules(observation, subject);
  return [underDoubtfulRules(observation, subject)];
}
