// Whether the name of a file of context speaks of another machine than a dump's does.
import { wordsOf } from './path-words';

/** What people call the outputs that they save, beyond the topics that `wordsOf` knows. */
const NAME_OF_AN_OUTPUT =
  /^(?:(?:ip)?v?[46]?|ip6|save|legacy|ruleset|nat|filter|mangle|raw|all|full|live|current|show|addr(?:ess(?:es)?)?|route|rule|link|neigh(?:bou?rs?)?|ss|netstat|nstat|ipset|stats?|count|date|hostname|conf|paste|session|terminal|tcp|udp|[a-z]|[a-z]?nv?x?l)$/;
const ROLE = /^(?:node|host|worker|master|gw|gateway|fw|firewall|router|server|client|edge|lb|vm)$/;
/** A gateway may be called `fw` in one name and `router` in the next, but it is neither of these. */
const END_OF_A_CONNECTION = /^(?:client|server|backend)$/;

interface Machine {
  /** The `gw` of `gw-2`. */
  word: string;
  id: string;
}

function machinesIn(names: readonly string[]): Machine[] {
  return wordsOf(names).nodes.flatMap((name) => {
    const tokens = name.split('-');
    return tokens.flatMap((token, at) => {
      if (NAME_OF_AN_OUTPUT.test(token) || /^\d+$/.test(token)) return [];
      const [, word, number] = /^(.*?)(\d*)$/.exec(token) ?? [];
      const next = tokens.at(at + 1) ?? '';
      const isId = /^\d+$/.test(next) || (ROLE.test(word) && /^[a-z]$/.test(next));
      return { word, id: number || (isId ? next : '') };
    });
  });
}

/**
 * `other`: `gw2` beside `gw1`, or `client` beside `gw`. `unlike`: `beta` beside `alpha`, which may
 * as well be two remarks.
 */
export function compareNames(
  own: readonly string[],
  ofDump: readonly string[],
): 'other' | 'unlike' | undefined {
  const [ours, theirs] = [machinesIn(own), machinesIn(ofDump)];
  if (ours.length === 0 || theirs.length === 0) return undefined;
  const has = (test: (other: Machine) => boolean): boolean => theirs.some(test);
  const isSibling = ({ word, id }: Machine): boolean =>
    id !== '' &&
    has((other) => other.word === word && other.id !== '') &&
    !has((other) => other.word === word && other.id === id);
  if (ours.some(isSibling)) return 'other';
  if (ours.some(({ word }) => has((other) => other.word === word))) return undefined;
  const isOtherEnd = ours.some(({ word }) => END_OF_A_CONNECTION.test(word));
  return isOtherEnd && has(({ word }) => ROLE.test(word)) ? 'other' : 'unlike';
}
