// People hide values before they post an entry. A mask is kept as typed; damage is a problem.

const LONGEST_MASK = 200;

const DAMAGED_ADDRESSES = [
  // Digits and separators alone, which were meant as an address
  /^\d[\d., ]*$/,
  /^(?=.*:)[\da-f:. ]+$/i,
  // A whole address that runs into something else
  /^\d+\.\d+\.\d+\.\d+[^.*x?#<]/i,
  // Another field, or a byte that is no text
  /[=\ufffd]/,
];

const NUMBER_MASKS = [
  /^$/,
  /<.*>/,
  // 4xxxx, *****
  /^\d*[x*?#][x*?#\d]*$/i,
  // PORT, $port, {port}
  /^[a-z_$[{][\w{}\] -]*$/i,
  /^\d*(?:\.\.+|…)$/,
];

/** For a text that is no address. */
export function isAddressMask(text: string): boolean {
  return text.length <= LONGEST_MASK && !DAMAGED_ADDRESSES.some((damage) => damage.test(text));
}

/** For a text that is no number. */
export function isNumberMask(text: string): boolean {
  return text.length <= LONGEST_MASK && NUMBER_MASKS.some((mask) => mask.test(text));
}

/** Nobody masks one digit at the start or in the middle of a number. */
const STRAY_IN_ADDRESS = /^[\d.]*(?:[^\d.]\d|\d[^\d.x*?#]|\d{3}[^\d.])[\d.]*$/i;
/** No digit in place of this x makes an octet: it would start with 0, or be over 255. */
const STRAY_IN_OCTET = /(?:^|\.)(?:0|2[6-9]|[3-9]\d)x(?:\.|$)/i;
const STRAY_IN_IPV6 = /^(?=.*:.*:)[\da-f:]*(?:[g-z][\da-f]|[\da-f][g-wyz])[\da-f:]*$/i;
const STRAY_IN_NUMBER = /^\d*[a-z]\d{3,}$|^\d+[a-z]\d+$|^\d{5,}[a-z]$/i;
const LETTER_AMONG_DIGITS = /^(?=.*\d)\d*[a-z]\d*$/i;

/** For a zone, a mark and the like, which people blank out whole or not at all. */
export const isNumberTypo = (mask: string): boolean => LETTER_AMONG_DIGITS.test(mask);

/**
 * Is a mask in a tuple really a value with one stray character? `others` are the row's other
 * values. Without NAT each value stands twice, and a mask would hide both.
 */
export function isTypo(mask: string, others: readonly string[]): boolean {
  const strayPatterns = mask.includes('.')
    ? [STRAY_IN_ADDRESS, STRAY_IN_OCTET]
    : [STRAY_IN_IPV6, STRAY_IN_NUMBER];
  const isRepeated = others.includes(mask);
  if (!isRepeated && strayPatterns.some((pattern) => pattern.test(mask))) return true;
  const withoutCharacter = (at: number): string => mask.slice(0, at) + mask.slice(at + 1);
  const isLetter = (at: number): boolean => /[^\d.:]/.test(mask[at]);
  const places = [...Array(mask.length).keys()].filter(isLetter);
  return places.some((at) => /\d/.test(mask) && others.includes(withoutCharacter(at)));
}
