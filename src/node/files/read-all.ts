// Reads files side by side: on this thread and, where they are large enough, on others.
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { ReadJob } from '../../core';
import { sizeOf, startOf } from './bytes';
import { isPacking } from '../archives/signatures';
import { readFile, type ContentOrRefusal } from './read-file';
import type { ReaderAnswer, ReaderMessage, ReaderRequest } from './reader-thread';

/** A thread takes about as long to start as this much takes to read. */
const WORTH_A_THREAD = 8 * 2 ** 20;
/** Dumps and logs pack at least this well. */
const PACKING_RATIO = 8;
/** Every bundle lies in one folder with the thread's script. */
const THREAD_SCRIPT = path.join(__dirname, 'reader.js');

/** `total` is 0, or less than `read`, where a size is not known beforehand. */
export type OnProgress = (read: number, total: number) => void;

type OnBytes = (count: number) => void;

function ask(thread: Worker, request: ReaderRequest, onBytes: OnBytes): Promise<ReaderAnswer> {
  return new Promise((resolve, reject) => {
    thread.removeAllListeners('message').removeAllListeners('error');
    thread.on('error', reject).on('message', (message: ReaderMessage) => {
      if ('bytes' in message) onBytes(message.bytes);
      else resolve(message);
    });
    thread.postMessage(request);
  });
}

function effortOf({ source }: ReadJob): number {
  if (source.path === undefined) return 0;
  return sizeOf(source) * (isPacking(startOf(source)) ? PACKING_RATIO : 1);
}

/** This thread takes the largest file. Others are worth starting for what is left. */
function threadsFor(efforts: readonly number[]): number {
  const others = efforts.toSorted((a, b) => b - a).slice(1);
  const worthwhile = Math.floor(others.reduce((sum, effort) => sum + effort, 0) / WORTH_A_THREAD);
  return Math.min(worthwhile, others.length, availableParallelism() - 1);
}

export async function readAll(
  jobs: readonly ReadJob[],
  onProgress?: OnProgress,
): Promise<ContentOrRefusal[]> {
  const total = jobs.reduce((sum, { source }) => sum + sizeOf(source), 0);
  let read = 0;
  const onBytes: OnBytes = (count) => {
    read += count;
    onProgress?.(read, total);
  };

  const efforts = jobs.map(effortOf);
  const waiting = [...jobs.keys()].sort((a, b) => efforts[a] - efforts[b]);
  const outcomes: ContentOrRefusal[] = [];
  const work = async (thread?: Worker): Promise<void> => {
    const moved: number[] = [];
    for (let index = waiting.pop(); index !== undefined; index = waiting.pop()) {
      // Pipes and standard input have no size, and are open on this thread alone.
      if (thread && efforts[index] > 0) {
        moved.push(index);
        await ask(thread, jobs[index], onBytes);
      } else {
        outcomes[index] = await readFile(jobs[index], onBytes);
      }
    }
    const answer = thread && (await ask(thread, 'outcomes', onBytes));
    if (answer && 'outcomes' in answer)
      for (const [at, index] of moved.entries()) outcomes[index] = answer.outcomes[at];
  };

  const threads = Array.from({ length: threadsFor(efforts) }, () => new Worker(THREAD_SCRIPT));
  try {
    await Promise.all([work(), ...threads.map(work)]);
  } finally {
    waiting.length = 0;
    for (const thread of threads) void thread.terminate();
  }
  return outcomes;
}
