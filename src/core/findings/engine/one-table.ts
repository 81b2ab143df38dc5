// A ticket quotes a few entries under "broken:" and "when it works:", in any order and with no
// times. They are read as dumps, but the fault may be in any of them, and its sibling in another.
import { entriesOf, sightingsOf, type Sighting } from '../../connections/sighting';
import { Subject } from '../../connections/subject';
import { contextOf } from '../../context/context';
import { wholeDump } from '../../dump/dumps';
import { hasDump, type DumpSnapshot, type Investigation } from '../../investigation/investigation';
import { narrow } from '../../investigation/narrow';
import { rowOnLine } from '../../table/table';
import type { Observation } from '../finding';

/** More than this are whole dumps, and the last of those is the present. */
const MOST_QUOTED = 100;

/** The undated dumps of one short text, seen as one table. */
export class OneTable {
  readonly subject: Subject;

  private constructor(
    investigation: Investigation,
    private readonly parts: readonly DumpSnapshot[],
    whole: DumpSnapshot,
  ) {
    this.subject = new Subject(narrow(investigation, [whole]));
  }

  static of(investigation: Investigation): OneTable | undefined {
    const { nodes, snapshots, readings } = investigation;
    const parts = snapshots.filter(hasDump);
    if (nodes.length !== 1 || readings.length !== 1 || parts.length < 2) return undefined;
    if (readings[0].table.size > MOST_QUOTED || parts.some(({ time }) => time)) return undefined;
    const pieces = [...new Set(snapshots.flatMap((snapshot) => snapshot.pieces))];
    const whole = { ...parts[0], dump: wholeDump(readings[0]), pieces, context: contextOf(pieces) };
    return new OneTable(investigation, parts, whole);
  }

  /** The same observation, about the entries of the dumps themselves. */
  inParts(observation: Observation): Observation {
    const { entries, related = [] } = observation;
    return {
      ...observation,
      entries: entriesOf([...sightingsOf(entries)].flatMap((each) => this.inPart(each))),
      related: related.flatMap((each) => this.inPart(each)),
    };
  }

  private inPart<Seen extends Sighting>(sighting: Seen): Seen[] {
    const line = sighting.snapshot.dump.table.line[sighting.row];
    return this.parts.flatMap((snapshot) => {
      const row = rowOnLine(snapshot.dump.table, line);
      return row === undefined ? [] : [{ ...sighting, snapshot, row }];
    });
  }
}
