import { spanOf, within, type Scalar, type Span } from '../../context/network/prefix';
import type { Element, InterfaceName, Pattern } from '../../context/rules/model';
import { INNER_INTERFACE } from '../../context/rules/well-known';
import { OUTSIDE, type Known } from '../facts/blank';

type Test = Span[] | InterfaceName;

export function spansOf(pattern: Exclude<Pattern, InterfaceName>): Span[] {
  return 'prefixes' in pattern ? pattern.prefixes.map(spanOf) : [pattern];
}

const testOf = (pattern: Pattern): Test => ('name' in pattern ? pattern : spansOf(pattern));

function passes(test: Test, value: Known): boolean {
  if (Array.isArray(test)) {
    if (typeof value === 'string') return false;
    for (const span of test) if (within(span, value)) return true;
    return false;
  }
  if (value === OUTSIDE) return !INNER_INTERFACE.test(test.name);
  return test.wildcard ? String(value).startsWith(test.name) : value === test.name;
}

/** The one value that passes a test, if there is only one. */
function onlyValueOf(test: Test): Known | undefined {
  if (!Array.isArray(test)) return test.wildcard ? undefined : test.name;
  return test.length === 1 && test[0].least === test[0].most ? test[0].least : undefined;
}

interface Member {
  element: Element;
  tests: Test[];
  /** Its place in the set. */
  rank: number;
}

/** A member by one of its spans. `reach` is the highest `most` up to here. */
interface Interval extends Span {
  member: Member;
  reach: Scalar;
}

/** Up to this many are quicker to try in turn. */
const MOST_UNINDEXED = 4;

/** Finds members by their most varied column, whatever their number. */
class Index {
  readonly column: number;
  private readonly exact = new Map<Known, Member[]>();
  private readonly intervals: Interval[] = [];
  private readonly wildcards: Member[] = [];

  constructor(members: readonly Member[]) {
    const variety = members[0].tests.map(
      (_, column) => new Set(members.map(({ tests }) => onlyValueOf(tests[column]))).size,
    );
    this.column = variety.indexOf(Math.max(...variety));
    for (const member of members) this.add(member, member.tests[this.column]);
    this.intervals.sort((a, b) => (a.least < b.least ? -1 : 1));
    this.intervals.forEach((interval, at) => {
      if (at > 0 && this.intervals[at - 1].reach > interval.reach)
        interval.reach = this.intervals[at - 1].reach;
    });
  }

  /** At least every member that this value passes. */
  candidates(value: Known): readonly Member[] {
    const exact = this.exact.get(value) ?? NO_MEMBERS;
    if (typeof value === 'string') return [...exact, ...this.wildcards];
    const { intervals } = this;
    if (intervals.length === 0) return exact;
    let low = 0;
    let high = intervals.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (intervals[middle].least <= value) low = middle + 1;
      else high = middle;
    }
    const found = [...exact];
    for (let at = low - 1; at >= 0 && intervals[at].reach >= value; at--)
      found.push(intervals[at].member);
    return found;
  }

  private add(member: Member, test: Test): void {
    const value = onlyValueOf(test);
    if (value !== undefined) {
      const others = this.exact.get(value);
      if (others) others.push(member);
      else this.exact.set(value, [member]);
    } else if (Array.isArray(test)) {
      for (const span of test) this.intervals.push({ ...span, member, reach: span.most });
    } else {
      this.wildcards.push(member);
    }
  }
}

const NO_MEMBERS: readonly Member[] = [];

/** The elements of a set or a map, made ready for lookups. */
export class ValueSet {
  private readonly members: Member[];
  private readonly catchAll?: Element;
  private readonly index?: Index;
  private readonly hasExceptions: boolean;

  constructor(elements: readonly Element[]) {
    this.members = elements
      .filter(({ key }) => key.length > 0)
      .map((element, rank) => ({ element, tests: element.key.map(testOf), rank }));
    this.hasExceptions = elements.some(({ isException }) => isException);
    this.catchAll = elements.find(({ key }) => key.length === 0);
    if (this.members.length > MOST_UNINDEXED) this.index = new Index(this.members);
  }

  /** The one value that a set of one key holds, if it holds only one. */
  get onlyValue(): Known | undefined {
    const test = this.onlyTest;
    return test && onlyValueOf(test);
  }

  /** The one span that a set of one key holds, if it holds only one. */
  get onlySpan(): Span | undefined {
    const test = this.onlyTest;
    return Array.isArray(test) && test.length === 1 ? test[0] : undefined;
  }

  /** For a set of one key. */
  has(value: Known): boolean {
    if (this.hasExceptions) return this.find([value]) !== undefined;
    for (const { tests } of this.candidates(value)) if (passes(tests[0], value)) return true;
    return this.catchAll !== undefined;
  }

  find(values: readonly Known[]): Element | undefined {
    const candidates = this.candidates(values[this.index?.column ?? 0]);
    const inOrder = this.hasExceptions
      ? candidates.toSorted((a, b) => a.rank - b.rank)
      : candidates;
    for (const { tests, element } of inOrder) {
      if (tests.every((test, at) => passes(test, values[at])))
        return element.isException ? undefined : element;
    }
    return this.catchAll;
  }

  /** Every element that may be found, when some of the values are not known. */
  possible(values: readonly (Known | undefined)[]): Element[] {
    const mayPass = ({ tests }: Member): boolean =>
      values.every((value, at) => value === undefined || passes(tests[at], value));
    const found = this.candidates(values[this.index?.column ?? 0])
      .filter(mayPass)
      .map(({ element }) => element);
    return this.catchAll ? [...found, this.catchAll] : found;
  }

  private get onlyTest(): Test | undefined {
    const isSingle = this.members.length === 1 && !this.catchAll && !this.hasExceptions;
    return isSingle ? this.members[0].tests[0] : undefined;
  }

  private candidates(value: Known | undefined): readonly Member[] {
    return this.index && value !== undefined && value !== OUTSIDE
      ? this.index.candidates(value)
      : this.members;
  }
}
