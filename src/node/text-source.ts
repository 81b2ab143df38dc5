import fs from 'node:fs';
import { Readable, Transform, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { createGunzip } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { inFile, InputError, type Source } from '../core';

/** A string of this size still fits V8's young generation. Larger ones each cost fresh pages from the kernel. */
const CHUNK = 2 ** 16;
const MIB = 2 ** 20;
const MOST_UNPACKED = 4096 * MIB;
/** Logs and dumps pack by 50 to 1 at best. A bomb packs by 1,000 to 1, and is refused long before the cap. */
const MOST_RATIO = 250;
const RATIO_GRACE = 64 * MIB;

export type OnBytes = (count: number) => void;

export function sizeOf({ path, bytes, text }: Source): number {
  try {
    return path === undefined ? (bytes ?? text)?.length ?? 0 : fs.statSync(path).size;
  } catch {
    // Reading it gives the reason.
    return 0;
  }
}

const watching = (see: (count: number) => Error | void): Transform => new Transform({ transform: (chunk: Buffer, _, done) => done(see(chunk.length) ?? null, chunk) });

function unpacking(packed: () => number): Transform[] {
  let unpacked = 0;
  return [createGunzip({ chunkSize: CHUNK }), watching((count) => {
    unpacked += count;
    if (unpacked > MOST_UNPACKED) return new InputError('it unpacks to more than the limit of 4 GiB.');
    if (unpacked > RATIO_GRACE && unpacked > packed() * MOST_RATIO) return new InputError(`it unpacks to more than the limit of ${MOST_RATIO} times its size.`);
  })];
}

/** Blocking reads: the thread pool would only compete with the readers for cores. */
function* chunksOf(path: string): Generator<Buffer> {
  const file = fs.openSync(path, 'r');
  try {
    for (;;) {
      const chunk = Buffer.allocUnsafe(CHUNK);
      const count = fs.readSync(file, chunk);
      if (count === 0) return;
      yield chunk.subarray(0, count);
    }
  } finally {
    fs.closeSync(file);
  }
}

/** A failure of the system, worded for the user. Any other error is a bug and passes through. */
export function explained(name: string, error: unknown): unknown {
  const { errno, code, message } = error as NodeJS.ErrnoException;
  if (code?.startsWith('Z_')) return new InputError(`${name}: it is not a whole gzip file (${message}).`);
  return errno === undefined ? inFile(name, error) : new InputError(`${name}: ${getSystemErrorMap().get(errno)?.[1] ?? message}.`);
}

/** Streams a source as text. `onBytes` counts towards `sizeOf`. */
export async function readText(source: Source, take: (text: string) => void, onBytes?: OnBytes): Promise<void> {
  const { name, path, bytes, text } = source;
  try {
    if (text !== undefined) return take(text);
    let read = 0;
    const input = path !== undefined ? Readable.from(chunksOf(path), { highWaterMark: 1 }) : bytes ? Readable.from([Buffer.from(bytes)]) : process.stdin;
    const decoder = new DecodeStream({ defaultEncoding: 'utf8' });
    decoder.on('data', (chunk: string) => {
      try {
        take(chunk);
      } catch (error) {
        decoder.destroy(error as Error);
      }
    });
    const counting = watching((count) => {
      read += count;
      onBytes?.(count);
    });
    await pipeline([input, counting, ...((path ?? name).endsWith('.gz') ? unpacking(() => read) : []), decoder as Writable]);
  } catch (error) {
    throw explained(name, error);
  }
}

/** The first few kilobytes, enough to tell what a file is. Empty when it cannot be read. */
export async function readStart(path: string): Promise<string> {
  let start = '';
  await readText({ name: path, path }, (text) => {
    start += text;
    if (start.length > 8192) throw new InputError('enough');
  }).catch(() => undefined);
  return start.slice(0, 8192);
}
