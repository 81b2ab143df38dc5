import ipaddr from 'ipaddr.js';
import { ABSENT, addressOf, canonicalAddress, ipv4Bits, isText, textIndex } from '../model/values';
import { quoted } from '../model/words';
import { nearest, type FilterField } from './filter-fields';
import { FilterError, type Operator, type Word } from './filter-grammar';

export type ValueTest = (code: number) => boolean;

export const wrong = (message: string, { offset, text }: Word): FilterError => new FilterError(message, offset, text.length);

const placeholderTest = (text: string, texts: readonly string[]): ValueTest => {
  const index = texts.indexOf(text);
  return (code) => isText(code) && textIndex(code) === index;
};

/** `10.0.128.` and `10.0.128` stand for the network, so that an address half typed already narrows the list. */
function asNetwork(text: string): [address: string, bits: number] | undefined {
  const octets = /^\d+\.(?:\d+(?:\.(?:\d+\.?)?)?)?\*?$/.test(text) ? text.split(/[.*]/).filter(Boolean) : [];
  const [written, length, ...more] = octets.length > 0 ? [[...octets, 0, 0, 0].slice(0, 4).join('.'), String(octets.length * 8)] : text.split('/');
  const address = canonicalAddress(written.replace(/^\[|\]$/g, ''));
  if (address === undefined || more.length > 0) return undefined;
  const most = address.includes(':') ? 128 : 32;
  if (length === undefined) return [address, most];
  return /^\d+$/.test(length) && Number(length) <= most ? [address, Number(length)] : undefined;
}

export const isNetwork = (text: string): boolean => asNetwork(text) !== undefined;

function addressTest(word: Word, texts: readonly string[]): ValueTest {
  const network = asNetwork(word.text);
  if (!network && (word.literal || texts.includes(word.text))) return placeholderTest(word.text, texts);
  if (!network) throw wrong(`${quoted(word.text)} is not an address or a network.`, word);
  const [address, bits] = network;
  const base = ipv4Bits(address);
  if (base !== undefined) {
    const mask = bits === 0 ? 0 : -1 << (32 - bits);
    return (code) => {
      const own = isText(code) ? ipv4Bits(addressOf(code, texts)) : code;
      return own !== undefined && ((own ^ base) & mask) === 0;
    };
  }
  if (bits === 128) return placeholderTest(address, texts);
  const range = ipaddr.IPv6.parse(address);
  const known = new Int8Array(texts.length);
  const within = (text: string): boolean => text.includes(':') && ipaddr.IPv6.isValid(text) && ipaddr.IPv6.parse(text).match(range, bits);
  return (code) => isText(code) && (known[textIndex(code)] ||= within(texts[textIndex(code)]) ? 1 : -1) > 0;
}

function numberTest(word: Word, operator: Operator, texts: readonly string[], field: FilterField): ValueTest {
  const [, from, to] = /^(\d+|0x[\da-f]+)(?:(?:\.\.|-)(\d+))?$/i.exec(word.text) ?? [];
  if (from === undefined && word.literal) return placeholderTest(word.text, texts);
  if (from === undefined) throw wrong(`${quoted(word.text)} is not a number.${field.words ? ` Did you mean ${nearest(word.text, field.words.keys())}?` : ''}`, word);
  const [low, high] = [Number(from), Number(to ?? from)];
  if (/port|zone/.test(field.name) && high > 65535) throw wrong(`${field.name} goes up to 65535.`, word);
  const [least, most] = { '<': [0, low - 1], '<=': [0, high], '>': [high + 1, Infinity], '>=': [low, Infinity], '==': [low, high], '!=': [low, high] }[operator];
  return (code) => code > ABSENT && code >= least && code <= most;
}

/** For `!=` this is the test of `==`; the caller negates the whole field. */
export function valueTest(field: FilterField, operator: Operator, word: Word, texts: readonly string[]): ValueTest {
  if (operator !== '==' && operator !== '!=' && field.type !== 'number') throw wrong(`${field.name} takes ==, != or in.`, word);
  const known = field.words?.get(word.text.toLowerCase());
  if (known) return known;
  if (field.type === 'address') return addressTest(word, texts);
  if (field.type === 'number') return numberTest(word, operator, texts, field);
  if (word.literal && field.name === 'state') return placeholderTest(word.text, texts);
  throw wrong(`${field.name} cannot be ${quoted(word.text)}. Did you mean ${nearest(word.text, field.words?.keys() ?? [''])}?`, word);
}
