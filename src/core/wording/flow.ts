import type { Comparison } from '../compare/comparison';
import { renewalOf, type Renewal } from '../compare/evidence/renewal';
import { Sign } from '../compare/evidence/signs';
import { ANY_NAT, Change, changesOf, REPLY_SOURCE, SOURCE_NAT } from '../compare/pairing/changes';
import { entryOfFlow, isNewFlow } from '../compare/pairing/flow-ids';
import { successorsOf } from '../compare/successors';
import { VerdictCode } from '../compare/verdicts/verdicts';
import { NONE } from '../table/row-index';
import { DNAT, natOf, SNAT, type Table } from '../table/table';
import type { Value } from '../table/values';
import { endsOf, endText, sameEnd, toldEnd, type Ends, type ToldEnd } from './ends';

/** The change that matters most, old → new. A port that stayed is left out. */
export interface Shift {
  what: 'replies from' | 'answered by' | 'seen as' | 'replies go to';
  from: string;
  to: string;
  /** The new port, where nothing else changed. A narrow column would cut it off `to`. */
  onlyPort?: Value;
}

export interface FlowDescription {
  summary: string;
  shift?: Shift;
}

function flowName(table: Table, row: number): string {
  const client = toldEnd(table, 'original', 'src', row, true);
  const dialled = toldEnd(table, 'original', 'dst', row, false);
  return `The flow from ${endText(client)} to ${endText(dialled)}`;
}

function dnatChange(was: Ends, is: Ends, changes: number): string {
  const had = !sameEnd(was.dialled, was.server);
  const has = !sameEnd(is.dialled, is.server);
  if (had !== has) return had ? 'DNAT lost' : 'DNAT gained';
  return changes & Change.SEEN_SOURCE ? 'another VIP' : 'another backend';
}

function snatChange(was: Ends, is: Ends, changes: number): string {
  const had = !sameEnd(was.client, was.seenAs);
  const has = !sameEnd(is.client, is.seenAs);
  if (had !== has) return had ? 'SNAT lost' : 'SNAT gained';
  if (!(changes & Change.SNAT)) return 'another client has its SNAT port';
  return was.seenAs.address === is.seenAs.address ? 'another SNAT port' : 'another SNAT address';
}

function shiftOf(what: Shift['what'], from: ToldEnd, to: ToldEnd): Shift {
  if (from.port === to.port) return { what, from: from.address, to: to.address };
  const onlyPort = from.address === to.address ? to.port : undefined;
  return { what, from: endText(from), to: endText(to), onlyPort };
}

function describeChange(was: Ends, is: Ends, changes: number): Required<FlowDescription> {
  const dnat = dnatChange(was, is, changes);
  const snat = snatChange(was, is, changes);
  const both = changes & SOURCE_NAT ? `${dnat}, ${snat}` : dnat;
  const client = endText(was.client);
  const dialled = endText(was.dialled);
  const server = endText(was.server);
  const seenAs = endText(was.seenAs);
  if (changes & Change.SEEN_SOURCE) {
    const now = `Replies now reach ${was.client.address} from ${endText(is.dialled)}`;
    return {
      summary: `${now}; they came from ${dialled} (${both}).`,
      shift: shiftOf('replies from', was.dialled, is.dialled),
    };
  }
  if (changes & Change.BACKEND) {
    const now = `Packets from ${client} to ${dialled} now go to ${endText(is.server)}`;
    return {
      summary: `${now}; they went to ${server} (${both}).`,
      shift: shiftOf('answered by', was.server, is.server),
    };
  }
  if (changes & Change.SNAT) {
    return {
      summary: `${server} now sees ${client} as ${endText(is.seenAs)}; it saw ${seenAs} (${snat}).`,
      shift: shiftOf('seen as', was.seenAs, is.seenAs),
    };
  }
  const now = `Replies from ${server} to ${seenAs} now go to ${endText(is.client)}`;
  return {
    summary: `${now}; they went to ${client} (${snat}).`,
    shift: shiftOf('replies go to', was.client, is.client),
  };
}

const NAT_WORDS: Readonly<Record<number, string>> = {
  [DNAT]: 'DNAT',
  [SNAT]: 'SNAT',
  [DNAT | SNAT]: 'DNAT and SNAT',
};

const RENEWALS: Readonly<Record<Renewal, string>> = {
  unanswered: 'it is unanswered again',
  unassured: 'it is no longer assured',
  reopened: 'a new connection took its place',
  id: 'it has another id',
  start: 'it started later',
  age: 'it is younger',
  counters: 'its counters fell',
};

function whyRecreated(
  { pairing: { before, after, successor }, fates }: Comparison,
  id: number,
): string {
  if (fates.has(id)) return 'it came back, and was answered';
  const renewal = successor[id] === NONE ? undefined : renewalOf(before, id, after, successor[id]);
  return renewal ? RENEWALS[renewal] : 'the server spoke first';
}

function howGone(
  { pairing, evidence: { signs, renumbering }, links }: Comparison,
  id: number,
): string {
  const moved = renumbering.moved.get(id);
  if (moved !== undefined) return `has the same NAT, now in zone ${pairing.after.zone[moved]}`;
  if (!(signs[id] & Sign.LIVE)) return 'was closing, and is gone';
  if (links.events.flows.get(id)?.ended) return 'ended by itself, as its events show';
  if (signs[id] & Sign.EXPIRABLE)
    return 'is gone; it had less time left than lies between the dumps';
  return 'is gone';
}

/** What became of a flow whose NAT is not seen to change. */
function fateOf(comparison: Comparison, id: number): string {
  switch (comparison.verdicts[id]) {
    case VerdictCode.BROKEN:
      return 'was picked up mid-stream with the same NAT, and reset';
    case VerdictCode.AT_RISK:
      return `vanished with its ${NAT_WORDS[natOf(comparison.pairing.before, id)]} under a flush`;
    case VerdictCode.RECREATED:
      return `has the same NAT in a new entry (${whyRecreated(comparison, id)})`;
    case VerdictCode.GONE:
      return howGone(comparison, id);
    default:
      return comparison.evidence.signs[id] & Sign.LIVED
        ? 'kept its NAT and lived through'
        : 'kept its NAT';
  }
}

/** One plain sentence for a flow, told from its client's side. */
export function describeFlow(comparison: Comparison, id: number): FlowDescription {
  const { pairing, changes, verdicts } = comparison;
  const { table, row } = entryOfFlow(pairing, id);
  if (isNewFlow(pairing, id)) return { summary: `${flowName(table, row)} is new.` };
  if (!(changes[id] & ANY_NAT))
    return { summary: `${flowName(table, row)} ${fateOf(comparison, id)}.` };

  const successors = successorsOf(comparison, id).map((next) => ({
    ends: endsOf(next.table, next.row, next.swapped),
    changed: changesOf(table, row, next.table, next.row, next.swapped),
  }));
  const { ends, changed } =
    successors.find((each) => each.changed & REPLY_SOURCE) ??
    successors.find((each) => each.changed & ANY_NAT) ??
    successors[0];
  const { summary, shift } = describeChange(endsOf(table, row), ends, changed);
  if (verdicts[id] !== VerdictCode.REUSED) return { summary, shift };
  const later = `${shift.what} ${shift.to}, not ${shift.from}`;
  return { summary: `${flowName(table, row)} gave way to a later one (${later}).`, shift };
}
