import { addTo } from '../../base/lists';
import { sizeOf, type Entries, type Sighting } from '../../connections/sighting';
import type { Subject } from '../../connections/subject';
import { endOf } from '../../table/ports';
import { SIDES, type Side, type Table } from '../../table/table';
import { endpoint } from '../../table/values';

/** Enough to tell whether most of a finding's connections are shared, however many it has. */
const SAMPLE_SIZE = 100;

function evenSample(entries: readonly Entries[]): Sighting[] {
  const step = Math.ceil(sizeOf(entries) / SAMPLE_SIZE);
  return entries.flatMap(({ snapshot, rows }) =>
    rows.filter((_, at) => at % step === 0).map((row) => ({ snapshot, row })),
  );
}

/** The same for both directions, as an entry that was picked up mid-stream may be reversed. */
function endsKey(table: Table, side: Side, row: number): string {
  const ends = (['src', 'dst'] as const).map((end) => {
    const { address, port } = endOf(table, side, end, row);
    return endpoint(address, port);
  });
  return `${table.protocol[row]} ${ends.sort().join(' ')}`;
}

/** Equal for equal keys, and cheap: it spares most rows of a large finding their key. */
function portSum(table: Table, side: Side, row: number): number {
  const { sport, dport } = table[side];
  return Math.max(sport[row], 0) + Math.max(dport[row], 0);
}

/**
 * Some connections of each finding, known again at any hop, in any snapshot and either way round.
 */
export class ConnectionSamples<Owner extends { entries: readonly Entries[] }> {
  private readonly samples = new Map<Owner, Sighting[]>();
  private readonly membersByKey = new Map<string, Sighting[]>();
  private readonly portSums = new Set<number>();

  constructor(owners: readonly Owner[], subject: Subject) {
    for (const owner of owners) {
      const sample = evenSample(owner.entries);
      this.samples.set(owner, sample);
      for (const member of sample) this.index(member, subject);
    }
  }

  of(owner: Owner): readonly Sighting[] {
    return this.samples.get(owner) ?? [];
  }

  /** The members, of any sample, whose connections have some of these entries. */
  among(entries: readonly Entries[]): Set<Sighting> {
    const shared = new Set<Sighting>();
    for (const { snapshot, rows } of entries) {
      const { table } = snapshot.dump;
      for (const side of SIDES) {
        for (const row of rows) {
          if (!this.portSums.has(portSum(table, side, row))) continue;
          const members = this.membersByKey.get(endsKey(table, side, row)) ?? [];
          for (const member of members) shared.add(member);
        }
      }
    }
    return shared;
  }

  private index(member: Sighting, subject: Subject): void {
    for (const { snapshot, row } of subject.pathsAt(member.snapshot).of(member)) {
      for (const side of SIDES) {
        addTo(this.membersByKey, endsKey(snapshot.dump.table, side, row), member);
        this.portSums.add(portSum(snapshot.dump.table, side, row));
      }
    }
  }
}
