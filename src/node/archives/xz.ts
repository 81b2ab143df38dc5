import { XzReadableStream } from 'xz-decompress';
import { InputError, say } from '../../core';
import { asDamage, CORRUPT, DamageError, orDamage } from './member';
import { isXz, XZ_MAGIC } from './signatures';

/** Where a stream's header names its checksum, and the one checksum that the decoder lacks. */
const CHECK = { offset: 7, sha256: 0x0a };

const HAS_SHA256 = say('unreadable')`xz with a SHA-256 checksum cannot be read. Unpack it first.`;

/** Where the first block says how many filters come before LZMA2. The decoder has none. */
const FILTERS = { offset: 13, bits: 0b11 };

const HAS_FILTER = say(
  'unreadable',
)`xz with a filter such as --x86 cannot be read. Unpack it first.`;

/**
 * A file may be several streams in a row, and the decoder stops after one. Fed in these pieces, it
 * has taken nothing of the next stream when it does.
 */
async function* splitAtStreams(
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array, void> {
  for await (const chunk of chunks) {
    let rest = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let at = rest.indexOf(XZ_MAGIC, 1); at > 0; at = rest.indexOf(XZ_MAGIC, 1)) {
      yield rest.subarray(0, at);
      rest = rest.subarray(at);
    }
    yield rest;
  }
}

async function* oneStream(
  first: Uint8Array,
  pieces: AsyncIterator<Uint8Array, void>,
): AsyncGenerator<Uint8Array> {
  if (isXz(first) && first[CHECK.offset] === CHECK.sha256) throw new InputError(HAS_SHA256);
  if (isXz(first) && (first[FILTERS.offset] & FILTERS.bits) !== 0) throw new InputError(HAS_FILTER);
  const taken = { isAll: false };
  const input = new ReadableStream<Uint8Array>(
    {
      start: (controller) => controller.enqueue(first),
      async pull(controller) {
        const piece = await pieces.next();
        taken.isAll = piece.done === true;
        if (piece.done) controller.close();
        else controller.enqueue(piece.value);
      },
    },
    { highWaterMark: 0 },
  );
  const output = new XzReadableStream(input).getReader();
  try {
    for (let chunk = await output.read(); !chunk.done; chunk = await output.read()) {
      yield chunk.value;
    }
  } catch (error) {
    const isCorrupt = isXz(first) && !taken.isAll && asDamage(error) instanceof DamageError;
    throw isCorrupt ? new InputError(CORRUPT) : error;
  } finally {
    // The library decodes one stream at a time, and waits for this. It fails if it had finished.
    await output.cancel().catch(() => undefined);
  }
}

async function* allStreams(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const pieces = splitAtStreams(chunks);
  for await (const piece of pieces) {
    const isPadding = piece.every((byte) => byte === 0);
    if (!isPadding) yield* oneStream(piece, pieces);
  }
}

export const unxz = (chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> =>
  orDamage(allStreams(chunks));
