import fs from 'node:fs';
import {
  BurstDetector,
  captureBefore,
  PINNED_MS,
  say,
  type GapCause,
  type PinCause,
  type RecordedNode,
  type RingFile,
  type Sentence,
} from '../../core';
import { NodeClock } from './clock';
import { JournalFile } from './journal-file';
import { RingFolder } from './ring-folder';
import type { RecorderSettings } from './settings';
import type { RecordingNotice } from './types';
import { writing } from './whole-lines';

/** A recording leaves this share of the disk's free space to others. */
const SPARED_SHARE = 0.1;
/** A node's clock may be this far ahead of this machine's, as with a wrong time zone. */
const MOST_SKEW_MS = 86_400_000;

const RESUMED: Partial<Record<GapCause, string>> = {
  'no-events': 'Events are being received again.',
  'no-captures': 'Capturing works again.',
  'disk-full': 'The disk has room again.',
};

export interface Burst {
  cause: PinCause;
  time: number;
  /** The last capture that it cannot have touched. */
  before?: RingFile;
}

/** A recording under way: what the writers of its captures and of its events share. */
export class Recording {
  readonly clock = new NodeClock();
  readonly detector = new BurstDetector();
  readonly journal: JournalFile;
  readonly ring: RingFolder;
  /** In bytes: the setting, or less on a small disk. */
  readonly limit: number;
  /** Those that wait for their capture. */
  readonly bursts: Burst[] = [];
  /** What must be kept leaves no room to go on. */
  isFull = false;
  /** Until the first capture, whose failure would say the same things better. */
  private heldBack?: RecordingNotice[] = [];
  private readonly warned = new Set<string>();

  constructor(
    readonly settings: RecorderSettings,
    private readonly onNotice: (notice: RecordingNotice) => void,
  ) {
    const { folder } = settings;
    this.ring = new RingFolder(folder, this.clock);
    this.journal = writing(folder, () => new JournalFile(folder, this.clock));
    writing(folder, () => this.ring.adopt(this.journal.runs, Date.now() + MOST_SKEW_MS));
    const { bavail, bsize } = fs.statfsSync(folder);
    this.limit = Math.min(settings.limit, this.size + (1 - SPARED_SHARE) * bavail * bsize);
  }

  get size(): number {
    return this.ring.size + this.journal.size;
  }

  /** Until now the folder might have been another node's, so nothing in it was changed. */
  start(node: RecordedNode, time: number): void {
    this.journal.start(node, Math.min(time, this.ring.began ?? time));
    this.ring.mend();
  }

  makeRoom(): void {
    if (!this.journal.hasStarted) return;
    this.isFull ||= !this.ring.makeRoom(this.limit - this.journal.size, this.journal.pins);
  }

  pin(cause: PinCause): void {
    const time = this.clock.now();
    const before = captureBefore(this.ring.tables, { cause, time });
    const earliest = Math.min(time - PINNED_MS, before?.time ?? time);
    this.journal.write({ kind: 'pin', cause, time, from: earliest, to: time + PINNED_MS });
    this.bursts.push({ cause, time, before });
  }

  notify(notice: RecordingNotice): void {
    if (this.heldBack) this.heldBack.push(notice);
    else this.onNotice(notice);
  }

  announceStart(host: string | undefined): void {
    const { heldBack = [] } = this;
    this.heldBack = undefined;
    this.notify({ kind: 'started', host });
    for (const notice of heldBack) this.notify(notice);
  }

  warn({ code, message }: Sentence): void {
    this.notify({ kind: 'warning', code, message });
  }

  warnOnce(sentence: Sentence): void {
    if (!this.warned.has(sentence.code)) this.warn(sentence);
    this.warned.add(sentence.code);
  }

  interrupt(cause: GapCause, from: number, why: Sentence): void {
    // The reason may end in a program's own words.
    const stop = /[.!?]$/.test(why.message) ? '' : '.';
    const goesOn = say(cause)`${why}${stop} The gap is marked, and the recorder keeps trying.`;
    if (this.journal.openGap(cause, from)) this.warn(goesOn);
  }

  noteFullDisk(): void {
    this.interrupt('disk-full', this.clock.now(), say('disk-full')`The disk is full.`);
  }

  resume(cause: GapCause): void {
    const message = RESUMED[cause];
    const wasOpen = this.journal.closeGap(cause, this.clock.now());
    if (wasOpen && message) this.notify({ kind: 'resumed', message });
  }
}
