// Undoes gzip and xz, whichever the first bytes show. No name is asked.
import { pipeline, Readable } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { InputError, say, type Sentence } from '../../core';
import { isPacking, isXz } from '../archives/signatures';

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const MIB = 2 ** 20;
/** A string of this size still fits V8's young generation. Larger ones each cost fresh pages. */
export const CHUNK = 120 * 2 ** 10;
const MOST_UNPACKED = 4096 * MIB;
/** Logs and dumps pack by 50 to 1 at best. A bomb packs by 1,000 to 1, and is refused early. */
const MOST_RATIO = 250;
const RATIO_GRACE = 64 * MIB;

const MORE_AFTER_END = say(
  'damaged-file',
)`Not read: more data follows the end of its gzip stream, after zero bytes.`;

const packedWith = (format: string, command: string): Sentence =>
  say('other-packing')`it is packed with ${format}. Unpack it first: ${command} FILE`;

/** What may well hold evidence, and needs another program. By its first bytes, in hex. */
const OTHER_FORMATS: [RegExp, Sentence][] = [
  [/^28b52ffd|^5.2a4d18/, packedWith('zstd', 'zstd -d')],
  [/^425a683.314159265359/, packedWith('bzip2', 'bzip2 -d')],
  [/^04224d18/, packedWith('lz4', 'lz4 -d')],
  [/^377abcaf271c/, packedWith('7-Zip', '7z x')],
  [/^526172211a07/, packedWith('RAR', 'unrar x')],
  [
    /^(?:d4c3b2a1|a1b2c3d4|4d3cb2a1|a1b23c4d|0a0d0d0a.{8}(?:4d3c2b1a|1a2b3c4d))/,
    say('binary-capture')`It is a binary packet capture. Give its text: tcpdump -nn -r FILE`,
  ],
  [
    /^4c504b5348485248/,
    say('binary-journal')`It is a binary journal of systemd. Give its text: journalctl --file FILE`,
  ],
];
const SIGNATURE_LENGTH = 12;

/** Told how a read is going. */
export interface Watcher {
  /** Counts the bytes as they are stored. */
  onBytes?: (count: number) => void;
  /** The text could be read, but it is not all that the file holds. */
  onCaveat?: (caveat: Sentence) => void;
}

function otherFormatOf(start: Uint8Array): Sentence | undefined {
  const hex = Buffer.from(start.subarray(0, SIGNATURE_LENGTH)).toString('hex');
  return OTHER_FORMATS.find(([signature]) => signature.test(hex))?.[1];
}

async function* inTurn(chunks: Chunks): AsyncGenerator<Uint8Array, void> {
  yield* chunks;
}

async function* gunzipped(
  chunks: AsyncGenerator<Uint8Array, void>,
  { mayBeCut, onCaveat }: Unpacking,
): AsyncGenerator<Uint8Array> {
  const finishFlush = mayBeCut ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
  const gunzip = createGunzip({ chunkSize: CHUNK, finishFlush });
  let size = 0;
  let endOfData = 0;
  const next = async (): Promise<IteratorResult<Uint8Array, void>> => {
    const chunk = await chunks.next();
    const last = chunk.value?.findLastIndex((byte) => byte !== 0) ?? -1;
    if (last >= 0) endOfData = size + last + 1;
    size += chunk.value?.length ?? 0;
    return chunk;
  };
  // A failure of either stream comes out of the second.
  const input = Readable.from({ [Symbol.asyncIterator]: () => ({ next }) }, { highWaterMark: 1 });
  yield* pipeline(input, gunzip, () => undefined) as AsyncIterable<Buffer>;

  // zlib takes a zero byte after a member for the end of the file, whatever follows.
  while (endOfData <= gunzip.bytesWritten) if ((await next()).done) break;
  if (endOfData > gunzip.bytesWritten) onCaveat?.(MORE_AFTER_END);
}

interface Unpacking extends Pick<Watcher, 'onCaveat'> {
  /** Gives all that there is of a cut gzip, to a reader that can tell a cut by itself. */
  mayBeCut?: boolean;
}

/** The producer may fill one buffer again and again, as long as nothing is packed. */
export async function* unpacked(
  stored: Chunks,
  unpacking: Unpacking = {},
): AsyncGenerator<Uint8Array> {
  const rest = inTurn(stored);
  try {
    const { value: first } = await rest.next();
    if (!first) return;
    if (!isPacking(first)) {
      yield first;
      return yield* rest;
    }
    const copies = (async function* () {
      yield Buffer.from(first);
      for await (const chunk of rest) yield Buffer.from(chunk);
    })();
    yield* isXz(first)
      ? (await import('../archives/xz')).unxz(copies)
      : gunzipped(copies, unpacking);
  } finally {
    await rest.return();
  }
}

function checkGrowth(storedSize: number, size: number): void {
  if (size <= storedSize) return;
  if (size > MOST_UNPACKED) {
    throw new InputError(say('too-large')`it unpacks to more than the limit of 4 GiB.`);
  }
  if (size > RATIO_GRACE && size > storedSize * MOST_RATIO) {
    throw new InputError(
      say('too-large')`it unpacks to more than the limit of ${MOST_RATIO} times its size.`,
    );
  }
}

/** The content of one file, which is no archive, within the limits. */
export async function* contentOf(stored: Chunks, watcher: Watcher): AsyncGenerator<Uint8Array> {
  let storedSize = 0;
  let size = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of stored) {
      storedSize += chunk.length;
      watcher.onBytes?.(chunk.length);
      yield chunk;
    }
  }
  for await (const chunk of unpacked(counted(), watcher)) {
    const otherFormat = size === 0 ? otherFormatOf(chunk) : undefined;
    if (otherFormat) throw new InputError(otherFormat);
    size += chunk.length;
    checkGrowth(storedSize, size);
    yield chunk;
  }
}
