import { DecodeStream } from 'encoding-sniffer';
import type { Source } from '../../core';
import { storedBytes } from './bytes';
import { reasonOf } from './failures';
import { contentOf, type Watcher } from './packed';

/** Enough to tell what a file is. */
const START = 8192;

async function* decoded(source: Source, watcher: Watcher): AsyncGenerator<string> {
  const decoder = new DecodeStream({ defaultEncoding: 'utf8' });
  const next = (): string | null => decoder.read() as string | null;
  for await (const chunk of contentOf(storedBytes(source), watcher)) {
    decoder.write(chunk);
    for (let text = next(); text !== null; text = next()) yield text;
  }
  yield* decoder.end() as AsyncIterable<string>;
}

/** A source's text, in chunks that end anywhere. */
export function textOf(source: Source, watcher: Watcher = {}): AsyncIterable<string> | string[] {
  return source.text === undefined ? decoded(source, watcher) : [source.text];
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
