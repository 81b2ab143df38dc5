// The hottest code of the product: it runs for each field of each line. It is AssemblyScript, and
// `npm run build:scanner` compiles it to ../compiled.ts. It uses no SIMD, which many virtual
// machines' processors lack.
//
// Text is read a word at a time, with the first character lowest. A loop over the digits of a
// number ends at a place that the processor cannot foresee, and each wrong guess costs more than
// all of this arithmetic. A sum carries into the next byte only from one that is not ASCII, and no
// shape has a place for such a byte.
import {
  ADDRESS,
  CONSTANT_CELLS,
  CONSTANT_SIZE,
  CONSTANT_VALUE,
  END,
  EXTRA_COLUMN_SIZE,
  EXTRAS,
  LINES,
  NO_MATCH,
  NUMBER,
  RECENT,
  RECENT_BITS,
  RECENT_SIZE,
  STEP_ALTERNATIVE,
  STEP_CELLS,
  STEP_ID,
  STEP_LENGTH,
  STEP_LITERAL,
  STEP_MOST,
  STEP_NEXT,
  STEP_SLOT,
  WORD,
} from '../layout';
import { codeOfAddress, readText } from './host';

const NEWLINE = 0x0a;
const SPACE = 0x20;
const DOT = 0x2e;
const ZERO = 0x30;
const LOWER_X = 0x78;

/** A byte times this fills a word. */
const EACH: u64 = u64.MAX_VALUE / 0xff;
const TOP_BITS: u64 = 0x80 * EACH;
/** Longer numbers are not exact in JavaScript. */
const MOST_DIGITS = 15;
/** No IPv6 address is longer. */
const ADDRESS_WORDS = 6;
const RECENT_CODE = ADDRESS_WORDS * WORD;
const HASH_FACTOR: u64 = (u64(0x9e3779b9) << 32) | 0x7f4a7c15;

/** Of the lines that `readLines` read: where the last starts and ends, and the longest's length. */
export let lastStart: i32 = 0;
export let end: i32 = 0;
export let width: i32 = 0;

/** The characters at `at`, with each digit as its value. */
function digitsAt(at: i32): u64 {
  return load<u64>(at) ^ (ZERO * EACH);
}

/** How many of them, from the first on, are digits. */
function countDigits(digits: u64): i32 {
  return i32(ctz((digits | (digits + (0x80 - 10) * EACH)) & TOP_BITS)) >> 3;
}

/** The number that the first `count` of them spell: pairs, then fours, then all eight. */
function valueOfDigits(digits: u64, count: i32): u64 {
  const own = digits << (64 - 8 * count);
  const pairs = ((own * ((10 << 8) + 1)) >> 8) & (u64.MAX_VALUE / 0x101);
  const fours = ((pairs * ((100 << 16) + 1)) >> 16) & (u64.MAX_VALUE / 0x10001);
  return (fours * ((u64(10000) << 32) + 1)) >> 32;
}

/** The bits in which word `index` of a step's literal differs from the text. */
function differences(step: i32, index: i32, text: u64): u64 {
  const word = step + 2 * WORD * index;
  return (text & load<u64>(word, STEP_LITERAL + WORD)) ^ load<u64>(word, STEP_LITERAL);
}

function literalStandsAt(step: i32, at: i32): bool {
  // Most literals fit two words.
  if (differences(step, 0, load<u64>(at)) | differences(step, 1, load<u64>(at, WORD))) return false;
  const length = load<i32>(step, STEP_LENGTH);
  for (let index = 2; index * WORD < length; index++) {
    if (differences(step, index, load<u64>(at + index * WORD))) return false;
  }
  return true;
}

/** Where any digit will do, a prefix's mask keeps only the upper half of the byte. */
function prefixStandsAt(prefix: i32, at: i32): bool {
  const length = load<i32>(prefix, STEP_LENGTH);
  for (let index = 0; index * WORD < length; index++) {
    const text = load<u64>(at + index * WORD);
    const mask = load<u64>(prefix + 2 * WORD * index, STEP_LITERAL + WORD);
    const digitPlaces = (mask ^ (mask << 4)) & (0xf0 * EACH);
    // Six more pushes the characters after `9` out of the digits' sixteen.
    const pastNine = differences(prefix, index, text + 6 * EACH) & digitPlaces;
    if (differences(prefix, index, text) | pastNine) return false;
  }
  return true;
}

// Each `read` takes the offset at which a value starts, and returns that at which it ends.

function readNumber(from: i32, step: i32, row: i32): i32 {
  const digits = digitsAt(from);
  const count = countDigits(digits);
  let value = valueOfDigits(digits, count);
  let at = from + count;
  if (count === WORD) {
    for (; u32(load<u8>(at) - ZERO) < 10; at++) value = value * 10 + (load<u8>(at) - ZERO);
    if (at - from > MOST_DIGITS) return NO_MATCH;
  }
  if (count === 0 || value > load<u64>(step, STEP_MOST)) return NO_MATCH;
  // The 0 of a hex number is left to a shape that has the whole of it as literal text.
  if (load<u8>(at) === LOWER_X) return NO_MATCH;
  const cells = load<i32>(step, STEP_CELLS);
  // An extra is stored plus one.
  if (cells >= EXTRAS) store<f64>(cells + 8 * row, f64(i64(value + 1)));
  else store<i32>(cells + 4 * row, i32(value));
  return at;
}

function readAddress(from: i32, step: i32, row: i32): i32 {
  const cell = load<i32>(step, STEP_CELLS) + 4 * row;
  let at = from;
  let bits = 0;
  // Turns negative at an octet that is empty, past 255, or has a leading zero.
  let validity = 0;
  for (let octet = 1; ; octet++) {
    const digits = digitsAt(at);
    const count = countDigits(digits);
    const own = u32(digits) << (32 - 8 * count);
    const pairs = ((own * ((10 << 8) + 1)) >> 8) & 0x00ff00ff;
    const value = i32((pairs * ((100 << 16) + 1)) >> 16);
    const leadingZero = (i32(digits & 0xff) - 1) & (1 - count);
    validity |= (count - 1) | (3 - count) | (255 - value) | leadingZero;
    bits = (bits << 8) | value;
    at += count;
    if (octet === 4) break;
    if (load<u8>(at++) !== DOT) return readOtherAddress(from, cell);
  }
  // The bit patterns of 240.0.0.0/4 stand for texts.
  if (validity < 0 || bits >> 28 === -1) return readOtherAddress(from, cell);
  store<i32>(cell, bits);
  return at;
}

/** Word `index` of a text of `length` characters, with 0 after its end. */
function wordOf(from: i32, length: i32, index: i32): u64 {
  const word = load<u64>(from + index * WORD);
  const left = length - index * WORD;
  return left >= WORD ? word : word & ((u64(1) << (8 * left)) - 1);
}

/** It ends at the first character before `.`, such as a space or a comma. */
function readOtherAddress(from: i32, cell: i32): i32 {
  let length = 0;
  let words = 0;
  let hash: u64 = 0;
  for (; length === words * WORD; words++) {
    if (words === ADDRESS_WORDS) return NO_MATCH;
    length += i32(ctz(~(load<u64>(from + length) + (0x80 - DOT) * EACH) & TOP_BITS)) >> 3;
    hash = (hash ^ wordOf(from, length, words)) * HASH_FACTOR;
  }
  if (length === 0) return NO_MATCH;

  // A row names its client twice, and rows share their servers.
  const recent = RECENT + RECENT_SIZE * i32(hash >> (64 - RECENT_BITS));
  let changed: u64 = 0;
  for (let index = 0; index < words; index++) {
    const word = wordOf(from, length, index);
    changed |= word ^ load<u64>(recent + index * WORD);
    store<u64>(recent + index * WORD, word);
  }
  if (changed) store<i32>(recent, codeOfAddress(from, from + length), RECENT_CODE);
  const code = load<i32>(recent, RECENT_CODE);
  store<i32>(cell, code);
  return code === NO_MATCH ? NO_MATCH : from + length;
}

function readEnd(from: i32, step: i32, row: i32): i32 {
  let at = from;
  while (load<u8>(at) === SPACE) at++;
  if (load<u8>(at) !== NEWLINE) return NO_MATCH;
  for (let constant = load<i32>(step, STEP_CELLS); ; constant += CONSTANT_SIZE) {
    const cells = load<i32>(constant, CONSTANT_CELLS);
    if (cells === 0) break;
    if (cells >= EXTRAS) store<f64>(cells + 8 * row, load<f64>(constant, CONSTANT_VALUE));
    else store<i32>(cells + 4 * row, load<i32>(constant, CONSTANT_VALUE));
  }
  return at + 1;
}

/** Walks the tree of shapes from `first`. The row ends after its line break. */
function readRow(start: i32, first: i32, row: i32): i32 {
  let at = start;
  let step = first;
  while (step !== 0) {
    const slot = load<i32>(step, STEP_SLOT);
    let after = NO_MATCH;
    if (literalStandsAt(step, at)) {
      const from = at + load<i32>(step, STEP_LENGTH);
      if (slot === NUMBER) after = readNumber(from, step, row);
      else if (slot === ADDRESS) after = readAddress(from, step, row);
      else if (slot === END) after = readEnd(from, step, row);
      else after = readText(from, load<i32>(step, STEP_ID), row);
    }
    if (after === NO_MATCH) {
      step = load<i32>(step, STEP_ALTERNATIVE);
    } else if (slot === END) {
      return after;
    } else {
      at = after;
      step = load<i32>(step, STEP_NEXT);
    }
  }
  return NO_MATCH;
}

/** Each prefix leads to the first step of the shapes. */
function readLine(start: i32, firstPrefix: i32, extras: i32, row: i32): i32 {
  for (let prefix = firstPrefix; prefix !== 0; prefix = load<i32>(prefix, STEP_ALTERNATIVE)) {
    if (!prefixStandsAt(prefix, start)) continue;
    for (let extra = 0; extra < extras; extra++) {
      store<f64>(extra * EXTRA_COLUMN_SIZE + 8 * row, 0, EXTRAS);
    }
    const after = readRow(
      start + load<i32>(prefix, STEP_LENGTH),
      load<i32>(prefix, STEP_NEXT),
      row,
    );
    if (after !== NO_MATCH) return after;
  }
  return NO_MATCH;
}

/**
 * Reads lines of known shapes into the batch, with the grammar's range checks, and returns how
 * many. `extras` is the number of extra columns in use.
 */
export function readLines(
  start: i32,
  limit: i32,
  mostRows: i32,
  firstLine: i32,
  firstPrefix: i32,
  extras: i32,
): i32 {
  let row = 0;
  end = start;
  width = 0;
  for (; row < mostRows && end < limit; row++) {
    const next = readLine(end, firstPrefix, extras, row);
    if (next === NO_MATCH) break;
    store<i32>(4 * row, firstLine + row, LINES);
    width = max(width, next - end - 1);
    lastStart = end;
    end = next;
  }
  return row;
}
