// Small random edits to a text, and a reading as plain data to compare by.
import fc from 'fast-check';
import { InputError } from '../../src/core';
import { DumpReader } from '../../src/core/dump/dump-reader';
import { entriesIn } from './core.mjs';

const character = fc.constantFrom(...'0123456789 .:=,()[]<>xaf\n\r\t\u00a0é');
const edit = fc.tuple(fc.nat(), fc.nat({ max: 3 }), fc.string({ unit: character, maxLength: 3 }));

export const edits = fc.array(edit, { maxLength: 6 });

export function edited(text, changes) {
  return changes.reduce((held, [place, removed, added]) => {
    const at = place % text.length;
    return held.slice(0, at) + added + held.slice(at + removed);
  }, text);
}

function write(reader, chunk) {
  const rest = typeof chunk === 'string' ? chunk : chunk.subarray(reader.takeBytes(chunk));
  reader.write(rest.toString());
}

/** What a reader makes of some chunks of text or bytes, or the message with which it refuses them. */
export function outcome(chunks, options) {
  const reader = new DumpReader('x', options);
  try {
    for (const chunk of chunks) write(reader, chunk);
    const { table, ...rest } = reader.end();
    return { ...rest, entries: entriesIn({ table }) };
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}
