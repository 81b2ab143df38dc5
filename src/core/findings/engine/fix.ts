// A command that changes a node is the one thing of ours that can cause an outage. Here alone it is
// decided whether a finding has one. The commands themselves are `connections/deletion.ts`'s.
import { grouped } from '../../base/lists';
import { joined, say, type Sentence } from '../../base/sentence';
import { secondsBetween } from '../../base/time';
import { progressOf } from '../../connections/connection';
import { deletionOfEntry } from '../../connections/deletion';
import { LONGER_THAN_IN_FLIGHT } from '../../connections/measures';
import { replyCounts } from '../../connections/reply-counts';
import type { Entries, Sighting } from '../../connections/sighting';
import { SnapshotSubject, Subject } from '../../connections/subject';
import { WITH_HANDSHAKE } from '../../connections/traffic';
import { explainerOf } from '../../explain/explainer';
import { LEGACY_COMMAND, NFT_COMMAND, tablesWithUnendedSet } from '../../explain/gaps';
import type { RuleCheck } from '../../explain/rule-check';
import type { DumpSnapshot } from '../../investigation/investigation';
import type { Doubt } from '../../investigation/ownership';
import { isIpv6, isUnreplied } from '../../table/table';
import { stopOfRepeat } from '../../trace/failures';
import { placeParts } from '../../trace/words';
import type { Observation, Staleness } from '../finding';
import { DOUBTS } from './evidence-age';
import { joinEntries } from './merging';

/** The entries to delete or, with none, what to do instead. */
export interface Fix {
  entries: Entries[];
  instead?: Sentence;
}

const ALL_RULES = `iptables-save; ${NFT_COMMAND}`;

const WHOLE_DATABASE = 'ovsdb-client backup, of the northbound database';

const NO_BACKEND = say(
  'still-stopped',
)`Deleting these entries cures nothing while the load balancer has no backend.`;
const NO_HARM = joined('no-harm', [
  'Leave these entries: nothing shows that they fail, and deleting one can reset its connection. ',
  'If clients do fail, take another dump while they wait.',
]);
const MAY_WORK = joined('may-work', [
  'Delete nothing yet: these connections may still get answers, and deleting an entry can reset one. ',
  'Take another dump in some seconds, with ss -tuno of a client.',
]);
const SAME_NAT = say(
  'same-nat',
)`Deleting these entries cures nothing while the rules give the same NAT. Change the rules first.`;
const EDITED_DATABASE = say(
  'edited-evidence',
)`No command is given: OVN's database was obfuscated or edited, so these may not be the node's addresses. Diagnose the original files.`;
const NO_SAFE_COMMAND = joined('no-safe-command', [
  'No command deletes just these entries with every version of its tool. ',
  'They end when their traffic pauses for longer than their timeout.',
]);

function unsettled(command: string): Sentence {
  const doubt = 'Delete nothing yet: it is not certain that a new connection would fare otherwise.';
  return say('unsettled')`${doubt} To settle it, add the output of: ${command}`;
}

function foreignEvidence(what: string, doubt: Doubt): Sentence {
  const again = 'Collect them again, together with the table.';
  return say('foreign-evidence')`Delete nothing yet: the ${what} ${DOUBTS[doubt]}. ${again}`;
}

/** A central database serves every node. One that was collected later has the dump's time in its history. */
function objectionToDatabase({ snapshot, row }: Sighting): Sentence | undefined {
  const { doubts: { ovn: doubt } = {}, context, time } = snapshot;
  if (context.ovn?.isEdited) return EDITED_DATABASE;
  const isLater = (secondsBetween(time, context.ovn?.lastChange) ?? -1) >= 0;
  const isDated = explainerOf(snapshot).ovnGrounds(row)?.removal?.time !== undefined;
  if (doubt === 'other-node' && context.ovn?.node === undefined) return undefined;
  if (doubt === 'other-time' && isLater && isDated) return undefined;
  return doubt && foreignEvidence("rows of OVN's database", doubt);
}

/** Of the same node, namespace and time. */
function objectionToEvidence({ snapshot, rows }: Entries, { by }: Staleness): Sentence | undefined {
  const { doubts = {} } = snapshot;
  if (by === 'ovn') return objectionToDatabase({ snapshot, row: rows[0] });
  const network = doubts.routes ?? doubts.addresses;
  const [what, doubt] =
    by === 'endpoints'
      ? ['endpoints', doubts.names === 'other-node' ? undefined : doubts.names]
      : [doubts.rules ? 'rules' : 'routes', doubts.rules ?? network];
  return doubt && foreignEvidence(what, doubt);
}

/** That no rule translates an entry holds only if every tool that can has been listed. */
function unlistedTool({ snapshot, row }: Sighting, check: RuleCheck): string | undefined {
  if (check.ovn) return undefined;
  if (check.restsOnIptablesAlone) return NFT_COMMAND;
  const end = explainerOf(snapshot).mismatch(row);
  if (!end || check.likely.some((translation) => translation[end])) return undefined;
  const family = isIpv6(snapshot.dump.table, row) ? 6 : 4;
  return snapshot.context.rules?.knowsLegacy(family) ? undefined : LEGACY_COMMAND[family];
}

/** A filter has no say in a translation. */
const mayRestOnCutSet = (snapshot: DumpSnapshot): boolean =>
  tablesWithUnendedSet(snapshot).some(({ name }) => name !== 'filter');

/** A new connection would certainly get another translation. */
function objectionToClaim(sighting: Sighting, stale: Staleness): Sentence | undefined {
  const check = explainerOf(sighting.snapshot).check(sighting.row);
  if (check?.verdict === 'agrees') return SAME_NAT;
  if (stale.unless) return unsettled(stale.unless);
  if (stale.by === 'rules' && mayRestOnCutSet(sighting.snapshot))
    return unsettled('ipset list, in place of ipset save');
  if (stale.isCertain) return undefined;
  if (check?.verdict !== 'differs')
    return unsettled(check?.unknown?.needs ?? (check?.ovn ? WHOLE_DATABASE : ALL_RULES));
  const tool = unlistedTool(sighting, check);
  return tool === undefined ? undefined : unsettled(tool);
}

/** And it is not known to stop. */
function objectionToCure(sighting: Sighting, subject: Subject): Sentence | undefined {
  const { ovn, lines, fresh } = explainerOf(sighting.snapshot).check(sighting.row) ?? {};
  // The trace is of netfilter, which OVN's packets do not meet.
  if (ovn)
    return lines?.length && !fresh?.some(({ dnat, snat }) => dnat ?? snat) ? NO_BACKEND : undefined;
  const stop = stopOfRepeat(subject, sighting);
  if (!stop) return undefined;
  return say(
    'still-stopped',
  )`Deleting these entries cures nothing. New connections stop too, as ${stop.sentence}${placeParts(stop)}.`;
}

/** Deleting the entry of an open connection resets it. Any other is made again by its next packet. */
function isHarmful(subject: SnapshotSubject, row: number, { isGone }: Staleness): boolean {
  const { table } = subject;
  const progress = progressOf(subject, row);
  if (progress.kind === 'answered' && !isGone) return false;
  if (!WITH_HANDSHAKE.includes(table.protocol[row])) return !isSeenAnswered(subject, row);
  if (isGone || isUnreplied(table, row)) return true;
  return progress.kind === 'waiting' && progress.seconds >= LONGER_THAN_IN_FLIGHT;
}

/** Rising reply counters show that replies come. ASSURED shows only that one once did. */
function isSeenAnswered(subject: SnapshotSubject, row: number): boolean {
  const replies = subject.shared(replyCounts).get(row);
  return replies !== undefined && replies !== 'stopped';
}

/** Entries that the rules treat alike share one check, so one of them stands for all. */
function judgedByRules(
  { snapshot, rows }: Entries,
  stale: Staleness,
  subject: Subject,
): { rows: number[]; objection?: Sentence }[] {
  const explainer = explainerOf(snapshot);
  return grouped(rows, (row) => explainer.check(row)).map((alike) => {
    const example = { snapshot, row: alike[0] };
    return {
      rows: alike,
      objection: objectionToClaim(example, stale) ?? objectionToCure(example, subject),
    };
  });
}

function hasCommand({ snapshot, rows }: Entries, { investigation }: Subject): boolean {
  const real = { ...investigation, isAnonymized: false };
  return rows.some((row) => deletionOfEntry({ snapshot, row }, real) !== undefined);
}

function fixOfEntries(entries: Entries, { severity, stale }: Observation, subject: Subject): Fix {
  const { snapshot } = entries;
  if (!stale) return { entries: [] };
  const foreign = objectionToEvidence(entries, stale);
  if (foreign) return { entries: [], instead: foreign };

  const judged = judgedByRules(entries, stale, subject);
  const curable = judged.flatMap(({ rows, objection }) => (objection ? [] : rows));
  if (curable.length === 0) return { entries: [], instead: judged.at(0)?.objection };

  if (severity === 'info') return { entries: [], instead: NO_HARM };
  const rows = curable.filter((row) => isHarmful(subject.at(snapshot), row, stale));
  if (rows.length === 0) return { entries: [], instead: MAY_WORK };
  if (!hasCommand({ snapshot, rows }, subject)) return { entries: [], instead: NO_SAFE_COMMAND };
  return { entries: [{ snapshot, rows }] };
}

/** Of one finding, by the observations that it was joined from. */
export function fixOf(observations: readonly Observation[], subject: Subject): Fix {
  const fixes = observations.flatMap((observation) =>
    observation.entries.map((entries) => fixOfEntries(entries, observation, subject)),
  );
  const entries = joinEntries(fixes.flatMap((fix) => fix.entries));
  return entries.length > 0 ? { entries } : (fixes.at(0) ?? { entries });
}
