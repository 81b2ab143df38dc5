import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { BurstNotice } from './types';

/** Every bundle lies in one folder with the thread's script. */
const THREAD_SCRIPT = path.join(__dirname, 'conclusion.js');

export type BurstFiles = Pick<BurstNotice, 'files' | 'others' | 'logs'>;

export interface BurstConclusion {
  headline: string;
  /** The headline tells of the flush itself. */
  tellsFlush?: boolean;
  /** Absent when the captures were not compared. */
  counts?: { broken: number; 'at-risk': number };
}

/**
 * Compares two captures on another thread. This one must go on reading events, and gets its memory
 * back when that one ends.
 */
export async function conclusionOf(job: BurstFiles, signal: AbortSignal): Promise<BurstConclusion> {
  const thread = new Worker(THREAD_SCRIPT, { workerData: job });
  try {
    const [conclusion] = (await once(thread, 'message', { signal })) as [BurstConclusion];
    return conclusion;
  } catch (error) {
    if (signal.aborted)
      return { headline: 'The recording was stopped before the captures were compared.' };
    return { headline: `The captures could not be compared: ${(error as Error).message}` };
  } finally {
    await thread.terminate();
  }
}
