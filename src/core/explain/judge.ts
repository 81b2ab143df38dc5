import { within, type Scalar } from '../context/network/prefix';
import { ADDRESS_TYPES } from '../context/rules/values';
import {
  BACKEND,
  BACKEND_PORT,
  CLIENT,
  DIALLED,
  DIALLED_PORT,
  SEEN_CLIENT,
  SEEN_CLIENT_PORT,
  type Flow,
} from './facts/flow';
import type { Regions } from './facts/regions';
import type { Gaps } from './gaps';
import type { NatEnd } from './program/stages';
import type { WalkResult } from './walk-result';
import type { RulesVerdict, Unknown } from './rule-check';
import type { Change, Outcome } from './walk/outcome';

export interface RulesJudgement {
  verdict: RulesVerdict;
  /** The position of the outcome that fits best, if any may fit. */
  fitting?: number;
  unknown?: Unknown;
  /** The first end that does not fit, when every unknown falls the likely way. */
  mismatch?: NatEnd;
  restsOnIptablesAlone?: boolean;
}

/** Whether a change can have made an end: yes, no, or what that depends on. */
type Fit = boolean | Unknown;

/** Holds entries against what the rules can give. */
export class Judge {
  constructor(private readonly regions: Regions) {}

  judge(flow: Flow, walked: WalkResult, gaps: Gaps): RulesJudgement {
    if (walked.unknown) return { verdict: 'unknown', unknown: walked.unknown };
    const judgement = this.bestFit(flow, walked);
    if (judgement.verdict !== 'differs') {
      return gaps.missing ? { ...judgement, verdict: 'unknown', unknown: gaps.missing } : judgement;
    }
    const hasDnat =
      flow.read(BACKEND) !== flow.read(DIALLED) ||
      flow.read(BACKEND_PORT) !== flow.read(DIALLED_PORT);
    const hasSnat = flow.read(SEEN_CLIENT) !== flow.read(CLIENT);
    const elsewhere =
      (hasDnat ? gaps.elsewhere.dnat : undefined) ?? (hasSnat ? gaps.elsewhere.snat : undefined);
    const unruled = this.unruledEnd(flow, walked, hasDnat, hasSnat);
    const unknown =
      gaps.missing ?? elsewhere ?? gaps.otherTables ?? (unruled && gaps.unseen[unruled]);
    if (unknown) return { ...judgement, verdict: 'unknown', unknown };
    return unruled && !gaps.hasWholeNft ? { ...judgement, restsOnIptablesAlone: true } : judgement;
  }

  /** The end that is translated though no listed rule matches, so that one rule more would explain it. */
  private unruledEnd(
    flow: Flow,
    { outcomes }: WalkResult,
    hasDnat: boolean,
    hasSnat: boolean,
  ): NatEnd | undefined {
    const likely = outcomes.filter((outcome) => outcome.likely);
    if (hasDnat && likely.some(({ ending }) => !ending.dnat)) return 'dnat';
    const lacksSnat = ({ ending }: Outcome): boolean =>
      !ending.snat && this.destinationFit(flow, ending.dnat) !== false;
    return hasSnat && likely.some(lacksSnat) ? 'snat' : undefined;
  }

  private bestFit(flow: Flow, { outcomes }: WalkResult): RulesJudgement {
    const judgement: RulesJudgement = {
      verdict: 'differs',
      fitting: undefined,
      unknown: undefined,
      mismatch: 'dnat',
    };
    for (let at = 0; at < outcomes.length; at++) {
      const { ending, likely, unknown } = outcomes[at];
      const destination = this.destinationFit(flow, ending.dnat);
      if (destination === false) continue;
      if (likely && judgement.mismatch) judgement.mismatch = 'snat';
      const source = this.sourceFit(flow, ending.snat);
      if (source === false) continue;
      if (destination === true && source === true && !unknown)
        return { verdict: 'agrees', fitting: at, unknown: undefined, mismatch: undefined };
      if (judgement.fitting !== undefined && !(likely && judgement.mismatch)) continue;
      if (likely) judgement.mismatch = undefined;
      judgement.verdict = 'unknown';
      judgement.fitting = at;
      judgement.unknown = [destination, unknown, source].find((fit) => typeof fit === 'object');
    }
    return judgement;
  }

  private destinationFit(flow: Flow, change: Change | undefined): Fit {
    const address = this.addressFit(change, flow.read(DIALLED), flow.read(BACKEND));
    if (address === false || change?.address === 'any') return address;
    const port = flow.read(BACKEND_PORT);
    const hasPort =
      change?.ports && port !== undefined
        ? within(change.ports, port)
        : port === flow.read(DIALLED_PORT);
    return hasPort && address;
  }

  /** The kernel changes a source port whenever it must, so only a rule's range says anything. */
  private sourceFit(flow: Flow, change: Change | undefined): Fit {
    const client = flow.read(CLIENT);
    const seen = flow.read(SEEN_CLIENT);
    const port = flow.read(SEEN_CLIENT_PORT);
    if (change?.ports && port !== undefined && !within(change.ports, port)) return false;
    if (change?.address === 'own' && seen === client && !change.mayKeepAddress) return false;
    return this.addressFit(change, client, seen);
  }

  private addressFit(
    change: Change | undefined,
    before: Scalar | undefined,
    after: Scalar | undefined,
  ): Fit {
    if (!change || change.address === 'kept' || after === undefined) return before === after;
    const { address, unknown = false } = change;
    if (address === 'any') return unknown;
    if (address === 'own')
      return this.regions.of(after).type === ADDRESS_TYPES.unicast ? false : unknown;
    for (const span of address) if (within(span, after)) return true;
    return false;
  }
}
