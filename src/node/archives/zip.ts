import fs from 'node:fs';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import {
  fromBufferPromise,
  fromRandomAccessReaderPromise,
  getFileNameLowLevel,
  RandomAccessReader,
  type Entry,
  type ZipFile,
} from 'yauzl';
import { InputError, say } from '../../core';
import { asDamage, type Member, type Stored } from './member';

const FILE_TYPE_BITS = 0o170000;
const SYMLINK = 0o120000;
const LONGEST_LINK = 4096;
const CHUNK = 2 ** 16;

const CANNOT_DECODE = say('unreadable')`it is encrypted, or packed by a method other than deflate.`;
const DAMAGED = say('unreadable')`it is damaged, and does not unpack to its checksum.`;
/** The list of members is at the end, so it is the first thing that a cut takes. */
const NO_INDEX = say('damaged')`this zip is cut short or damaged. zip -FF may save a part of it.`;

/** The index takes two small reads for each member. Blocking ones cost far less than the thread pool's. */
class BlockingReader extends RandomAccessReader {
  constructor(private readonly file: number) {
    super();
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, count?: number) => void,
  ): void {
    try {
      process.nextTick(done, null, fs.readSync(this.file, buffer, offset, length, position));
    } catch (error) {
      process.nextTick(done, error);
    }
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.chunks(start, end), { objectMode: false });
  }

  private *chunks(start: number, end: number): Generator<Buffer> {
    for (let at = start; at < end; at += CHUNK) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK, end - at));
      yield buffer.subarray(0, fs.readSync(this.file, buffer, 0, buffer.length, at));
    }
  }
}

/** With names decoded, the library gives up the whole archive at one name that leads outside. */
function open(stored: number | Uint8Array): Promise<ZipFile> {
  const options = { decodeStrings: false, autoClose: false };
  if (typeof stored === 'number') {
    const { size } = fs.fstatSync(stored);
    return fromRandomAccessReaderPromise(new BlockingReader(stored), size, options);
  }
  return fromBufferPromise(Buffer.from(stored.buffer, stored.byteOffset, stored.length), options);
}

async function* contentOf(zip: ZipFile, entry: Entry): AsyncGenerator<Uint8Array> {
  if (!entry.canDecodeFileData()) throw new InputError(CANNOT_DECODE);
  let checksum = 0;
  try {
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch {
    throw new InputError(DAMAGED);
  }
  if (checksum !== entry.crc32) throw new InputError(DAMAGED);
}

async function memberOf(zip: ZipFile, entry: Entry): Promise<Member> {
  const { generalPurposeBitFlag, fileNameRaw, extraFields, uncompressedSize: size } = entry;
  const name = getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
  const content = (): AsyncIterable<Uint8Array> => contentOf(zip, entry);
  const isLink = ((entry.externalFileAttributes >>> 16) & FILE_TYPE_BITS) === SYMLINK;
  if (isLink && size <= LONGEST_LINK && entry.canDecodeFileData())
    return { name, type: 'symlink', linkTo: await text(content()), size, content };
  return { name, type: name.endsWith('/') ? 'other' : 'file', size, content };
}

async function* membersIn(stored: number | Uint8Array): AsyncGenerator<Member, void> {
  const zip = await open(stored).catch(() => {
    throw new InputError(NO_INDEX);
  });
  try {
    for await (const entry of zip.eachEntry()) yield await memberOf(zip, entry);
  } catch (error) {
    throw asDamage(error);
  } finally {
    zip.close();
  }
}

export async function* zipMembers(stored: Stored): AsyncGenerator<Member, void> {
  if (typeof stored !== 'string') return yield* membersIn(stored);
  const file = fs.openSync(stored, 'r');
  try {
    yield* membersIn(file);
  } finally {
    fs.closeSync(file);
  }
}
