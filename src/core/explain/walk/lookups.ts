import type { Span } from '../../context/network/prefix';
import type { Element, Expression, Match } from '../../context/rules/model';
import { Blank, type OpenQuestion, type Fact, type Known } from '../facts/blank';
import type { Flow, FlowPart } from '../facts/flow';
import type { ValueSet } from '../program/value-set';
import type { Fields } from './fields';
import type { Packet } from './packet';

const isKnown = (fact: Fact | undefined): fact is Known =>
  fact !== undefined && typeof fact !== 'object';
const known = (fact: Fact): Known | undefined => (isKnown(fact) ? fact : undefined);
const likely = (fact: Fact): Known | undefined => (isKnown(fact) ? fact : fact.likely);

function testOne(value: Fact, set: ValueSet, negated: boolean): boolean | OpenQuestion {
  if (typeof value !== 'object') return set.has(value) !== negated;
  const answers = new Set(value.among?.map((each) => set.has(each)));
  if (answers.size === 1) return answers.has(true) !== negated;
  if (set.possible([undefined]).length === 0) return negated;
  return value.doubt(value.likely === undefined ? undefined : set.has(value.likely) !== negated);
}

function testMany(
  values: readonly Fact[],
  set: ValueSet,
  negated: boolean,
): boolean | OpenQuestion {
  const blank = values.find((value) => value instanceof Blank);
  if (!blank) return (set.find(values as Known[]) !== undefined) !== negated;
  if (set.possible(values.map(known)).length === 0) return negated;
  if (blank.among && values.every((value) => value === blank || isKnown(value))) {
    const found = blank.among.map((each) => set.find(values.map((value) => known(value) ?? each)));
    if (found.every(Boolean) || !found.some(Boolean)) return found.some(Boolean) !== negated;
  }
  const guesses = values.map(likely);
  return blank.doubt(
    guesses.every(isKnown) ? (set.find(guesses) !== undefined) !== negated : undefined,
  );
}

/** Most matches hold a part of the flow against one prefix or range. This asks that the short way. */
export function spanQuestion(
  part: FlowPart,
  { least, most }: Span,
  negated: boolean,
): (flow: Flow) => boolean | undefined {
  return (flow) => {
    const value = flow.read(part);
    return value === undefined ? undefined : (value >= least && value <= most) !== negated;
  };
}

/** Makes the question that one match asks of any flow with this packet. */
export function matchQuestion(
  { keys, negated }: Match,
  set: ValueSet,
  fields: Fields,
  packet: Packet,
): (flow: Flow) => boolean | OpenQuestion {
  const [key] = keys;
  if (keys.length === 1) return (flow) => testOne(fields.value(key, packet, flow), set, negated);
  return (flow) =>
    testMany(
      keys.map((each) => fields.value(each, packet, flow)),
      set,
      negated,
    );
}

/** A lookup in a map with a key that is not known. Undefined stands for finding nothing. */
export interface Candidates {
  blank: Blank;
  elements: (Element | undefined)[];
  /** Unset if none is likelier than the others. */
  likeliest?: { element: Element | undefined };
}

function candidatesFor(values: readonly Fact[], blank: Blank, set: ValueSet): Candidates {
  const guesses = values.map(likely);
  const likeliest = guesses.every(isKnown) ? { element: set.find(guesses) } : undefined;
  const isOnlyBlank = values.every((value) => value === blank || isKnown(value));
  if (!blank.among || !isOnlyBlank)
    return { blank, likeliest, elements: [...set.possible(values.map(known)), undefined] };
  const found = blank.among.map((each) => set.find(values.map((value) => known(value) ?? each)));
  return { blank, likeliest, elements: [...new Set(found)] };
}

function areSame(a: Candidates, b: Candidates): boolean {
  const sameElements =
    a.elements.length === b.elements.length &&
    a.elements.every((element, at) => element === b.elements[at]);
  return a.blank === b.blank && a.likeliest?.element === b.likeliest?.element && sameElements;
}

/** Makes the question that one map asks of any flow with this packet. */
export function mapQuestion(
  keys: readonly Expression[],
  set: ValueSet,
  fields: Fields,
  packet: Packet,
): (flow: Flow) => Element | Candidates | undefined {
  // Answers are compared by identity.
  const given: Candidates[] = [];
  return (flow) => {
    const values = keys.map((key) => fields.value(key, packet, flow));
    const blank = values.find((value) => value instanceof Blank);
    if (!blank) return set.find(values as Known[]);
    const candidates = candidatesFor(values, blank, set);
    if (candidates.elements.length === 1) return candidates.elements[0];
    const earlier = given.find((each) => areSame(each, candidates));
    if (!earlier) given.push(candidates);
    return earlier ?? candidates;
  };
}
