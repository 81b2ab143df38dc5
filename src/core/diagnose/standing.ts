// Where connections stand, when no check has found them to fail.
import { say, type Sentence } from '../base/sentence';
import { counted } from '../base/words';
import type { Sighting } from '../connections/sighting';
import { waitingConnections } from '../connections/waiting';
import type { Examination } from '../findings/engine/examination';
import { hasDump, type Investigation } from '../investigation/investigation';
import { describeEntry } from '../wording/entry';

/** An entry in words. */
export interface ToldEntry extends Sighting {
  sentence: Sentence;
}

/** More than this are read in the list, not as sentences. */
const MOST_TOLD = 10;

/** Every entry in words, if there are only a few. */
export function tellEntries({ snapshots }: Investigation): ToldEntry[] {
  const dumps = snapshots.filter(hasDump);
  const total = dumps.reduce((size, { dump }) => size + dump.table.size, 0);
  if (total > MOST_TOLD) return [];
  return dumps.flatMap((snapshot) =>
    Array.from({ length: snapshot.dump.table.size }, (_, row) => {
      const sighting = { snapshot, row };
      return { ...sighting, sentence: describeEntry(sighting) };
    }),
  );
}

/** Each by its entry nearest to the client. None where a warning has more to say. */
export function doubtfulConnections({ subject, findings }: Examination): Sighting[] {
  if (findings.some(({ severity }) => severity === 'warning')) return [];
  return subject
    .shared(waitingConnections)
    .toSorted((a, b) => b.seconds - a.seconds)
    .map(({ hops }) => hops[0]);
}

export function describeStanding(doubtful: readonly Sighting[]): Sentence | undefined {
  const first = doubtful.at(0);
  if (!first) return undefined;
  if (doubtful.length === 1) return say('standing')`${describeEntry(first)}`;
  const others = counted(doubtful.length - 1, 'more connection is', 'more connections are');
  return say('standing')`${describeEntry(first)} ${others} not known to be fine.`;
}
