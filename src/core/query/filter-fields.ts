import { changeNames } from '../compare/changes';
import { VERDICTS } from '../compare/verdicts';
import { hasPorts, PROTOCOLS, STATES } from '../model/protocols';
import { DNAT, extra, Flag, isIpv6, natOf, SNAT, type Extra, type Side, type Snapshot } from '../model/snapshot';
import { ABSENT } from '../model/values';

/** Reads one value of a row as a code, or ABSENT. */
export type Getter = (row: number) => number;

export interface FilterField {
  name: string;
  about: string;
  type: 'address' | 'number' | 'word';
  /** Several getters make a field of many values: `==` then means any, and `!=` none. */
  read?: (table: Snapshot) => Getter[];
  /** In a comparison it looks at the after entries too, and not only at the before entry. */
  wholeFlow?: boolean;
  /** A field of the flow itself, which only a comparison has. */
  ofFlow?: 'verdicts' | 'changes';
  /** The words that it can be compared with, each with its test on the value. */
  words?: ReadonlyMap<string, (value: number) => boolean>;
}

const column = (cells: Int32Array): Getter => (row) => cells[row];
const port = (table: Snapshot, side: Side, key: 'sport' | 'dport'): Getter => (row) => (hasPorts(table.protocol[row]) ? table[side][key][row] : ABSENT);
const extraOf = (name: Extra) => (table: Snapshot): Getter[] => [(row) => extra(table, name, row) ?? ABSENT];
const total = (key: 'packets' | 'bytes') => (table: Snapshot): Getter[] => [(row) => {
  const sent = extra(table, `original.${key}`, row);
  return sent === undefined ? ABSENT : sent + (extra(table, `reply.${key}`, row) ?? 0);
}];
const equalTo = (codes: Iterable<readonly [string, number]>) => new Map([...codes].map(([word, code]) => [word.toLowerCase(), (value: number) => value === code]));
const numbered = (words: readonly string[]) => equalTo(words.map((word, index) => [word, index]));

function tupleFields(side: Side, prefix: string, about: readonly string[]): FilterField[] {
  return (['src', 'dst', 'sport', 'dport'] as const).map((key, index): FilterField => (key === 'src' || key === 'dst'
    ? { name: prefix + key, about: about[index], type: 'address', read: (table) => [column(table[side][key])] }
    : { name: prefix + key, about: about[index], type: 'number', read: (table) => [port(table, side, key)] }));
}

/** The one table behind parsing, completion and docs/filters.md. */
export const FILTER_FIELDS: readonly FilterField[] = [
  { name: 'proto', about: 'The protocol, by name or number', type: 'number', read: (table) => [column(table.protocol)], words: equalTo(PROTOCOLS) },
  { name: 'zone', about: 'The zone; 0 when none is printed', type: 'number', read: (table) => [column(table.zone)] },
  { name: 'state', about: 'The connection state', type: 'word', read: (table) => [column(table.state)], words: equalTo([...STATES.map((state, index) => [state, index] as const), ['stateless', ABSENT]]) },
  ...tupleFields('original', '', ['The client\'s address', 'The address that the client dialled', 'The client\'s port', 'The port that the client dialled']),
  ...tupleFields('reply', 'reply.', ['The address that really answers', 'The client\'s address as the server sees it', 'The port that really answers',
    'The client\'s port as the server sees it']),
  {
    name: 'addr', about: 'An address in any position', type: 'address', wholeFlow: true,
    read: ({ original, reply }) => [original.src, original.dst, reply.src, reply.dst].map(column),
  },
  {
    name: 'port', about: 'A port in any position', type: 'number', wholeFlow: true,
    read: (table) => [port(table, 'original', 'sport'), port(table, 'original', 'dport'), port(table, 'reply', 'sport'), port(table, 'reply', 'dport')],
  },
  {
    name: 'nat', about: 'The translation; alone, any translation', type: 'word', read: (table) => [(row) => natOf(table, row)],
    words: new Map([['dnat', (nat) => (nat & DNAT) !== 0], ['snat', (nat) => (nat & SNAT) !== 0], ['both', (nat) => nat === (DNAT | SNAT)],
      ['none', (nat) => nat === 0], ['any', (nat) => nat !== 0]]),
  },
  {
    name: 'flag', about: 'A flag of the entry', type: 'word', read: (table) => [column(table.flags)],
    words: new Map((['UNREPLIED', 'ASSURED', 'OFFLOAD', 'HW_OFFLOAD'] as const).map((name) => [name.toLowerCase(), (flags) => (flags & Flag[name]) !== 0])),
  },
  { name: 'family', about: 'The address family', type: 'word', read: (table) => [(row) => Number(isIpv6(table, row))], words: numbered(['ipv4', 'ipv6']) },
  { name: 'timeout', about: 'Seconds left', type: 'number', read: (table) => [column(table.timeout)] },
  { name: 'age', about: 'Seconds since the entry was made (delta-time)', type: 'number', read: extraOf('age') },
  { name: 'mark', about: 'The mark, in decimal or 0x hex', type: 'number', read: extraOf('mark') },
  { name: 'packets', about: 'Packets in both directions together', type: 'number', read: total('packets') },
  { name: 'bytes', about: 'Bytes in both directions together', type: 'number', read: total('bytes') },
  { name: 'line', about: 'The line in the dump', type: 'number', read: (table) => [column(table.line)] },
  { name: 'verdict', about: 'The verdict of a comparison', type: 'word', ofFlow: 'verdicts', words: numbered(VERDICTS) },
  {
    name: 'change', about: 'What changed in a comparison', type: 'word', ofFlow: 'changes',
    words: new Map((['reply-source', 'snat', 'direction'] as const).map((name) => [name, (changes) => changeNames(changes).includes(name)])),
  },
];

/** The candidate with the fewest edits from `text`. */
export function nearest(text: string, candidates: Iterable<string>): string {
  const distance = (word: string): number => {
    let above = Array.from({ length: word.length + 1 }, (_, index) => index);
    for (const [index, letter] of [...text.toLowerCase()].entries()) {
      const cells = [index + 1];
      for (let at = 0; at < word.length; at++) cells.push(Math.min(above[at + 1] + 1, cells[at] + 1, above[at] + Number(word[at] !== letter)));
      above = cells;
    }
    // Half-typed words and swapped letters are likelier slips than their edit count says.
    const sorted = (letters: string): string => [...letters].sort().join('');
    return word.startsWith(text.toLowerCase()) || sorted(word) === sorted(text) ? 0.5 : above[word.length];
  };
  return [...candidates].reduce((best, word) => (distance(word) < distance(best) ? word : best));
}
