import { setTimeout as delay } from 'node:timers/promises';
import { PIN_WORDS, type RingFile } from '../../core';
import { conclusionOf, type BurstConclusion, type BurstFiles } from './conclusion';
import type { Burst, Recording } from './recording';

/**
 * A flushed connection breaks or heals only when it next speaks. So a burst is looked at this long
 * after its capture, and again after each further wait while some are still at risk.
 */
const WAITS_MS = [2000, 13_000, 45_000, 60_000];
/** A window that closes waits only a few seconds for its extensions. */
const LAST_COMPARISON_MS = 3000;
/** A capture that ended this shortly before a burst may hold a part of it. */
const LEAD_MS = 1000;

const NO_PAIR = 'There is no pair of captures around it to compare.';

/** Tells what each burst did. */
export class BurstReports {
  private readonly ending = new AbortController();
  private readonly givingUp = new AbortController();
  private readonly reports: Promise<void>[] = [];
  /** Comparisons run one after another, so that memory holds one at a time. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly recording: Recording) {}

  add(burst: Burst, after: RingFile | undefined): void {
    this.reports.push(this.follow(burst, after));
  }

  /** Resolves when every burst has been told of once. */
  async finish(isHurried: boolean): Promise<void> {
    this.ending.abort();
    if (isHurried) setTimeout(() => this.givingUp.abort(), LAST_COMPARISON_MS).unref();
    await Promise.all(this.reports);
  }

  private async follow(burst: Burst, after: RingFile | undefined): Promise<void> {
    const { cause, before } = burst;
    if (!before || !after) {
      const files = { files: [], others: [], logs: [] };
      return this.tell('burst', burst, `${PIN_WORDS[cause]} ${NO_PAIR}`, files);
    }
    const { signal } = this.ending;
    let told: BurstConclusion | undefined;
    for (const wait of WAITS_MS) {
      await delay(wait, undefined, { signal }).catch(() => undefined);
      if (told && signal.aborted) return;
      const { files, found } = await this.compare(burst, before, after);
      const message = found.tellsFlush ? found.headline : `${PIN_WORDS[cause]} ${found.headline}`;
      if (!told) this.tell('burst', burst, message, files);
      else if (isNews(found, told)) this.tell('outcome', burst, message, files);
      if (!found.counts?.['at-risk']) return;
      told = found;
    }
  }

  private compare(
    { time }: Burst,
    before: RingFile,
    after: RingFile,
  ): Promise<{ files: BurstFiles; found: BurstConclusion }> {
    const { ring, journal } = this.recording;
    const pathOf = (file: RingFile): string => ring.pathOf(file);
    const compared = this.queue.then(async () => {
      const next = journal.pins.find((pin) => pin.time > time)?.time ?? Infinity;
      const { tables } = ring;
      const between = tables.filter((each) => each.time > before.time && each.time < after.time);
      const since = tables.filter((each) => each.time > after.time && each.end <= next - LEAD_MS);
      const files = {
        files: [before, after].map(pathOf),
        others: [...between, ...since.slice(-1)].map(pathOf),
        logs: ring.eventsSince(before.time).map(pathOf),
      };
      return { files, found: await conclusionOf(files, this.givingUp.signal) };
    });
    this.queue = compared;
    return compared;
  }

  private tell(kind: 'burst' | 'outcome', burst: Burst, message: string, files: BurstFiles): void {
    const time = new Date(burst.time).toISOString();
    this.recording.notify({ kind, cause: burst.cause, time, message, ...files });
  }
}

function isNews({ counts }: BurstConclusion, told: BurstConclusion): boolean {
  if (!counts) return false;
  return counts.broken !== told.counts?.broken || counts['at-risk'] === 0;
}
