import { DecodeStream } from 'encoding-sniffer';
import type { FileReader, Source } from '../../core';
import { slicesOf, storedBytes } from './bytes';
import { reasonOf } from './failures';
import { contentOf, type Watcher } from './packed';

/** Enough to tell what a file is. */
const START = 8192;
const NEWLINE = 0x0a;

type TakeBytes = FileReader['takeBytes'];

/** Lazy, so that each offer comes after the text before it was read. */
async function* untaken(
  chunks: AsyncIterable<Uint8Array>,
  take: TakeBytes,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    const lineEnd = take ? chunk.indexOf(NEWLINE) + 1 : 0;
    if (lineEnd > 0) yield chunk.subarray(0, lineEnd);
    const rest = chunk.subarray(lineEnd);
    yield* slicesOf(rest.subarray(take?.(rest)));
  }
}

async function* decoded(source: Source, watcher: Watcher, take: TakeBytes): AsyncGenerator<string> {
  const decoder = new DecodeStream({ defaultEncoding: 'utf8' });
  const next = (): string | null => decoder.read() as string | null;
  for await (const chunk of untaken(contentOf(storedBytes(source), watcher), take)) {
    decoder.write(chunk);
    for (let text = next(); text !== null; text = next()) yield text;
  }
  yield* decoder.end() as AsyncIterable<string>;
}

/** A source's text, in chunks that end anywhere, less the lines that `take` takes as bytes. */
export function textOf(
  source: Source,
  watcher: Watcher = {},
  take?: TakeBytes,
): AsyncIterable<string> | string[] {
  return source.text === undefined ? decoded(source, watcher, take) : [source.text];
}

/** As much as can be read, up to `length` characters. Reading all of it gives any reason. */
export async function readStart(source: Source, length = START): Promise<string> {
  let start = '';
  try {
    for await (const chunk of textOf(source)) {
      start += chunk;
      if (start.length >= length) break;
    }
  } catch (error) {
    // It throws what is no fault of the file's.
    reasonOf(error);
  }
  return start.slice(0, length);
}
