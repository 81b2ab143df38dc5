import { addressPart, joined, type Sentence } from '../base/sentence';
import type { Stamp } from '../base/time';
import { digits } from '../base/words';
import { toneOf, type Tone } from '../compare/outcome';
import type { Series } from '../compare/series';
import { placeWords } from '../connections/end-words';
import { dialledAt } from '../connections/ends';
import type { Finding } from '../findings/finding';
import type { DumpSnapshot } from '../investigation/investigation';
import { scopeTest, type Scope } from '../table/scope';
import type { Table } from '../table/table';
import { addressOf, Texts } from '../table/values';
import { marksOf, type Mark } from './marks';
import { countStates, type StateGroup } from './states';

export interface Point {
  snapshot: DumpSnapshot;
  time?: Stamp;
  total: number;
  states: Record<StateGroup, number>;
  /** Of the comparison with the next point. The last has none. */
  tone?: Tone;
}

/** One node's dumps over time, and what happened between them. */
export interface Timeline {
  /** Earliest first. */
  points: Point[];
  marks: Mark[];
  growth: Growth[];
}

/** One client's entries to one service, as a `leak` finding names them, over time. */
interface Growth {
  sentence: Sentence;
  /** One for each point of the timeline. */
  counts: number[];
}

function countIn(table: Table, scope: Scope): number {
  const covers = scopeTest(scope, table, new Texts(table.texts));
  let count = 0;
  for (let row = 0; row < table.size; row++) if (covers(row)) count++;
  return count;
}

function growthOf({ snapshots }: Series, findings: readonly Finding[]): Growth[] {
  const leaks = findings.filter(({ code }) => code === 'leak');
  const own = leaks.flatMap(
    ({ entries }) => entries.findLast(({ snapshot }) => snapshots.includes(snapshot)) ?? [],
  );
  return own.map(({ snapshot, rows: [row] }) => {
    const { table } = snapshot.dump;
    const service = dialledAt(table, row);
    const src = addressOf(table.original.src[row], table.texts);
    const dport = typeof service.port === 'number' ? service.port : undefined;
    const scope = { src, dst: service.address, dport, protocol: service.protocol };
    const counts = snapshots.map(({ dump }) => countIn(dump.table, scope));
    const untilThen = counts.slice(0, snapshots.indexOf(snapshot) + 1);
    const sentence = joined('growth', [
      'Entries from ',
      addressPart(src),
      ' to ',
      placeWords(snapshot, service),
      ` grew from ${digits(Math.min(...untilThen))} to ${digits(untilThen[untilThen.length - 1])}.`,
    ]);
    return { sentence, counts };
  });
}

/** `findings` are those of a diagnosis, whose leaks are then followed through every dump. */
export function timelineOf(series: Series, findings: readonly Finding[] = []): Timeline {
  const tones = series.neighbours.map(toneOf);
  const points = series.snapshots.map((snapshot, index) => {
    const { table } = snapshot.dump;
    return {
      snapshot,
      time: snapshot.time,
      total: table.size,
      states: countStates(table),
      tone: tones.at(index),
    };
  });
  return { points, marks: marksOf(series), growth: growthOf(series, findings) };
}
