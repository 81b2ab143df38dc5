import {
  BRIEF_CAPTURE_SCRIPT,
  CAPTURE_SCRIPT,
  CONTEXT_EVERY,
  InputError,
  say,
  timeInName,
  type RingFile,
} from '../../core';
import { capture, type Capture } from '../capture/capture';
import { isDiskFull } from '../capture/failures';
import { BurstReports } from './burst-reports';
import { hasRebooted } from './journal-file';
import type { Recording } from './recording';

/** A window that closes waits only a few seconds for its extensions. */
const LAST_CAPTURE_MS = 3000;

/** Takes a recording's captures. */
export class TableWriter {
  private last?: { captured: Capture; table: RingFile };
  private sinceContext = CONTEXT_EVERY;
  private readonly reports: BurstReports;

  constructor(
    private readonly recording: Recording,
    private readonly signal: AbortSignal,
  ) {
    this.reports = new BurstReports(recording);
  }

  /** A recorder that cannot take its first capture does not start. */
  async takeFirst(): Promise<void> {
    const { clock, settings } = this.recording;
    const time = clock.now();
    const captured = await this.capture(time);
    try {
      this.recording.start({ ...captured, source: settings.source }, time);
    } catch (error) {
      this.recording.ring.discard(captured.file);
      throw error;
    }
    this.add(captured, time);
    this.recording.announceStart(captured.host);
  }

  async takeNext(): Promise<void> {
    const { recording } = this;
    const time = recording.clock.now();
    const bursts = recording.bursts.splice(0);
    // What flushed the table may have changed the rules too.
    if (bursts.length > 0) this.sinceContext = CONTEXT_EVERY;
    let after: RingFile | undefined;
    try {
      after = this.add(await this.capture(time), time);
      recording.resume('no-captures');
      recording.resume('disk-full');
    } catch (error) {
      this.noteFailure(error, time);
    }
    for (const burst of bursts) this.reports.add(burst, after);
  }

  /** The latest capture is the one that is held against the rules, so it should have them. */
  async takeLast(): Promise<void> {
    const isWanted = this.sinceContext > 1 || this.recording.bursts.length > 0;
    if (!this.last || !isWanted) return;
    this.sinceContext = CONTEXT_EVERY;
    const time = this.recording.clock.now();
    try {
      this.add(await this.capture(time, AbortSignal.timeout(LAST_CAPTURE_MS)), time);
    } catch (error) {
      // The recording is whole without it.
      if (!(error instanceof InputError)) throw error;
    }
  }

  /** Resolves when every burst has been told of. */
  finish(): Promise<void> {
    const latest = this.last?.table;
    for (const burst of this.recording.bursts.splice(0)) {
      this.reports.add(burst, latest && latest.end >= burst.time ? latest : undefined);
    }
    return this.reports.finish(this.signal.aborted);
  }

  private async capture(time: number, signal = this.signal): Promise<Capture> {
    const hasContext = this.sinceContext >= CONTEXT_EVERY;
    const captured = await capture({
      ...this.recording.settings,
      signal,
      script: hasContext ? CAPTURE_SCRIPT : BRIEF_CAPTURE_SCRIPT,
      name: `table-${timeInName(time)}`,
    });
    this.sinceContext = hasContext ? 1 : this.sinceContext + 1;
    return captured;
  }

  private add(captured: Capture, time: number): RingFile {
    const { recording, last } = this;
    const { detector, journal } = recording;
    if (last && hasRebooted(last.captured, captured)) {
      journal.write({ kind: 'gap', cause: 'reboot', time: last.table.end, to: time });
      recording.warn(say('reboot')`The node was restarted. The gap is marked.`);
      detector.forgetTable();
    }
    const cause = detector.inTable(captured, recording.clock.now());
    if (cause) recording.pin(cause);
    const table = recording.ring.addTable(captured.file, time);
    this.last = { captured, table };
    return table;
  }

  private noteFailure(error: unknown, time: number): void {
    if (!(error instanceof InputError)) throw error;
    if (this.signal.aborted) return;
    if (isDiskFull(error)) this.recording.noteFullDisk();
    else
      this.recording.interrupt(
        'no-captures',
        time,
        say('no-captures')`No capture: ${error.sentence}`,
      );
  }
}
