// A backend that the node's NAT rules no longer give.
import { say } from '../../../base/sentence';
import { backendAt, dialledAt } from '../../../connections/ends';
import { serviceAt } from '../../../connections/services';
import type { Evidence } from '../../../connections/sighting';
import type { SnapshotSubject } from '../../../connections/subject';
import { firstPacket, ruleEvidence, targetWords } from '../../../connections/translation';
import { familyOf } from '../../../context/network/prefix';
import { evaluatorOf } from '../../../explain/evaluator';
import { explainerOf } from '../../../explain/explainer';
import { LEGACY_COMMAND, NFT_COMMAND, type Gaps } from '../../../explain/gaps';
import { asksFor } from '../../../explain/program/loose-rules';
import type { RuleCheck, Translation } from '../../../explain/rule-check';
import type { Groups } from '../../../table/groups';
import type { Certainty, Claim, ClaimSource } from './claim';

/** Some way through the rules gives the entry's backend, if an unknown falls that way. */
export function mayRulesGive({ snapshot, table }: SnapshotSubject, row: number): boolean {
  const check = explainerOf(snapshot).check(row);
  const { address, port } = backendAt(table, row);
  const hasPort = (ports?: readonly [number, number]): boolean =>
    ports && typeof port === 'number'
      ? ports[0] <= port && port <= ports[1]
      : port === dialledAt(table, row).port;
  const gives = ({ dnat }: Translation): boolean =>
    dnat?.address === address && hasPort(dnat.ports);
  return check !== undefined && (check.match !== undefined || check.fresh.some(gives));
}

const placeOf = (file: string, line: number): string => `${line} ${file}`;

function rulesThatNameAPort({ snapshot }: SnapshotSubject): Set<string> {
  return new Set(
    snapshot.context.rules?.tables.flatMap(({ file, chains }) =>
      chains
        .flatMap(({ rules }) => rules)
        .filter((rule) => asksFor(rule, 'destinationPort'))
        .map(({ line }) => placeOf(file, line)),
    ),
  );
}

/** One rule names both the port and its backend, so the lines that a listing lacks add no other. */
function isPortForward(subject: SnapshotSubject, likely: readonly Translation[]): boolean {
  const at = likely[0].dnat?.rule;
  if (!at || !likely.every(({ dnat }) => dnat?.rule.line === at.line)) return false;
  return subject.shared(rulesThatNameAPort).has(placeOf(at.file, at.line));
}

function sentElsewhere(subject: SnapshotSubject, check: RuleCheck, gaps: Gaps): Claim {
  const { verdict, likely } = check;
  const mayLackBackends = gaps.missing !== undefined && !isPortForward(subject, likely);
  const short: Certainty = mayLackBackends ? 'doubtful' : 'likely';
  return {
    ground: 'other-backend',
    certainty: verdict === 'differs' ? 'certain' : short,
    clause: [
      `which the ${verdict === 'differs' ? '' : 'listed '}rules no longer have: `,
      'they send new connections to ',
      ...targetWords(subject.snapshot, likely, 'dnat'),
    ],
    evidence: ruleEvidence(likely, 'dnat'),
  };
}

/** The rule that gave this backend in an earlier snapshot. */
function formerRule({ earlier, table }: SnapshotSubject, row: number): Evidence | undefined {
  const { address } = backendAt(table, row);
  for (const { context } of earlier.toReversed()) {
    const translations = evaluatorOf(context)?.translationsOf(firstPacket(table, row));
    const rule = translations?.likely.find(({ dnat }) => dnat?.address === address)?.dnat?.rule;
    if (rule) return { ...rule, why: say('former-rule')`The rule that gave this backend earlier` };
  }
  return undefined;
}

function refusingRule({ snapshot, table }: SnapshotSubject, row: number): Evidence[] {
  const drop = evaluatorOf(snapshot.context)?.fateOf(firstPacket(table, row)).drop;
  if (!drop || drop.unknown || drop.policy) return [];
  return [{ ...drop.rule, why: say('refusing-rule')`The rule that stops new connections` }];
}

function isEndpointOfItsService({ snapshot, table }: SnapshotSubject, row: number): boolean {
  const service = serviceAt(snapshot, dialledAt(table, row))?.service.name;
  return snapshot.context.names
    .backendsAt(backendAt(table, row).address)
    .some((backend) => backend.service === service && backend.ready !== false);
}

/** The rules account for the DNAT of at least half of what is dialled. */
function doRulesDoMostDnat({ snapshot, services }: SnapshotSubject, backends: Groups): boolean {
  const explainer = explainerOf(snapshot);
  const servicesWhere = (isMismatch: boolean): number => {
    const rows = backends.first.filter(
      (row) => (explainer.mismatch(row) === 'dnat') === isMismatch,
    );
    return new Set(rows.map((row) => services.of[row])).size;
  };
  return servicesWhere(false) >= servicesWhere(true);
}

function isAllDnatOfOwnPorts({ snapshot, table }: SnapshotSubject, backends: Groups): boolean {
  const { network } = snapshot.context;
  return backends.first.every((row) => network?.isLocal(dialledAt(table, row).address));
}

/** The rules do the SNAT of what this backend sends out. */
function isBehindTheseRules({ snapshot, table }: SnapshotSubject, row: number): boolean {
  const { protocol, address } = backendAt(table, row);
  const outbound = evaluatorOf(snapshot.context)?.translationsOf({
    protocol,
    source: { address },
    destination: firstPacket(table, row).source,
  });
  return outbound?.likely.some(({ snat }) => snat) ?? false;
}

export function byRules(subject: SnapshotSubject, backends: Groups): ClaimSource {
  const { snapshot, table } = subject;
  const explainer = explainerOf(snapshot);
  const evaluator = evaluatorOf(snapshot.context);
  if (!evaluator) return () => undefined;
  const doMostDnat = doRulesDoMostDnat(subject, backends);
  const onlyForwardsPorts = isAllDnatOfOwnPorts(subject, backends);

  /** With no rule left to point at, the DNAT may as well be the work of something else. */
  function untranslated(row: number, check: RuleCheck, gaps: Gaps): Claim | undefined {
    const family = familyOf(dialledAt(table, row).address);
    const differs = check.verdict === 'differs';
    const showsEveryTable = differs && evaluator?.rules.listsEveryTable(family, 'nft') === true;
    const former = formerRule(subject, row);
    const isRulesWork = (): boolean =>
      showsEveryTable ||
      (differs && doMostDnat) ||
      (onlyForwardsPorts && !gaps.otherTables && isBehindTheseRules(subject, row));
    if (!former && (isEndpointOfItsService(subject, row) || !isRulesWork())) return undefined;
    const knowsLegacy = evaluator?.rules.knowsLegacy(family) === true;
    const isCertain = former ? !gaps.otherTables : showsEveryTable && knowsLegacy;
    const otherTool = showsEveryTable ? LEGACY_COMMAND[family] : NFT_COMMAND;
    const command = check.unknown?.needs ?? otherTool;
    return {
      ground: former ? 'removed-rule' : 'no-rule',
      certainty: isCertain ? 'certain' : 'likely',
      clause: isCertain
        ? ['though no rule translates that address any more']
        : [`though no listed rule translates that address; ${command} would show any other`],
      evidence: [...refusingRule(subject, row), ...(former ? [former] : [])],
    };
  }

  return (row) => {
    const check = explainer.mismatch(row) === 'dnat' ? explainer.check(row) : undefined;
    const gaps = evaluator.gapsOf(familyOf(dialledAt(table, row).address));
    if (!check || check.ovn || gaps.balancer || mayRulesGive(subject, row)) return undefined;
    if (check.likely.some(({ dnat }) => dnat)) return sentElsewhere(subject, check, gaps);
    return gaps.missing ? undefined : untranslated(row, check, gaps);
  };
}
