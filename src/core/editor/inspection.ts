// What the Problems view and the status bar show for one text.
import type { Problem } from '../base/problem';
import { headlineOf } from '../diagnose/conclusion';
import { diagnose, type Diagnosis } from '../diagnose/diagnosis';
import { caveatsOfOne, splitDumps } from '../dump/dumps';
import type { DumpSnapshot, Investigation } from '../investigation/investigation';
import { narrow } from '../investigation/narrow';
import { describeReading } from '../wording/inputs';
import { sightingOn } from './entry-notes';
import { findingsIn, snapshotsIn, type PlacedFindings } from './placed-findings';

/** The output of `watch` can hold hundreds of tables. The findings are those of the latest. */
const MOST_SNAPSHOTS = 10;
const UNREAD_CODES = new Set(['not-read', 'other-table', 'unread', 'unread-context']);

export interface PlacedProblem {
  line: number;
  message: string;
  /** Otherwise it is a caveat on what was read. */
  isUnread: boolean;
}

export interface Inspection extends PlacedFindings {
  /** What a diagnosis of the text concludes. */
  headline: string;
  entries: number;
  about: string;
  /** How many dumps the text holds. */
  dumps: number;
  /** The other files that gave it context. */
  contextFiles: string[];
  problems: PlacedProblem[];
}

function problemsIn(file: string, problems: readonly Problem[]): PlacedProblem[] {
  const distinct = new Map<string, PlacedProblem>();
  for (const { line = 1, code = '', message } of problems.filter((each) => each.file === file)) {
    distinct.set(`${line} ${message}`, { line, message, isUnread: UNREAD_CODES.has(code) });
  }
  return [...distinct.values()];
}

/** One text of an investigation. Its dumps are diagnosed together, and without any others. */
export class InspectedText {
  readonly diagnosis: Diagnosis;
  private readonly snapshots: DumpSnapshot[];

  constructor(
    readonly investigation: Investigation,
    readonly file: string,
  ) {
    this.snapshots = snapshotsIn(investigation, file);
    this.diagnosis = diagnose(narrow(investigation, this.snapshots.slice(-MOST_SNAPSHOTS)));
  }

  inspection(): Inspection {
    const { diagnosis, snapshots, file, investigation } = this;
    const [reading] = investigation.readings.filter((each) => each.file === file);
    const pieces = snapshots.flatMap((snapshot) => snapshot.pieces);
    // To open a log of events is no mistake, as it is to compare one.
    const caveats = snapshots.flatMap(({ dump }) => caveatsOfOne(dump));
    return {
      headline: headlineOf(diagnosis.conclusion),
      entries: reading.table.size,
      about: describeReading(reading),
      dumps: Math.max(1, splitDumps(reading).dumps.length),
      contextFiles: [...new Set(pieces.map((piece) => piece.file))].filter((each) => each !== file),
      problems: problemsIn(file, [...investigation.problems, ...caveats]),
      ...(findingsIn(diagnosis, file) ?? { findings: [], kinds: 0 }),
    };
  }

  /** The lines of the same connection in every zone. */
  sameConnection(line: number): number[] {
    const sighting = sightingOn(this.snapshots, line);
    if (!sighting) return [];
    const hops = this.diagnosis.subject.pathsAt(sighting.snapshot).of(sighting);
    return hops.map(({ snapshot, row }) => snapshot.dump.table.line[row]);
  }
}
