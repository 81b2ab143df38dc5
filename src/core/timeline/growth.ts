import { addressPart, joined, type Sentence } from '../base/sentence';
import { digits } from '../base/words';
import type { Series } from '../compare/series';
import { placeWords } from '../connections/end-words';
import { dialledAt } from '../connections/ends';
import type { Finding } from '../findings/finding';
import { scopeTest, type Scope } from '../table/scope';
import type { Table } from '../table/table';
import { addressOf, Texts } from '../table/values';

/** One client's entries to one service, as a `leak` finding names them, over time. */
export interface Growth {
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

export function growthOf({ snapshots }: Series, findings: readonly Finding[]): Growth[] {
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
