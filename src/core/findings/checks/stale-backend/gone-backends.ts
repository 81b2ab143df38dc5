import { say, type Part } from '../../../base/sentence';
import { backendAt, dialledAt, type Destination } from '../../../connections/ends';
import { areObjectsFarOff, endpointEvidence, serviceAt } from '../../../connections/services';
import type { Evidence } from '../../../connections/sighting';
import type { SnapshotSubject } from '../../../connections/subject';
import {
  firstPacket,
  ruleEvidence,
  snatAddresses,
  targetWords,
} from '../../../connections/translation';
import { familyOf } from '../../../context/network/prefix';
import { evaluatorOf } from '../../../explain/evaluator';
import { explainerOf } from '../../../explain/explainer';
import { asksFor } from '../../../explain/program/loose-rules';
import type { Translation } from '../../../explain/rule-check';
import type { Groups } from '../../../table/groups';
import { addressOf } from '../../../table/values';

/** Why a backend is taken to be gone. */
export interface Reason {
  /** It ends a sentence about the backend. */
  clause: Part[];
  /** The files may simply not show the backend. */
  doubtful?: boolean;
  evidence: Evidence[];
}

const ABRIDGED = '; but kubectl abridged that list, so use -o yaml';
const FAR_OFF = '; but that list is from another time';
const isLoopback = (address: string): boolean => address.startsWith('127.') || address === '::1';

/** Tells, from rules and from lists of endpoints, which backends new connections no longer get. */
export class GoneBackends {
  private ownAddresses?: Set<number>;
  private listedServices?: Set<number>;
  private rulesDoTheDnat?: boolean;
  private onlyForwardsPorts?: boolean;
  private dialledAddresses?: Set<string>;

  /** `backends` groups the entries that have DNAT by what was dialled and what answers. */
  constructor(
    private readonly subject: SnapshotSubject,
    private readonly backends: Groups,
  ) {}

  reasonFor(row: number): Reason | undefined {
    const { snapshot, table } = this.subject;
    const explainer = explainerOf(snapshot);
    const gaps = evaluatorOf(snapshot.context)?.gapsOf(familyOf(dialledAt(table, row).address));
    const isMismatch = explainer.mismatch(row) === 'dnat';
    // While the rules give the backend, deleting entries mends nothing. That is `rules-behind`.
    if (!isMismatch && explainer.check(row)?.match?.dnat?.address !== undefined) return undefined;
    const byRules =
      isMismatch && !gaps?.balancer ? this.byRules(row, gaps?.missing !== undefined) : undefined;
    const byLists = this.byLists(row);
    if (!byRules || !byLists) return byRules ?? byLists;
    const firmer = byRules.doubtful ? byLists : byRules;
    return { ...firmer, evidence: [...byRules.evidence, ...byLists.evidence] };
  }

  private byRules(row: number, isListingCut: boolean): Reason | undefined {
    const { snapshot, table } = this.subject;
    const check = explainerOf(snapshot).check(row);
    if (!check) return undefined;
    if (check.likely.some(({ dnat }) => dnat)) {
      return {
        clause: [
          `which the ${isListingCut ? 'listed ' : ''}rules no longer have: `,
          'they send new connections to ',
          ...targetWords(snapshot, check.likely, 'dnat'),
        ],
        doubtful: (isListingCut && !this.isPortForward(check.likely)) || check.match !== undefined,
        evidence: ruleEvidence(check.likely, 'dnat'),
      };
    }
    // With no rule left to point at, the DNAT may as well be the work of something else.
    const former = this.formerRule(row);
    const isListed = this.isListedForItsService(
      dialledAt(table, row),
      backendAt(table, row).address,
    );
    if (isListingCut || check.match) return undefined;
    const isRulesWork = (): boolean =>
      (check.verdict === 'differs' && this.doRulesDoTheDnat()) || this.isFormerPortForward(row);
    if (!former && (isListed || !isRulesWork())) return undefined;
    const drop = evaluatorOf(snapshot.context)?.fateOf(firstPacket(table, row)).drop;
    const refusal =
      drop && !drop.unknown && !drop.policy
        ? [{ ...drop.rule, why: say('refusing-rule')`The rule that stops new connections` }]
        : [];
    return {
      clause: ['though no rule translates that address any more'],
      evidence: [...refusal, ...(former ? [former] : [])],
    };
  }

  /** One rule names both the port and its backend, so the lines that a listing lacks add no other. */
  private isPortForward(likely: readonly Translation[]): boolean {
    const at = likely[0].dnat?.rule;
    if (!at || !likely.every(({ dnat }) => dnat?.rule.line === at.line)) return false;
    const tables = this.subject.snapshot.context.rules?.tables ?? [];
    return tables
      .filter(({ file }) => file === at.file)
      .flatMap(({ chains }) => chains.flatMap(({ rules }) => rules))
      .some((rule) => rule.line === at.line && asksFor(rule, 'destinationPort'));
  }

  /** The rule that gave this backend in an earlier snapshot. */
  private formerRule(row: number): Evidence | undefined {
    const { earlier, table } = this.subject;
    const { address } = backendAt(table, row);
    for (const { context } of earlier.toReversed()) {
      const translations = evaluatorOf(context)?.translationsOf(firstPacket(table, row));
      const rule = translations?.likely.find(({ dnat }) => dnat?.address === address)?.dnat?.rule;
      if (rule)
        return { ...rule, why: say('former-rule')`The rule that gave this backend earlier` };
    }
    return undefined;
  }

  /** All DNAT is of the node's own ports, and the listing does the SNAT of this backend. */
  private isFormerPortForward(row: number): boolean {
    const { snapshot, table } = this.subject;
    const { network } = snapshot.context;
    this.onlyForwardsPorts ??= this.backends.first.every((each) =>
      network?.isLocal(dialledAt(table, each).address),
    );
    if (!this.onlyForwardsPorts) return false;
    const evaluator = evaluatorOf(snapshot.context);
    const { protocol, address } = backendAt(table, row);
    if (!evaluator || evaluator.gapsOf(familyOf(address)).otherTables) return false;
    const outbound = evaluator.translationsOf({
      protocol,
      source: { address },
      destination: firstPacket(table, row).source,
    });
    return outbound.likely.some(({ snat }) => snat);
  }

  /** The listing accounts for most of the table's DNAT, or nothing can translate beside it. */
  private doRulesDoTheDnat(): boolean {
    const { snapshot, services } = this.subject;
    const explainer = explainerOf(snapshot);
    const servicesWhere = (isMismatch: boolean): number => {
      const rows = this.backends.first.filter(
        (row) => (explainer.mismatch(row) === 'dnat') === isMismatch,
      );
      return new Set(rows.map((row) => services.of[row])).size;
    };
    this.rulesDoTheDnat ??=
      snapshot.context.rules?.listsEveryTable(4, 'nft') === true ||
      servicesWhere(false) >= servicesWhere(true);
    return this.rulesDoTheDnat;
  }

  private isListedForItsService(dialled: Destination, address: string): boolean {
    const { snapshot } = this.subject;
    const service = serviceAt(snapshot, dialled)?.service.name;
    return snapshot.context.names
      .backendsAt(address)
      .some((backend) => backend.service === service && backend.ready !== false);
  }

  private byLists(row: number): Reason | undefined {
    const { snapshot, table, earlier } = this.subject;
    const { names } = snapshot.context;
    const dialled = dialledAt(table, row);
    const backend = backendAt(table, row);
    if (names.isEmpty || this.isStepOnTheWay(dialled, backend)) return undefined;
    const service = serviceAt(snapshot, dialled)?.service;
    const backends = service && names.backendsOf(service.name);
    if (backends) {
      if (backends.list.some(({ address }) => address === backend.address)) return undefined;
      return this.qualified(
        "which is not among the Service's endpoints",
        backends.abridged,
        endpointEvidence(backends),
      );
    }
    if (names.services.length === 0) return this.byBareList(row, backend);
    const former = service
      ? undefined
      : earlier.map((each) => serviceAt(each, dialled)).findLast(Boolean);
    if (!former || names.service(former.service.name)) return undefined;
    const evidence = [
      {
        ...former.service.location,
        why: say('former-service')`The Service, before it was deleted`,
      },
    ];
    return this.qualified('though that Service is deleted', false, evidence);
  }

  /** Endpoints with no Services do not say which of them a dialled address stands for. */
  private byBareList(row: number, { protocol, address, port }: Destination): Reason | undefined {
    const { addressList, backendLists } = this.subject.snapshot.context.names;
    const location = addressList?.location ?? backendLists.at(0)?.location;
    if (!location || this.isListed({ protocol, address, port }) || this.isHostPort(row))
      return undefined;
    const isAbridged = backendLists.some(({ abridged }) => abridged);
    return this.qualified('which the endpoint list lacks', isAbridged, [
      { ...location, why: say('endpoint-list')`The endpoint list` },
    ]);
  }

  private qualified(clause: string, isAbridged: boolean, evidence: Evidence[]): Reason {
    if (isAbridged) return { clause: [clause, ABRIDGED], doubtful: true, evidence };
    if (areObjectsFarOff(this.subject.snapshot))
      return { clause: [clause, FAR_OFF], doubtful: true, evidence };
    return { clause: [clause], evidence };
  }

  /** An address that another Service has taken over is told apart by its port. */
  private isListed({ protocol, address, port }: Destination): boolean {
    const { names } = this.subject.snapshot.context;
    if (names.addressList?.addresses.has(address)) return true;
    return names
      .backendsAt(address)
      .some(
        ({ ports }) =>
          ports.length === 0 ||
          ports.some((own) => own.port === port && (own.protocol ?? protocol) === protocol),
      );
  }

  /** A proxy on the node, or a Service's address that the next zone translates, is no backend. */
  private isStepOnTheWay(dialled: Destination, { address }: Destination): boolean {
    const { snapshot, table } = this.subject;
    if (isLoopback(address) || address.startsWith('169.254.') || address === dialled.address)
      return true;
    if (snapshot.context.names.all.get(address)?.kind === 'service') return true;
    this.dialledAddresses ??= new Set(
      this.backends.first.map((row) => addressOf(table.original.dst[row], table.texts)),
    );
    return this.dialledAddresses.has(address);
  }

  /** A port of the node itself that no listed backend serves goes straight to a pod or container. */
  private isHostPort(row: number): boolean {
    const { snapshot, table, services } = this.subject;
    this.ownAddresses ??= snatAddresses(table);
    const isOwn =
      snapshot.context.network?.isLocal(dialledAt(table, row).address) ??
      this.ownAddresses.has(table.original.dst[row]);
    if (!isOwn) return false;
    this.listedServices ??= new Set(
      this.backends.first
        .filter((other) => this.isListed(backendAt(table, other)))
        .map((other) => services.of[other]),
    );
    return !this.listedServices.has(services.of[row]);
  }
}
