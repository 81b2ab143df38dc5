import { extract, type Extract, type Header } from 'tar-stream';
import { asDamage, DamageError, orDamage, type Member } from './member';

export const TAR_BLOCK = 512;
const MAGIC_OFFSET = 257;
/** An archive ends in two blocks of zeros. */
const END_MARK = 2 * TAR_BLOCK;

const TYPES: Partial<Record<Header['type'], Member['type']>> = {
  file: 'file',
  'contiguous-file': 'file',
  symlink: 'symlink',
  link: 'hardlink',
};

export const isTar = (firstBlock: Uint8Array): boolean =>
  Buffer.from(firstBlock).toString('latin1', MAGIC_OFFSET).startsWith('ustar');

function drained(parser: Extract): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      parser.off('drain', done).off('close', done);
      resolve();
    };
    parser.on('drain', done).on('close', done);
  });
}

/** Gives what stopped it early. The parser is ended even then, so that it hands out all it has. */
async function feed(parser: Extract, chunks: AsyncIterable<Uint8Array>): Promise<unknown> {
  let finalZeros = 0;
  try {
    for await (const chunk of chunks) {
      if (parser.destroying) return undefined;
      const lastData = chunk.subarray(-END_MARK).findLastIndex((byte) => byte !== 0);
      const zeros = Math.min(chunk.length, END_MARK) - lastData - 1;
      finalZeros = lastData < 0 ? finalZeros + zeros : zeros;
      if (chunk.length > 0 && !parser.write(chunk)) await drained(parser);
    }
    return finalZeros < END_MARK ? new DamageError() : undefined;
  } catch (error) {
    return error;
  } finally {
    parser.end(undefined);
  }
}

export async function* tarMembers(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Member> {
  const parser = extract();
  const feeding = feed(parser, chunks);
  let failure: unknown;
  try {
    for await (const entry of parser) {
      const { name, type, linkname, size } = entry.header;
      // A cut reaches the loop through the parser.
      entry.on('error', () => undefined);
      const content = (): AsyncIterable<Uint8Array> => orDamage(entry);
      yield { name, type: TYPES[type] ?? 'other', linkTo: linkname, size, content };
      entry.resume();
    }
  } catch (error) {
    failure = error;
  } finally {
    parser.destroy();
    failure = (await feeding) ?? failure;
  }
  if (failure) throw asDamage(failure);
}
