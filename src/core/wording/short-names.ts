import { grouped } from '../base/lists';
import { sentenceOf, type Part, type Sentence } from '../base/sentence';

const SEPARATOR = /[\\/]/;
/** A name of this length is read at a glance, and stays whole. */
const LONGEST_WHOLE = 32;
/** A date, a numbered name such as `worker-3`, or any other word. */
const WORD = /\d{4}-\d\d-\d\d(?!\w)|[a-z]+-\d{1,3}(?![a-z\d])|[^-_./\s]+/gi;

export const shortFileName = (file: string): string => file.replace(/^.*[\\/]/, '');

/** Of each list, what not all of them have. */
export function differences(lists: readonly (readonly string[])[]): string[][] {
  const common = new Set(lists[0].filter((item) => lists.every((list) => list.includes(item))));
  return lists.map((list) => list.filter((item) => !common.has(item)));
}

export function withoutMiddle(name: string): string {
  const half = LONGEST_WHOLE / 2;
  return name.length > LONGEST_WHOLE ? `${name.slice(0, half)}…${name.slice(1 - half)}` : name;
}

/** Long names keep the words that tell them apart, as `…worker-3…xkqjmwp` of a sosreport's. */
export function toldApart(names: readonly string[]): string[] {
  const long = [...new Set(names.filter(({ length }) => length > LONGEST_WHOLE))];
  if (long.length === 0) return [...names];
  const telling = differences(long.map((name) => name.match(WORD) ?? []));
  const shorts = long.map((name, index) =>
    withoutMiddle(telling[index].length > 0 ? `…${telling[index].join('…')}` : name),
  );
  if (new Set(shorts).size < long.length) return [...names];
  const shortOf = new Map(long.map((name, index) => [name, shorts[index]]));
  return names.map((name) => shortOf.get(name) ?? name);
}

/** By its path, each file's own name, after those of its folders that tell it from its namesakes. */
export function shortPaths(files: readonly string[]): Map<string, string> {
  const paths = grouped([...new Set(files)], shortFileName).flatMap((namesakes) => {
    const folders = differences(namesakes.map((file) => file.split(SEPARATOR).slice(0, -1)));
    const places = toldApart(folders.map((own) => own.join('/')));
    return namesakes.map((file, index): [string, string] => [
      file,
      [places[index], shortFileName(file)].filter(Boolean).join('/'),
    ]);
  });
  return new Map(paths);
}

/** A recorder's files differ in their time of day: `events-…190219Z.log`. */
export const withoutDate = (name: string): string =>
  name.replace(/\b(events|table)-\d{8}T(?=\d{6}Z[^/]*$)/, '$1-…');

function nameAmong(file: string, files: readonly string[]): string {
  const name = shortFileName(file);
  const namesakes = files.filter((other) => shortFileName(other) === name);
  return withoutDate(shortPaths([file, ...namesakes]).get(file) ?? name);
}

/** A long path drowns a sentence. A part that is a link keeps its whole path, to lead there. */
export function withShortNames({ code, parts }: Sentence, files: readonly string[] = []): Sentence {
  const shorten = (part: Part): Part =>
    typeof part !== 'string' && part.kind === 'file'
      ? { ...part, text: nameAmong(part.text, files) }
      : part;
  const isLink = (part: Part): boolean => typeof part !== 'string' && 'line' in part && !!part.line;
  const { message } = sentenceOf(code, parts.map(shorten));
  return { code, message, parts: parts.map((part) => (isLink(part) ? part : shorten(part))) };
}
