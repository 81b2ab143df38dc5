import {
  hiddenEventsWarning,
  joined,
  originOf,
  say,
  type EventLines,
  type Sentence,
} from '../../core';
import { isDiskFull } from '../capture/failures';
import type { Recording } from './recording';

/** conntrack reports a loss once, while the kernel's queue stays full for a moment around it. */
const LOSS_MS = 1000;
/** Losses that are closer than this make one gap, which keeps the journal short. */
const CALM_MS = 5000;

const EVENTS_LOST = joined('events-lost', [
  'Events came faster than conntrack could read them, as they do in a large flush. ',
  'Each loss is marked as a gap. The captures are whole.',
]);

/** Puts what the listener hears into the recording, and marks when it heard nothing. */
export class EventWriter {
  /** When the listener last showed life. */
  private lastHeard?: number;
  private lastLoss?: number;

  constructor(private readonly recording: Recording) {}

  take(lines: EventLines): void {
    const { recording } = this;
    if (lines.header) this.meetNode(lines.header);
    const hidden = hiddenEventsWarning(lines.setting ?? '');
    if (hidden) recording.warnOnce(hidden);
    const now = recording.clock.now();
    if (lines.isAlive) {
      this.lastHeard = now;
      recording.resume('no-events');
    }
    this.markLoss(lines.hasLoss, now);
    if (!lines.events) return;
    const cause = recording.detector.inEvents(lines.events, now);
    if (cause) recording.pin(cause);
    this.write(lines.events);
  }

  /** With no reason, the listener is only being renewed, and the short gap is no news. */
  end(why: Sentence | undefined): void {
    const { clock, journal } = this.recording;
    const from = this.lastHeard ?? clock.now();
    this.markLoss(false, Infinity);
    if (why) this.recording.interrupt('no-events', from, say(why.code)`No events: ${why}`);
    else journal.openGap('no-events', from);
  }

  private meetNode(header: string): void {
    const time = originOf(header)?.time;
    if (time) this.recording.clock.set(time.ms);
  }

  private markLoss(hasLoss: boolean, now: number): void {
    const { journal } = this.recording;
    if (hasLoss) {
      this.lastLoss = now;
      journal.openGap('events-lost', now - LOSS_MS);
      this.recording.warnOnce(EVENTS_LOST);
    } else if (this.lastLoss !== undefined && now - this.lastLoss > CALM_MS) {
      journal.closeGap('events-lost', this.lastLoss + LOSS_MS);
      this.lastLoss = undefined;
    }
  }

  private write(events: string): void {
    const { recording } = this;
    if (!recording.ring.fitsInOpenFile(events, recording.limit)) recording.makeRoom();
    if (recording.isFull) return;
    try {
      recording.ring.addEvents(events, recording.limit);
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      recording.noteFullDisk();
    }
  }
}
