// A backend that OVN's load balancers and NAT rows no longer give.
import { say, type Part } from '../../../base/sentence';
import { clockTime } from '../../../base/time';
import type { Evidence } from '../../../connections/sighting';
import type { SnapshotSubject } from '../../../connections/subject';
import { removalEvidence, ruleEvidence, targetWords } from '../../../connections/translation';
import { explainerOf } from '../../../explain/explainer';
import type { RuleCheck } from '../../../explain/rule-check';
import type { ClaimSource } from './claim';

function clauseOf({ snapshot }: SnapshotSubject, check: RuleCheck): Part[] {
  const { likely, lines, ovn, verdict } = check;
  if (lines.length === 0) return ['though OVN no longer translates that address'];
  const giver = ovn?.by?.kind ?? 'load balancer';
  const time = ovn?.removal?.time;
  const targets = targetWords(snapshot, likely, 'dnat');
  return [
    time
      ? `which was removed from the ${giver} at ${clockTime(time)}`
      : `which the ${verdict === 'differs' ? '' : 'listed '}${giver} no longer has`,
    ...(targets.length > 0
      ? [': new connections go to ', ...targets]
      : [': it has no backend now']),
  ];
}

function evidenceOf({ likely, lines, ovn }: RuleCheck): Evidence[] {
  const now = ruleEvidence(likely, 'dnat');
  const why = say('empty-balancer')`The load balancer`;
  return [
    ...(now.length > 0 ? now : lines.map((line) => ({ ...line, why }))),
    ...removalEvidence(ovn),
  ];
}

export function byOvn(subject: SnapshotSubject): ClaimSource {
  const explainer = explainerOf(subject.snapshot);
  return (row) => {
    const isStale = explainer.ovnGrounds(row) && explainer.mismatch(row) === 'dnat';
    const check = isStale ? explainer.check(row) : undefined;
    return (
      check && {
        ground: check.lines.length > 0 ? 'other-backend' : 'removed-rule',
        certainty: check.verdict === 'differs' ? 'certain' : 'likely',
        clause: clauseOf(subject, check),
        evidence: evidenceOf(check),
      }
    );
  };
}
