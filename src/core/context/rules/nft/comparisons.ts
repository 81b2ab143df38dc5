import type { Inquiry, Match, NumberRange, SetSource, Step } from '../model';
import {
  ALL_BITS,
  exactly,
  masked,
  matchOf,
  readFlags,
  readNumber,
  unknownMatch,
  Unreadable,
  type ValueType,
} from '../values';
import { readElement, readPatterns } from './elements';
import { Expressions, isNumeric, type Typed } from './expressions';
import type { Comparand, WrittenComparison, Term, WrittenSet } from './syntax';

export const setSource = (set: WrittenSet, keys: readonly Typed[]): SetSource =>
  typeof set === 'string'
    ? set
    : set.map((element) =>
        readElement(
          element,
          keys.map(({ type }) => type),
        ),
      );

const FLAG_TYPES: ValueType[] = ['state', 'status', 'tcpFlags'];

const ORDERINGS: Record<string, ((bound: number) => NumberRange) | undefined> = {
  '<': (bound) => ({ least: 0, most: bound - 1 }),
  '<=': (bound) => ({ least: 0, most: bound }),
  '>': (bound) => ({ least: bound + 1, most: ALL_BITS }),
  '>=': (bound) => ({ least: bound, most: ALL_BITS }),
};

/** With no relation, `ct state established,related` asks for any of the bits; `==` for all. */
function flagMatch(
  { expression, type }: Typed,
  relation: string | undefined,
  flags: string[],
  mask?: string[],
): Match {
  if (!isNumeric(type)) throw new Unreadable(flags.join(','));
  const bits = readFlags(flags, type);
  if (mask)
    return matchOf(masked(expression, readFlags(mask, type)), [exactly(bits)], relation === '!=');
  const asksForAny = relation === '!' || (relation === undefined && typeof expression === 'string');
  if (asksForAny) return matchOf(masked(expression, bits), [exactly(0)], relation !== '!');
  return matchOf(expression, [exactly(bits)], relation === '!=');
}

function matchFor(keys: Typed[], relation: string | undefined, comparand: Comparand): Match {
  const [first] = keys;
  const expressions = keys.map(({ expression }) => expression);
  const negated = relation === '!=';
  if (comparand.kind === 'set')
    return { kind: 'match', keys: expressions, set: setSource(comparand.set, keys), negated };
  if (comparand.kind === 'flags')
    return flagMatch(first, relation, comparand.flags, comparand.mask);
  const ordering = ORDERINGS[relation ?? ''];
  if (ordering)
    return matchOf(first.expression, [ordering(readNumber(comparand.values.join(' . ')))]);
  if (keys.length === 1 && FLAG_TYPES.includes(first.type))
    return flagMatch(first, relation, comparand.values);
  const key = readPatterns(
    comparand.values,
    keys.map(({ type }) => type),
  );
  return { kind: 'match', keys: expressions, set: [{ key }], negated };
}

/** `meta random & 2147483647 < 715112055` is how nft prints iptables' `--probability`. */
function isRandom(term: Term): boolean {
  if (term.kind === 'operation') return isRandom(term.operands[0]);
  return term.kind === 'selector' && term.words.join(' ') === 'meta random';
}

function inquiryOf({ keys, relation, comparand }: WrittenComparison): Inquiry | undefined {
  const [key] = keys;
  if (keys.length > 1 || key.kind !== 'selector' || comparand.kind !== 'values') return undefined;
  const { words } = key;
  const value = comparand.values[0].replaceAll('"', '');
  const negated = relation === '!=';
  if (words[0] === 'ct' && words[1] === 'helper') return { of: 'helper', name: value, negated };
  if (words[0] === 'ct' && words[1] === 'count')
    return { of: 'connections', over: words[2] === 'over', limit: readNumber(value) };
  if (words[1] === 'pkttype')
    return { of: 'cast', types: [value.replace('host', 'unicast')], negated };
  if (words[1] === 'ipsec' || words[1] === 'secpath')
    return { of: 'ipsec', negated: (value === 'exists') === negated };
  const isReversePath = /^fib saddr (?:mark )?(?:iif )?(?:oif|check)$/.test(words.join(' '));
  if (!isReversePath || !['0', 'missing', 'exists'].includes(value)) return undefined;
  return {
    of: 'reverse-path',
    loose: !words.includes('iif'),
    usesMark: words.includes('mark'),
    negated: (value === 'exists') === negated,
  };
}

/** Throws `Unreadable`. */
export function comparisonSteps(comparison: WrittenComparison): Step[] {
  const { keys, relation, comparand } = comparison;
  if (isRandom(keys[0])) return [{ kind: 'chance' }];
  // kube-proxy's session affinity: the set repeats a random choice.
  if (
    comparand.kind === 'set' &&
    typeof comparand.set === 'string' &&
    comparand.set.startsWith('affinity-')
  )
    return [{ kind: 'chance' }];
  const expressions = new Expressions();
  const typed = keys.map((key) => expressions.read(key));
  if (typed[0].type === 'address' && ORDERINGS[relation ?? ''])
    return [...expressions.before, unknownMatch('the order of two addresses')];
  const last = expressions.opaque
    ? unknownMatch(expressions.opaque, inquiryOf(comparison))
    : matchFor(typed, relation, comparand);
  return [...expressions.before, last];
}
