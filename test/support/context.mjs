import { fileReader } from '../../src/core';
import { contextOf } from '../../src/core/context/context';

/** Reads a text as any file in a folder is read. */
export function readMixed(text, name = 'paste.txt') {
  const reader = fileReader({ name }, 'mixed');
  reader.write(text);
  const { pieces, problems, reading } = reader.end();
  return {
    ...contextOf(pieces),
    pieces,
    kinds: pieces.map(({ kind }) => kind),
    reading,
    problems: problems.map(({ line, message }) => `${line}: ${message}`),
  };
}

/** What pieces say, apart from where they say it. */
export function withoutPlaces(value) {
  const isPlace = (key) => ['location', 'line', 'lastLine', 'file', 'ranIn'].includes(key);
  return JSON.parse(JSON.stringify(value, (key, each) => (isPlace(key) ? undefined : each)));
}
