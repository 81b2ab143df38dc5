import type { Match, Step } from '../../context/rules/model';
import type { OpenQuestion } from '../facts/blank';
import { unknownFor, UNKNOWNS } from '../facts/unknowns';
import { markBitsIn } from '../program/marks';
import { ValueSet } from '../program/value-set';
import type { Fields } from './fields';
import { answerTo } from './inquiries';
import { matchQuestion, spanQuestion } from './lookups';
import type { QuestionLog } from './memo';
import { byChanceOf, inDoubt, type Move } from './moves';
import type { Slot } from './packet';
import { moved, nextRule, type InChain } from './position';

export const isTest = ({ kind }: Step): boolean =>
  kind === 'match' || kind === 'unknown-match' || kind === 'chance';

const HEADER_FIELDS = ['source', 'destination', 'sourcePort', 'destinationPort'] as const;

/** Decides whether a packet matches a rule. */
export class Matcher {
  /** Every backend's packet passes the same later rules. The flow is asked about each only once. */
  private readonly answered = new Map<
    Match,
    { set: ValueSet; slot: Slot; answer: boolean | OpenQuestion }
  >();

  constructor(
    private readonly fields: Fields,
    private readonly log: QuestionLog,
  ) {}

  /** The first rule from here that can match, as far as the chain's runs tell. */
  skip({ frame, packet }: InChain): number {
    const { fields } = this;
    const from = frame.rule;
    const run = frame.chain.runs[from];
    if (!run) return from;
    return this.log.ask((flow) => {
      const value = fields.value(run.field, packet, flow);
      if (typeof value === 'object') return from;
      return run.positions.get(value)?.find((position) => position >= from) ?? run.end;
    });
  }

  /** Takes the tests that stand together as one, so that any that fails settles them all. */
  pass(at: InChain): Move {
    const { frame } = at;
    const { steps, line } = frame.chain.rules[frame.rule];
    let doubt: OpenQuestion | undefined;
    let isRandom = false;
    let next = frame.step;
    for (; next < steps.length && isTest(steps[next]); next++) {
      const answer = this.test(steps[next], at);
      if (answer === false) return nextRule(at);
      if (answer === 'chance') isRandom = true;
      else if (answer !== true) doubt = doubt ? both(doubt, answer) : answer;
    }
    const onward = moved(at, frame.rule, next);
    const matched = isRandom ? byChanceOf([onward, nextRule(at)]) : onward;
    if (!doubt) return matched;
    const unknown = { ...doubt.unknown, location: frame.chain.table.locationOf(line) };
    return inDoubt({ ...doubt, unknown }, matched, nextRule(at));
  }

  private test(step: Step, at: InChain): boolean | OpenQuestion | 'chance' {
    if (step.kind === 'unknown-match') {
      const { arrival } = this.fields.trip;
      const { asks } = step;
      const answer =
        arrival &&
        asks &&
        this.log.ask((flow) => answerTo(asks, arrival, this.fields, at.packet, flow));
      if (typeof answer === 'boolean') return answer;
      if (answer) return { unknown: unknownFor(step.opaque), expected: answer === 'likely' };
      const isHidden = step.opaque.reason === 'hidden-interfaces';
      const expected = isHidden ? hiddenInterfaceFits(at) : undefined;
      return { unknown: unknownFor(step.opaque), expected };
    }
    if (step.kind !== 'match') return 'chance';
    const set = at.frame.chain.table.set(step.set);
    if (!(set instanceof ValueSet)) {
      const listed = at.frame.chain.table.listedPart(step.set);
      const answer = listed && this.ask(step, listed.set, at);
      // What is listed is in the set. Of the rest, nothing is even likely.
      if (listed?.isCut) return answer === !step.negated ? answer : { unknown: set };
      return { unknown: set, expected: typeof answer === 'object' ? answer.expected : answer };
    }
    const answer = this.ask(step, set, at);
    const unknown = typeof answer === 'boolean' && this.unseenMark(step, set, at);
    return unknown ? { unknown, expected: answer, assumed: true } : answer;
  }

  private ask(match: Match, set: ValueSet, { packet }: InChain): boolean | OpenQuestion {
    const field = match.keys.length === 1 && HEADER_FIELDS.find((each) => each === match.keys[0]);
    const earlier = field && this.answered.get(match);
    if (earlier && earlier.set === set && earlier.slot === packet[field]) return earlier.answer;
    const slot = field ? packet[field] : undefined;
    const span = set.onlySpan;
    const quick =
      typeof slot === 'object' && span
        ? this.log.ask(spanQuestion(slot, span, match.negated))
        : undefined;
    const answer = quick ?? this.log.ask(matchQuestion(match, set, this.fields, packet));
    if (field) this.answered.set(match, { set, slot, answer });
    return answer;
  }

  /** A packet starts with no mark, unless something other than the listed rules gave it one. */
  private unseenMark(
    { keys }: Match,
    set: ValueSet,
    { packet, stage }: InChain,
  ): OpenQuestion['unknown'] | undefined {
    const bits = keys.reduce((all: number, key) => all | markBitsIn(key), 0);
    if (bits === 0) return undefined;
    const { program, trip } = this.fields;
    if (trip.arrival) return undefined;
    if (packet.hasSocketMark && stage.base.hook === 'output') return UNKNOWNS.socketMark;
    if (program.mayLackMarks && (bits & ~program.writtenBits) !== 0) return UNKNOWNS.unlistedMarks;
    // No one asks for a mark that nothing sets. Asking for none is asking whether there is any.
    const wanted = set.onlyValue;
    const [key] = keys;
    const isOfPacket = key === 'mark' || (typeof key === 'object' && key.left === 'mark');
    if (trip.asks !== 'translation' || !isOfPacket || keys.length > 1 || typeof wanted !== 'number')
      return undefined;
    const isForeign =
      wanted === 0 ? (bits & program.writtenBits) === 0 : !program.canMark(wanted, bits);
    return isForeign ? UNKNOWNS.foreignMark : undefined;
  }
}

/** `iptables -L` without -v hides a rule's interfaces. Whether a packet from outside likely fits them. */
function hiddenInterfaceFits({ frame, stage }: InChain): boolean | undefined {
  if (stage.base.type !== 'nat' || stage.base.hook !== 'prerouting') return undefined;
  const { rules } = frame.chain;
  const { steps } = rules[frame.rule];
  const action = steps.at(-1)?.kind;
  if (action === 'nat' || action === 'jump') return true;
  // A bare RETURN for every interface would make the rules below it useless, as in Docker's chain.
  const isBare = !steps.some(({ kind }) => kind === 'match');
  return action === 'return' && isBare && frame.rule < rules.length - 1 ? false : undefined;
}

/** The doubt whether two tests both pass. */
function both(first: OpenQuestion, second: OpenQuestion): OpenQuestion {
  const failing = [first, second].filter(({ expected }) => expected === false);
  if (failing.length > 0) return failing.find(({ assumed }) => assumed) ?? failing[0];
  const open = first.assumed ? second : first;
  return { ...open, expected: first.expected && second.expected };
}
