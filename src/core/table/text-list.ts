// A table can name millions of IPv6 addresses. As strings they would cost more than all of its
// rows, so they are kept as 32-bit words, and become strings only when they are shown.
import { oncePer } from '../base/lists';
import { hashWords, NONE } from './hash-table';

export const enum TextKind {
  OTHER,
  /** A placeholder with a colon, which stands for an IPv6 address. */
  MASKED_IPV6,
  IPV6,
}

/** Plain data, so that it can move between threads. Its arrays may be longer than it is. */
export interface TextList {
  size: number;
  /** Four characters each, the first on top. A text's last word has fewer, perhaps none. */
  words: Int32Array;
  /** Text `index` has the words from `starts[index]` up to `starts[index + 1]`. */
  starts: Int32Array;
  hashes: Int32Array;
  kinds: Uint8Array;
}

const CHARACTERS_PER_WORD = 4;
/** Any other character is written as DEL and four hex digits. */
const NOT_PLAIN = /[^ -~]/g;
const ESCAPE = /\x7f(.{4})/g;

const escaped = (character: string): string =>
  `\x7f${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const unescaped = (_: string, hex: string): string => String.fromCharCode(parseInt(hex, 16));

export function packText(text: string): Int32Array {
  const plain = text.replace(NOT_PLAIN, escaped);
  const words = new Int32Array(Math.floor(plain.length / CHARACTERS_PER_WORD) + 1);
  for (let at = 0; at < plain.length; at++) {
    words[at >> 2] = (words[at >> 2] << 8) | plain.charCodeAt(at);
  }
  return words;
}

export function textAt({ words, starts, kinds }: TextList, index: number): string {
  const characters: number[] = [];
  for (let at = starts[index]; at < starts[index + 1]; at++) {
    for (let shift = 24; shift >= 0; shift -= 8) {
      const character = (words[at] >> shift) & 0xff;
      if (character !== 0) characters.push(character);
    }
  }
  const plain = String.fromCharCode(...characters);
  return kinds[index] === Number(TextKind.IPV6) ? plain : plain.replace(ESCAPE, unescaped);
}

/** The index of a text, or `NONE`. It goes through the whole list; `Texts` has a hash table. */
export function findText(list: TextList, text: string): number {
  const words = packText(text);
  const hash = hashWords(words, 0, words.length);
  const hashes = list.hashes.subarray(0, list.size);
  let index = hashes.indexOf(hash);
  while (index !== NONE && textAt(list, index) !== text) index = hashes.indexOf(hash, index + 1);
  return index;
}

/** A real IPv6 address, or a placeholder for one. */
export const isIpv6Text = ({ kinds }: TextList, index: number): boolean =>
  kinds[index] !== Number(TextKind.OTHER);

const unpacked = oncePer<TextList, string[]>(() => []);

/** For filters and sorting, which go through every text and do so again and again. */
export function allTexts(list: TextList): readonly string[] {
  const texts = unpacked(list);
  while (texts.length < list.size) texts.push(textAt(list, texts.length));
  return texts;
}

/** Whether any text but the first, which is the empty one, is other than an IPv6 address. */
export function hasPlaceholders({ kinds, size }: TextList): boolean {
  const own = kinds.subarray(1, size);
  return own.includes(TextKind.OTHER) || own.includes(TextKind.MASKED_IPV6);
}
