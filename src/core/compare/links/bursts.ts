import { FEW, UNLIKELY } from '../../connections/measures';
import { TCP } from '../../table/protocols';
import { scopeTest, type Scope } from '../../table/scope';
import type { Table } from '../../table/table';
import { Texts } from '../../table/values';
import type { DumpEvidence } from '../evidence/evidence';
import { placementOf } from '../evidence/placement';
import { Sign } from '../evidence/signs';
import { SignTally } from '../evidence/tally';
import type { Pairing } from '../pairing/pairing';
import type { Catalog } from './catalog';
import type { Burst, FlowEvents, StepEvents } from './flow-events';
import type { Inferred } from './narrowing';
import { ScopeIndex } from './scope-index';
import { sharedScope, simplest } from './shared-scope';

// `conntrack -E` loses most of a flush's deletions, in the very burst that matters. What it did
// print is a sample: it proves the flush and dates it, and the dumps show how far it reached.

/** A burst of deletions, and the wider scope that it is a sample of. */
export interface Widened extends Inferred {
  /** An index into the catalog's flushes. */
  deletion: number;
}

/** Fewer deletions than this, none of them TCP, are a proxy's routine cleaning. */
const FEWEST_FOR_A_SAMPLE = 3;
/** In milliseconds. Connections that are in use are picked up this soon after their flush. */
const PICKUP_FOLLOWS_MS = 60_000;
/** Of a scope's live flows that no event accounts for, a flush takes at least this share. */
const SILENT_SHARE = 2 / 3;

function liesIn(scope: Scope, { table, rows }: { table: Table; rows: readonly number[] }): boolean {
  return rows.every(scopeTest(scope, table, new Texts(table.texts)));
}

function isSampleOf({ scope, tally }: Inferred, burst: Burst, own: SignTally): boolean {
  const { table, rows } = burst;
  if (rows.length < FEWEST_FOR_A_SAMPLE && rows.every((row) => table.protocol[row] !== TCP))
    return false;
  const share = own.total / tally.total;
  return share ** (rows.length - 1) >= UNLIKELY && liesIn(scope, burst);
}

/** No event says what became of it, though it had time left. */
function isSilent(signs: number, own: FlowEvents | undefined): boolean {
  return (signs & (Sign.LIVE | Sign.EXPIRABLE)) === Sign.LIVE && !own?.ended && !own?.deletion;
}

/** The entries of a scope: all, and the silent ones. */
interface Survey {
  all: SignTally;
  silent: SignTally;
}

function survey(
  { before }: Pairing,
  { signs }: DumpEvidence,
  { flows }: StepEvents,
  scopes: readonly Scope[],
): Map<Scope, Survey> {
  const surveys = new Map(
    scopes.map((scope) => [scope, { all: new SignTally(), silent: new SignTally() }]),
  );
  const index = new ScopeIndex<Survey>();
  for (const [scope, own] of surveys) index.add(scope, own);
  const covering = index.over(before);
  for (let row = 0; row < before.size; row++) {
    for (const { all, silent } of covering(row)) {
      all.add(signs[row]);
      if (isSilent(signs[row], flows.get(row))) silent.add(signs[row]);
    }
  }
  return surveys;
}

const lostIn = (silent: SignTally): number => silent.live - silent.kept;

function vanishedSilently({ silent }: Survey): boolean {
  if (silent.rulesOutFlush) return false;
  return silent.showsFlush(false) || lostIn(silent) >= Math.max(FEW, silent.live * SILENT_SHARE);
}

/** With no times on the dumps, its own entries or the pickups after it must place a burst. */
function isBetweenDumps(
  burst: Burst,
  events: StepEvents,
  { flushes }: Catalog,
  { timing }: DumpEvidence,
): boolean {
  const { time } = flushes[burst.flush];
  if (events.deletions.get(burst.flush) || placementOf(time, timing) === 'inside') return true;
  if (!time) return false;
  return events.pickups.some(({ ms }) => ms >= time.ms && ms - time.ms <= PICKUP_FOLLOWS_MS);
}

export function widenBursts(
  pairing: Pairing,
  evidence: DumpEvidence,
  catalog: Catalog,
  events: StepEvents,
  inferred: readonly Inferred[],
): Widened[] {
  const bursts = events.bursts
    .filter((burst) => isBetweenDumps(burst, events, catalog, evidence))
    .sort((a, b) => b.rows.length - a.rows.length);
  if (bursts.length === 0) return [];
  const shared = bursts.map(sharedScope);
  const surveys = survey(pairing, evidence, events, [
    ...shared,
    ...inferred.map(({ scope }) => scope),
  ]);
  const surveyOf = (scope: Scope): Survey => surveys.get(scope) as Survey;

  // Where the events name all that was lost, they are no sample, and stand for themselves.
  const open = new Set(inferred.filter(({ scope }) => lostIn(surveyOf(scope).silent) > 0));
  return bursts.flatMap((burst, at): Widened[] => {
    const scope = shared[at];
    const own = surveyOf(scope);
    const wider = [...open].find((each) => isSampleOf(each, burst, own.all));
    if (wider) {
      open.delete(wider);
      return [{ ...wider, deletion: burst.flush }];
    }
    const reachesFurther = burst.rows.length >= FEWEST_FOR_A_SAMPLE && vanishedSilently(own);
    return reachesFurther
      ? [{ scope: simplest(scope, pairing), tally: own.all, deletion: burst.flush }]
      : [];
  });
}
