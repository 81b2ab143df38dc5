import fs from 'node:fs';
import path from 'node:path';
import {
  isDraftName,
  isOfRuns,
  MB,
  nextToGo,
  recordedName,
  tellingEvents,
  timeInName,
  UNFINISHED,
  type Pin,
  type RingFile,
  type Run,
} from '../../core';
import { OWNER_ONLY } from '../capture/capture';
import { isDiskFull } from '../capture/failures';
import type { NodeClock } from './clock';
import { appendWhole, dropCutLine, writing } from './whole-lines';

/** A file of events is thinned or pinned whole, so it holds a small part of the ring. */
const EVENT_FILES_IN_RING = 32;
const LARGEST_EVENT_FILE = 4 * MB;
const LONGEST_EVENT_FILE_MS = 600_000;
/** The next capture may be this much larger than the largest of the last few. */
const GROWTH = 1.25;
const RECENT_CAPTURES = 10;
/** A name gives its time to the second. */
const SECOND_MS = 1000;

/** The captures and events of a recording, on disk. It touches no file that a recorder did not write. */
export class RingFolder {
  private files: RingFile[] = [];
  private events?: RingFile;
  /** The files of earlier runs that a crash left half written. */
  private drafts: string[] = [];
  /** The files that were there before this run. */
  private adopted = new Set<RingFile>();

  constructor(
    private readonly folder: string,
    private readonly clock: NodeClock,
  ) {}

  get size(): number {
    return this.files.reduce((sum, { size }) => sum + size, 0);
  }

  get tables(): RingFile[] {
    return this.files.filter(({ kind }) => kind === 'table');
  }

  pathOf({ name }: Pick<RingFile, 'name'>): string {
    return path.join(this.folder, name);
  }

  /** Takes over what earlier runs wrote. `lastSeen`: no file of theirs was begun later. */
  adopt(runs: readonly Run[], lastSeen: number): void {
    const names = fs
      .readdirSync(this.folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && isOfRuns(entry.name, runs, lastSeen))
      .map(({ name }) => name)
      .sort();
    this.drafts = names.filter(isDraftName);
    for (const name of names) {
      const recorded = recordedName(name);
      if (!recorded) continue;
      const { size } = fs.statSync(this.pathOf({ name }));
      this.files.push({ ...recorded, name, size, end: recorded.time + SECOND_MS });
    }
    this.files.sort((a, b) => a.time - b.time);
    // Copying a folder moves its files' own times. Events were written until the next file began.
    const events = this.files.filter(({ kind }) => kind !== 'table');
    for (const [index, file] of events.entries()) {
      file.end = (events.at(index + 1)?.time ?? runs.at(-1)?.to ?? lastSeen) + SECOND_MS;
    }
    this.adopted = new Set(this.files);
  }

  /** Mends what a crash did to the files of earlier runs. */
  mend(): void {
    for (const name of this.drafts) this.remove({ name });
    const lastEvents = [...this.adopted].findLast(({ kind }) => kind === 'events');
    if (lastEvents) writing(this.folder, () => dropCutLine(this.pathOf(lastEvents)));
  }

  /** When the first file of this run was begun. */
  get began(): number | undefined {
    return this.files.find((file) => !this.adopted.has(file))?.time;
  }

  /** Removes what this run wrote, for a start that came to nothing. */
  abandon(): void {
    for (const file of this.files) if (!this.adopted.has(file)) this.remove(file);
    this.files = [...this.adopted];
  }

  /** `time`: when the capture began. */
  addTable(file: string, time: number): RingFile {
    for (const table of this.tables) table.inUse = false;
    const name = path.basename(file);
    const { size } = fs.statSync(file);
    const table: RingFile = { kind: 'table', name, time, end: this.clock.now(), size, inUse: true };
    this.files.push(table);
    return table;
  }

  /** Removes a capture that turned out not to belong here. */
  discard(file: string): void {
    this.remove({ name: path.basename(file) });
  }

  fitsInOpenFile(lines: string, limit: number): boolean {
    const { events } = this;
    if (!events || events.size + lines.length > eventFileSize(limit)) return false;
    return this.clock.now() - events.time < LONGEST_EVENT_FILE_MS;
  }

  addEvents(lines: string, limit: number): void {
    const now = this.clock.now();
    const file = this.events && this.fitsInOpenFile(lines, limit) ? this.events : this.begin(now);
    appendWhole(this.pathOf(file), lines);
    file.size += Buffer.byteLength(lines);
    file.end = now;
  }

  eventsSince(time: number): RingFile[] {
    return this.files.filter(({ kind, end, size }) => kind !== 'table' && end >= time && size > 0);
  }

  /** Thins and drops until the next capture and the next events fit too. False if they cannot. */
  makeRoom(limit: number, pins: readonly Pin[]): boolean {
    const recent = this.tables.slice(-RECENT_CAPTURES).map(({ size }) => size);
    // The open file of events may still fill up, and then the next one.
    const room = limit - GROWTH * Math.max(0, ...recent) - 2 * eventFileSize(limit);
    for (let file; (file = nextToGo(this.files, pins, room));) {
      const rest = file.kind === 'events' ? this.thin(file) : [];
      this.remove(file);
      this.files.splice(this.files.indexOf(file), 1, ...rest);
    }
    return this.size <= room;
  }

  /** An empty file would be listed as an input that was not used. */
  endEvents(): void {
    const { events } = this;
    this.events = undefined;
    if (!events) return;
    events.inUse = false;
    if (events.size > 0) return;
    this.remove(events);
    this.files.splice(this.files.indexOf(events), 1);
  }

  private begin(time: number): RingFile {
    this.endEvents();
    const name = this.freeName(time, '.log');
    const file = this.pathOf({ name });
    writing(this.folder, () => fs.writeFileSync(file, '', { flag: 'wx', mode: OWNER_ONLY }));
    this.events = { kind: 'events', name, time, end: time, size: 0, inUse: true };
    this.files.push(this.events);
    return this.events;
  }

  /** A name for events that nothing in the folder has, not even a link that leads nowhere. */
  private freeName(time: number, ending: string): string {
    const isTaken = (name: string): boolean =>
      fs.lstatSync(this.pathOf({ name }), { throwIfNoEntry: false }) !== undefined;
    for (let attempt = 1; ; attempt++) {
      const name = `events-${timeInName(time)}${attempt > 1 ? `_${attempt}` : ''}${ending}`;
      if (!isTaken(name) && !isTaken(name + UNFINISHED)) return name;
    }
  }

  /** What is left of a file of events: one smaller file, or none. */
  private thin(events: RingFile): RingFile[] {
    const source = this.pathOf(events);
    const lines = fs.existsSync(source) ? tellingEvents(fs.readFileSync(source, 'utf8')) : '';
    if (!lines) return [];
    const name = this.freeName(events.time, '.thinned.log');
    const file = this.pathOf({ name });
    try {
      writing(this.folder, () =>
        fs.writeFileSync(file + UNFINISHED, lines, { flag: 'wx', mode: OWNER_ONLY }),
      );
      fs.renameSync(file + UNFINISHED, file);
      return [{ ...events, kind: 'thinned', name, size: Buffer.byteLength(lines) }];
    } catch (error) {
      this.remove({ name: name + UNFINISHED });
      if (isDiskFull(error)) return [];
      throw error;
    }
  }

  private remove(file: Pick<RingFile, 'name'>): void {
    writing(this.folder, () => fs.rmSync(this.pathOf(file), { force: true }));
  }
}

export function eventFileSize(limit: number): number {
  return Math.min(LARGEST_EVENT_FILE, limit / EVENT_FILES_IN_RING);
}
