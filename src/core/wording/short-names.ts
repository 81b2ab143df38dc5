import { sentenceOf, type Part, type Sentence } from '../base/sentence';

const SEPARATOR = /[\\/]/;

export const shortFileName = (file: string): string => file.replace(/^.*[\\/]/, '');

/** A file's own name, after those of its folders that tell it from its namesakes among `files`. */
function nameAmong(file: string, files: readonly string[]): string {
  const name = shortFileName(file);
  const namesakes = files
    .filter((other) => other !== file && shortFileName(other) === name)
    .map((other) => other.split(SEPARATOR));
  const isTelling = (folder: string): boolean =>
    namesakes.some((folders) => !folders.includes(folder));
  return [...file.split(SEPARATOR).slice(0, -1).filter(isTelling), name].join('/');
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
