import fs from 'node:fs';
import path from 'node:path';
import {
  hostPart,
  InputError,
  isJournal,
  JOURNAL_HEADER,
  JOURNAL_NAME,
  journalLine,
  readJournal,
  say,
  type GapCause,
  type Journal,
  type JournalEntry,
  type Pin,
  type RecordedNode,
  type Run,
  type Sentence,
} from '../../core';
import { OWNER_ONLY } from '../capture/capture';
import { isDiskFull } from '../capture/failures';
import type { NodeClock } from './clock';
import { appendWhole, dropCutLine, writing } from './whole-lines';

const differ = (a?: string, b?: string): boolean => a !== undefined && b !== undefined && a !== b;

export const hasRebooted = (before: RecordedNode, after: RecordedNode): boolean =>
  differ(before.bootId, after.bootId);

/** What a folder holds, if that may be another table than this node's. */
function otherTable(earlier: RecordedNode, node: RecordedNode): Sentence | undefined {
  const words = say('other-node');
  if (earlier.host && earlier.host !== node.host) {
    return words`a recording of ${hostPart(earlier.host)}`;
  }
  if (differ(earlier.source, node.source) || earlier.host !== node.host) {
    return words`a recording by another command, which may have reached another node`;
  }
  const isOtherNamespace = !hasRebooted(earlier, node) && differ(earlier.netns, node.netns);
  return isOtherNamespace ? words`a recording of another network namespace` : undefined;
}

function causeOfBreak(run: Run, node: RecordedNode): GapCause {
  if (hasRebooted(run, node)) return 'reboot';
  return run.to === undefined ? 'crash' : 'stopped';
}

/** Writes a recording's journal. Lines that a full disk refuses wait until there is room. */
export class JournalFile {
  readonly pins: Pin[];
  /** Those before this one. */
  readonly runs: readonly Run[];
  hasStarted = false;
  private readonly file: string;
  /** By this machine's clock, when an earlier recorder last showed life. */
  private readonly lastTouched: number;
  private readonly openGaps = new Set<GapCause>();
  private waiting: JournalEntry[] = [];

  /** It writes nothing until `start`. */
  constructor(
    private readonly folder: string,
    private readonly clock: NodeClock,
  ) {
    this.file = path.join(folder, JOURNAL_NAME);
    const stats = fs.lstatSync(this.file, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw this.notOurs();
    this.lastTouched = stats?.mtimeMs ?? 0;
    ({ runs: this.runs, pins: this.pins } = this.read());
  }

  get size(): number {
    return fs.statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
  }

  get isInGap(): boolean {
    return this.openGaps.size > 0;
  }

  read(): Journal {
    const text = this.size > 0 ? fs.readFileSync(this.file, 'utf8') : JOURNAL_HEADER;
    if (isJournal(text)) return readJournal(JOURNAL_NAME, text);
    throw this.notOurs();
  }

  start(node: RecordedNode, time: number): void {
    const lastRun = this.runs.at(-1);
    // Two tables in one folder would read as a flush, and the ring would drop one for the other.
    const other = lastRun && otherTable(lastRun, node);
    if (other) {
      throw new InputError(
        say('other-node')`it holds ${other}. Choose another folder.`,
        this.folder,
      );
    }
    writing(this.folder, () => {
      if (this.size > 0) dropCutLine(this.file);
      if (this.size === 0) fs.writeFileSync(this.file, `${JOURNAL_HEADER}\n`, { mode: OWNER_ONLY });
    });
    this.waiting.unshift({ kind: 'start', time, node, pid: process.pid });
    if (lastRun) {
      const from = lastRun.to ?? this.clock.fromLocal(this.lastTouched);
      const cause = causeOfBreak(lastRun, node);
      this.waiting.unshift({ kind: 'gap', cause, time: Math.min(from, time), to: time });
    }
    this.hasStarted = true;
    this.flush();
  }

  write(entry: JournalEntry): void {
    if (entry.kind === 'pin') this.pins.push(entry);
    this.waiting.push(entry);
    this.flush();
  }

  /** False when such a gap is open already. */
  openGap(cause: GapCause, time: number): boolean {
    if (this.openGaps.has(cause)) return false;
    this.openGaps.add(cause);
    this.write({ kind: 'gap', cause, time });
    return true;
  }

  /** False when no such gap was open. */
  closeGap(cause: GapCause, time: number): boolean {
    if (!this.openGaps.delete(cause)) return false;
    this.write({ kind: 'resume', cause, time });
    return true;
  }

  /** Shows that the recorder lives, and so dates its death if it crashes. */
  touch(): void {
    this.flush();
    const now = new Date();
    if (this.hasStarted) writing(this.folder, () => fs.utimesSync(this.file, now, now));
  }

  private notOurs(): InputError {
    const why = say('not-a-journal')`its ${JOURNAL_NAME} is no recorder's. Choose another folder.`;
    return new InputError(why, this.folder);
  }

  private flush(): void {
    if (!this.hasStarted || this.waiting.length === 0) return;
    try {
      appendWhole(this.file, this.waiting.map((entry) => `${journalLine(entry)}\n`).join(''));
      this.waiting = [];
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }
}
