// The script of a thread that reads large files, one after another.
import { parentPort } from 'node:worker_threads';
import { mapColumns, type ReadJob, type Table } from '../../core';
import { readFile, type ContentOrRefusal } from './read-file';

/** A thread is given jobs, and is then asked for the outcomes of them all. */
export type ReaderRequest = ReadJob | 'outcomes';
export type ReaderAnswer = { outcomes: ContentOrRefusal[] } | { isRead: true };
export type ReaderMessage = { bytes: number } | ReaderAnswer;

/** Each message wakes the main thread, which is busy reading too. */
const BYTES_PER_MESSAGE = 4 * 2 ** 20;

function post(message: ReaderMessage, moved?: ArrayBuffer[]): void {
  parentPort?.postMessage(message, moved);
}

function buffersOf(table: Table): ArrayBuffer[] {
  const { words, starts, hashes, kinds } = table.texts;
  const buffers = [words, starts, hashes, kinds].map(({ buffer }) => buffer as ArrayBuffer);
  mapColumns(table, (column) => {
    buffers.push(column.buffer as ArrayBuffer);
    return column;
  });
  return buffers;
}

const outcomes: ContentOrRefusal[] = [];

async function serve(job: ReadJob): Promise<void> {
  let untold = 0;
  const outcome = await readFile(job, (bytes) => {
    untold += bytes;
    if (untold < BYTES_PER_MESSAGE) return;
    post({ bytes: untold });
    untold = 0;
  });
  post({ bytes: untold });
  outcomes.push(outcome);
  post({ isRead: true });
}

/** Within one message, what several files share is copied once. */
function handOver(): void {
  const tables = outcomes.flatMap((each) => ('refusal' in each ? [] : (each.reading?.table ?? [])));
  post({ outcomes }, [...new Set(tables.flatMap(buffersOf))]);
}

parentPort?.on('message', (request: ReaderRequest) =>
  request === 'outcomes' ? handOver() : void serve(request),
);
