import { setTimeout as delay } from 'node:timers/promises';
import { counted, InputError, joined, megabytes, say } from '../../core';
import { scriptRunner } from '../capture/command-line';
import { EventWriter } from './event-writer';
import { FolderLock } from './folder-lock';
import { listen } from './listener';
import { Recording } from './recording';
import { eventFileSize } from './ring-folder';
import { settingsOf } from './settings';
import { TableWriter } from './table-writer';
import type { RecordOptions, RecordResult } from './types';

const PROGRESS_MS = 1000;
/** How often the recorder looks whether a capture is due. */
const LOOK_MS = 100;
/** A flush takes a moment, and a capture in the middle of it would show half of it. */
const SETTLE_MS = 500;
/** Some nodes never stop deleting. */
const MOST_SETTLES = 10;

const NO_EVENTS = joined('captures-only', [
  'This command gives captures, but no events. ',
  'For events, put ${script} where it runs conntrack.',
]);

/** Runs a recording's three tasks side by side: events, captures and progress. */
class Recorder {
  private readonly stopping = new AbortController();
  private readonly tables: TableWriter;
  private failure?: { error: unknown };

  constructor(
    private readonly recording: Recording,
    private readonly lock: FolderLock,
  ) {
    this.tables = new TableWriter(recording, this.stopping.signal);
  }

  async runUntil(signal: AbortSignal | undefined): Promise<void> {
    signal?.addEventListener('abort', this.stop);
    try {
      if (!signal?.aborted) await this.run();
    } finally {
      signal?.removeEventListener('abort', this.stop);
    }
  }

  private readonly stop = (): void => this.stopping.abort();

  private async run(): Promise<void> {
    const { journal, ring, clock } = this.recording;
    const progress = setInterval(() => this.guarded(() => this.showProgress()), PROGRESS_MS);
    const events = this.listen();
    // A listener must be there before the first capture, or connections between the two are missed.
    await events.isConnected;
    await this.takeCaptures().catch(this.fail);
    this.stop();
    await events.ended;
    clearInterval(progress);
    this.guarded(() => ring.endEvents());
    if (!journal.hasStarted) this.guarded(() => ring.abandon());
    this.guarded(() => journal.write({ kind: 'stop', time: clock.now() }));
    await this.tables.finish();
    if (this.failure) throw this.failure.error;
  }

  private readonly fail = (error: unknown): void => {
    this.failure ??= { error };
    this.stop();
  };

  /** For callbacks, whose errors would otherwise reach nobody. */
  private guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.fail(error);
    }
  }

  private listen(): { isConnected?: Promise<void>; ended?: Promise<void> } {
    const { recording } = this;
    const command = scriptRunner(recording.settings.command);
    if (!command) {
      recording.warn(NO_EVENTS);
      return {};
    }
    const writer = new EventWriter(recording);
    let connect = (): void => undefined;
    const isConnected = new Promise<void>((resolve) => (connect = resolve));
    const hear = (step: () => void): void => {
      this.guarded(step);
      connect();
    };
    const listening = listen({
      command,
      cwd: recording.settings.cwd,
      timeoutSeconds: recording.settings.timeoutSeconds,
      largestBatch: eventFileSize(recording.limit),
      signal: this.stopping.signal,
      onLines: (lines) => hear(() => writer.take(lines)),
      onEnd: (why) => hear(() => writer.end(why)),
    });
    return { isConnected, ended: listening.catch(this.fail).finally(connect) };
  }

  private async takeCaptures(): Promise<void> {
    const { recording, tables } = this;
    const { signal } = this.stopping;
    let began = performance.now();
    try {
      await tables.takeFirst();
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    while (!signal.aborted) {
      recording.makeRoom();
      await this.untilDue(began + recording.settings.intervalMs);
      // The room that was last made still holds a burst's capture.
      if (recording.isFull && recording.bursts.length === 0) return tables.finish();
      if (signal.aborted) break;
      began = performance.now();
      await tables.takeNext();
    }
    if (this.failure) return;
    recording.makeRoom();
    if (!recording.isFull) await tables.takeLast();
  }

  private async untilDue(due: number): Promise<void> {
    const { recording } = this;
    do {
      await delay(LOOK_MS);
      if (recording.bursts.length > 0) return this.untilSettled();
      if (recording.isFull || this.stopping.signal.aborted) return;
    } while (performance.now() < due);
  }

  private async untilSettled(): Promise<void> {
    const { clock, detector } = this.recording;
    for (let left = MOST_SETTLES; left > 0 && !this.stopping.signal.aborted; left--) {
      await delay(SETTLE_MS);
      if (clock.now() - detector.lastDeletion >= SETTLE_MS) return;
    }
  }

  private showProgress(): void {
    const { journal, ring, size } = this.recording;
    this.lock.touch();
    journal.touch();
    this.recording.notify({
      kind: 'progress',
      bytes: size,
      captures: ring.tables.length,
      pins: journal.pins.length,
      inGap: journal.isInGap,
    });
  }
}

function resultOf({ settings, ring, journal, size, limit, isFull }: Recording): RecordResult {
  const captures = ring.tables.length;
  const pins = journal.pins.length;
  const gaps = journal.read().gaps.length;
  const room = `the limit of ${megabytes(limit)}`;
  if (isFull && pins === 0) {
    throw new InputError(say('too-small')`Two captures of this table do not fit in ${room}.`);
  }
  const holds = [
    counted(captures, 'capture'),
    counted(pins, 'pinned incident'),
    counted(gaps, 'gap'),
  ];
  const why = isFull ? `, because pinned incidents fill ${room}` : '';
  const message = `The recording has stopped${why}. It holds ${holds.join(', ')} (${megabytes(size)}).`;
  const stopped = isFull ? 'full' : 'asked';
  return { folder: settings.folder, stopped, message, bytes: size, captures, pins, gaps };
}

/** Keeps a node's events and captures of its table in a folder, until `options.signal`. */
export async function record(folder: string, options: RecordOptions = {}): Promise<RecordResult> {
  const { signal, onNotice = () => undefined } = options;
  const settings = settingsOf(folder, options);
  const lock = await FolderLock.take(settings.folder);
  try {
    const recording = new Recording(settings, onNotice);
    await new Recorder(recording, lock).runUntil(signal);
    return resultOf(recording);
  } finally {
    lock.release();
  }
}
