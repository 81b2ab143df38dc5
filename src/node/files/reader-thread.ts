// The script of a thread that reads large files, one after another.
import { parentPort } from 'node:worker_threads';
import { mapColumns, type ReadJob, type Table } from '../../core';
import { readFile, type ContentOrRefusal } from './read-file';

export type ReaderMessage = { bytes: number } | { outcome: ContentOrRefusal };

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

async function serve(job: ReadJob): Promise<void> {
  let untold = 0;
  const outcome = await readFile(job, (bytes) => {
    untold += bytes;
    if (untold < BYTES_PER_MESSAGE) return;
    post({ bytes: untold });
    untold = 0;
  });
  post({ bytes: untold });
  const table = 'refusal' in outcome ? undefined : outcome.reading?.table;
  post({ outcome }, table && buffersOf(table));
}

parentPort?.on('message', (job: ReadJob) => void serve(job));
