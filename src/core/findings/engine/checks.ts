import type { Subject } from '../../connections/subject';
import type { Check, CheckRun, Observation } from '../finding';
import { NEEDS } from './needs';
import type { OneTable } from './one-table';

/** What came of running one check. */
interface Run extends Pick<CheckRun, 'ran' | 'needs' | 'lackingNodes'> {
  observations: Observation[];
}

function runOnce(check: Check & { scope: 'investigation' }, subject: Subject): Run {
  const needs = check.needs?.(subject);
  if (needs) return { ran: false, needs, lackingNodes: [], observations: [] };
  const observations = check.run(subject);
  return { ran: true, needs: check.wants?.(subject), lackingNodes: [], observations };
}

function runOnEachNode(check: Check & { scope: 'snapshot' }, { latest }: Subject): Run {
  const subjects = latest.filter(({ tracks }) => tracks);
  if (subjects.length === 0) {
    return { ran: false, needs: NEEDS.dump, lackingNodes: [], observations: [] };
  }
  const runs = subjects.map((subject) => {
    const needs = check.needs?.(subject);
    return { subject, ran: !needs, needs: needs ?? check.wants?.(subject) };
  });
  const lacking = runs.filter(({ needs }) => needs);
  const isEverywhere = lacking.length === runs.length;
  return {
    ran: runs.some(({ ran }) => ran),
    needs: lacking.at(0)?.needs,
    lackingNodes: isEverywhere ? [] : lacking.map(({ subject }) => subject.node.name),
    observations: runs.flatMap(({ subject, ran }) => (ran ? check.run(subject) : [])),
  };
}

function runOn(check: Check, subject: Subject): Run {
  return check.scope === 'snapshot' ? runOnEachNode(check, subject) : runOnce(check, subject);
}

function gravity({ observations }: Run): number {
  if (observations.some(({ severity }) => severity === 'warning')) return 2;
  return observations.length > 0 ? 1 : 0;
}

export function runCheck(check: Check, subject: Subject, oneTable?: OneTable): Run {
  const apart = runOn(check, subject);
  if (!oneTable) return apart;
  const together = runOn(check, oneTable.subject);
  if (gravity(together) <= gravity(apart)) return apart;
  return { ...together, observations: together.observations.map((each) => oneTable.inParts(each)) };
}
