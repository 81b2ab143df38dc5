// The bytes of a source as they are stored: on disk, in memory or in an archive.
import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Source } from '../../core';
import { chunksHeld } from '../archives/held-content';
import { CHUNK, type Chunks } from './packed';

/** A pause after this many chunks lets in the progress of the other readers. */
const CHUNKS_PER_TURN = 8;
/** With few chunks, V8 spends no time on optimising the code that passes them on. */
const CHUNK_OF_A_LARGE_FILE = 8 * CHUNK;
/** A block of tar, which holds its signature. */
const START = 512;

export function sizeOf({ path, bytes, text, held }: Source): number {
  if (held) return held.size;
  if (path === undefined) return (bytes ?? text)?.length ?? 0;
  try {
    return fs.statSync(path).size;
  } catch {
    // Reading it gives the reason.
    return 0;
  }
}

/** Blocking reads into one buffer: the thread pool would compete with the readers for cores. */
async function* chunksOfFile(path: string): AsyncGenerator<Uint8Array> {
  const file = fs.openSync(path, 'r');
  try {
    const isLarge = fs.fstatSync(file).size > CHUNK_OF_A_LARGE_FILE;
    const buffer = Buffer.allocUnsafe(isLarge ? CHUNK_OF_A_LARGE_FILE : CHUNK);
    for (let chunks = 1; ; chunks++) {
      const count = fs.readSync(file, buffer);
      if (count === 0) return;
      // The decoder holds on to a short first chunk.
      yield count < buffer.length ? Buffer.from(buffer.subarray(0, count)) : buffer;
      if (chunks % CHUNKS_PER_TURN === 0) await setImmediate();
    }
  } finally {
    fs.closeSync(file);
  }
}

export function* slicesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK) yield bytes.subarray(at, at + CHUNK);
}

/** A chunk may be overwritten by the next. */
export function storedBytes({ path, bytes, held }: Source): Chunks {
  if (held) return chunksHeld(held, CHUNK);
  if (path !== undefined) return chunksOfFile(path);
  return bytes ? slicesOf(bytes) : (process.stdin as AsyncIterable<Buffer>);
}

function startOfFile(path: string): Uint8Array {
  // A look at a pipe would use it up.
  if (!fs.statSync(path).isFile()) return new Uint8Array();
  const file = fs.openSync(path, 'r');
  try {
    const start = Buffer.alloc(START);
    return start.subarray(0, fs.readSync(file, start));
  } finally {
    fs.closeSync(file);
  }
}

/** Enough to tell how it is stored. Empty if it cannot be read, and reading it gives the reason. */
export function startOf({ path, bytes, held, text }: Source): Uint8Array {
  if (held) {
    const [first = new Uint8Array()] = chunksHeld(held, START);
    return first;
  }
  if (path === undefined || text !== undefined)
    return bytes?.subarray(0, START) ?? new Uint8Array();
  try {
    return startOfFile(path);
  } catch {
    return new Uint8Array();
  }
}
