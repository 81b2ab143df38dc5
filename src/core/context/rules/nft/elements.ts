import type { Element, Pattern } from '../model';
import {
  ALL_BITS,
  exactly,
  readAddresses,
  readFlags,
  readRange,
  Unreadable,
  type ValueType,
} from '../values';
import type { WrittenElement } from './syntax';

function readPattern(text: string, type: ValueType): Pattern {
  if (type === 'opaque') return { least: 0, most: ALL_BITS };
  if (type === 'address') return readAddresses(text);
  if (type !== 'interface')
    return text.includes('|') ? exactly(readFlags(text.split('|'), type)) : readRange(text, type);
  if (text.startsWith('$')) throw new Unreadable(text);
  // nft prints the index of an interface that no longer exists. No name has a slash, so none fits.
  if (/^\d+$/.test(text)) return { name: text === '0' ? '' : `/${text}`, wildcard: false };
  const name = text.replaceAll('"', '');
  const wildcard = name.endsWith('*');
  return { name: wildcard ? name.slice(0, -1) : name, wildcard };
}

export function readPatterns(texts: readonly string[], types: readonly ValueType[]): Pattern[] {
  if (texts.length !== types.length) throw new Unreadable(texts.join(' . '));
  return texts.map((text, index) => readPattern(text, types[index]));
}

/** A map gives addresses, ports and marks, which differ in their looks. */
const readValue = (text: string): Pattern =>
  readPattern(text, /[.:]/.test(text) ? 'address' : 'port');

/** Throws `Unreadable`. */
export function readElement({ key, value }: WrittenElement, types: readonly ValueType[]): Element {
  const isCatchAll = key.length === 1 && key[0] === '*';
  return {
    key: isCatchAll ? [] : readPatterns(key, types),
    value: Array.isArray(value) ? value.map(readValue) : value,
  };
}
