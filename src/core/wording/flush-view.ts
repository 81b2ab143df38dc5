import type { Location } from '../base/problem';
import { say } from '../base/sentence';
import { clockTime } from '../base/time';
import type { FlushStatus } from '../compare/links/status';
import type { JudgedFlush } from '../compare/verdicts/judged-flushes';
import type { Flush, FlushLine, Strength } from '../logs/flush';
import type { ZoneNames } from '../logs/zone-names';
import { claim, flushed, when, witnessOf, zoneWorthNaming, type AnyFlush } from './flush';
import { describeReason } from './reasons';

export const place = ({ file, line }: Location): string => `${file}:${line}`;

export function flushSummary(flush: AnyFlush): string {
  const { strength, deleted, evidence, source, host } = flush;
  const witness = evidence.length === 0 ? witnessOf(flush) : `from ${source}`;
  const how = deleted ? strength : say('witness')`${strength}, ${witness}`;
  return say('flush')`${claim(flush)}${when(flush, true)}${host ? ` on ${host}` : ''} (${how}).`
    .message;
}

export const STATUS_NOTES: Readonly<Record<FlushStatus, string>> = {
  linked: 'linked to flows',
  outside: 'outside the time between the dumps',
  'other-host': 'not known to be from this node',
  'no-entries': 'with no entry of the first dump in scope',
  'lived-through': 'not between the dumps, as entries in scope lived through',
  routine: 'routine, for a port that came or went',
  unconfirmed: 'not borne out by the dumps',
};

export interface FlushView {
  index: number;
  strength: Strength;
  scope: string;
  summary: string;
  /** Whose zone it is. */
  owner?: string;
  /** Milliseconds, as in a Stamp. */
  time?: number;
  clock?: string;
  evidence: FlushLine[];
  /** Lines of evidence that were left out. */
  more: number;
  reasons: string[];
  /** In a comparison: why it is not linked, or else how many flagged flows it is linked to. */
  unlinked?: string;
  flagged?: number;
}

export const describeFlush = ({ summary, owner, unlinked }: FlushView): string =>
  [summary, owner, unlinked && `Not linked: ${unlinked}.`].filter(Boolean).join(' ');

const MOST_LINES = 3;

/** `own` is a line that names the very flow in question, and goes first. */
export function flushView(
  flush: Flush | JudgedFlush,
  index: number,
  names: ZoneNames,
  own?: FlushLine,
): FlushView {
  const judged = 'status' in flush ? flush : undefined;
  const evidence = own ? [own] : flush.evidence.slice(0, MOST_LINES);
  const zone = zoneWorthNaming(flush);
  const owner = zone === undefined ? undefined : names.describe(zone, flush);
  return {
    index,
    strength: flush.strength,
    scope: flushed(flush).message,
    summary: flushSummary(flush),
    owner: owner && `Zone ${flush.scope.zone} is ${owner}.`,
    time: flush.time?.ms,
    clock: flush.time && clockTime(flush.time),
    evidence,
    more: flush.evidence.length - evidence.length,
    reasons: judged?.reasons.map((reason) => describeReason(reason).message) ?? [],
    unlinked: judged && judged.status !== 'linked' ? STATUS_NOTES[judged.status] : undefined,
    flagged: judged?.flagged,
  };
}
