import { joined, type Part } from '../../../base/sentence';
import { counted, plural } from '../../../base/words';
import { placeWords } from '../../../connections/end-words';
import { dialledAt, placeLabel } from '../../../connections/ends';
import type { SnapshotSubject, Subject } from '../../../connections/subject';
import { addressNat } from '../../../connections/translation';
import { explainerOf } from '../../../explain/explainer';
import { countIn, rowsByGroup } from '../../../table/groups';
import { DNAT, isLive, SNAT } from '../../../table/table';
import { NEEDS } from '../../engine/needs';
import { whereWords } from '../../engine/tally-words';
import type { Check, Observation } from '../../finding';
import {
  hasNoDnat,
  missingByRule,
  missingByService,
  missingBySiblings,
  missingMasquerade,
  type MissingNat,
} from './untranslated';

const CODE = 'nat-missing';

const DELETE = joined('delete-untranslated', [
  'NAT is decided once, on the first packet, and the rule was missing then. ',
  'Delete the entries, so that the next packets are translated.',
]);

const ADD_RULE = joined('add-masquerade', [
  'Unless a router further on does the NAT, check that a MASQUERADE or SNAT rule covers these sources. ',
  'Until one does, deleting entries cures nothing.',
]);

function observe({ snapshot, table, services }: SnapshotSubject, missing: MissingNat): Observation {
  const { severity, rows, kind, clause, evidence, related, stale } = missing;
  const service = dialledAt(table, rows[0]);
  const placeFor = (count: number): Part[] => {
    const isOnePlace = rows.every((row) => services.of[row] === services.of[rows[0]]);
    const isAll = isOnePlace && (missing.cause === undefined || count <= rows.length);
    return isAll
      ? [' to ', ...placeWords(snapshot, service)]
      : [', such as to ', ...placeWords(snapshot, service), ','];
  };
  return {
    severity,
    // When rules are loaded late, every port that they serve is hit.
    cause: `${severity} ${missing.cause ?? kind}`,
    place: missing.cause === undefined ? placeLabel(service) : undefined,
    describe: (tally) =>
      joined(CODE, [
        counted(tally.count, 'connection'),
        whereWords(tally),
        placeFor(tally.count),
        ` ${plural(tally.count, 'has', 'have')} no ${kind}, `,
        clause,
        '.',
      ]),
    next: stale ? DELETE : ADD_RULE,
    entries: [{ snapshot, rows }],
    evidence,
    related,
    stale,
  };
}

function byRules(subject: SnapshotSubject): MissingNat[] {
  const { snapshot, table, services } = subject;
  const explainer = explainerOf(snapshot);
  if (!explainer.hasSource) return [];
  return (['dnat', 'snat'] as const).flatMap((end) => {
    const bit = end === 'dnat' ? DNAT : SNAT;
    const lacksIt = (row: number): boolean =>
      !(addressNat(table, row) & bit) && isLive(table, row) && explainer.mismatch(row) === end;
    return [...rowsByGroup(services, lacksIt).values()].flatMap(
      (rows) => missingByRule(subject, rows, end) ?? [],
    );
  });
}

/** Where the rules say nothing, Services and siblings do. */
function byOthers(subject: SnapshotSubject, whole: Subject): MissingNat[] {
  const { snapshot, table, services } = subject;
  const explainer = explainerOf(snapshot);
  const hasServices = snapshot.context.names.services.length > 0;
  const isTranslated = (row: number): boolean => addressNat(table, row) !== 0;
  const translated = countIn(services, isTranslated);
  const isOpen = (row: number): boolean => {
    // A masquerade does not make up for a Service's DNAT.
    const mayLack = hasServices || (translated[services.of[row]] > 0 && !isTranslated(row));
    if (!mayLack || !hasNoDnat(subject, row)) return false;
    return explainer.verdict(row) !== 'agrees' && explainer.mismatch(row) === undefined;
  };
  const open = rowsByGroup(services, isOpen);
  if (open.size === 0) return [];
  const siblings = rowsByGroup(services, (row) => open.has(services.of[row]) && isTranslated(row));
  return [...open].flatMap(([service, rows]) => {
    const others = siblings.get(service);
    const bySiblings =
      others &&
      missingBySiblings(
        subject,
        rows.filter((row) => !isTranslated(row)),
        others,
      );
    if (bySiblings?.severity === 'warning' && bySiblings.kind === 'DNAT') return bySiblings;
    const byService = hasServices ? missingByService(subject, rows, whole) : undefined;
    return (byService?.severity === 'warning' ? byService : (bySiblings ?? byService)) ?? [];
  });
}

function checkNode(subject: SnapshotSubject, whole: Subject): Observation[] {
  const found = [...byRules(subject), ...byOthers(subject, whole)];
  const taken = new Set(found.flatMap(({ rows }) => rows));
  const bare = missingMasquerade(subject, whole, (row) => taken.has(row));
  return [...found, ...(bare ? [bare] : [])].map((missing) => observe(subject, missing));
}

export const natMissing: Check = {
  code: CODE,
  title: 'Entries that lack their NAT',
  scope: 'investigation',
  explains: ['lost-in-path', 'not-accepted'],
  needs: [NEEDS.dump],
  wants: [NEEDS.ovnDatabase, NEEDS.natRules, NEEDS.replies],
  run: (whole) => whole.latest.flatMap((subject) => checkNode(subject, whole)),
};
