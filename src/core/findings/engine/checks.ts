import { SnapshotSubject, type Subject } from '../../connections/subject';
import type { Check, CheckRun, Observation } from '../finding';
import { isMet, NEEDS, type Need } from './needs';
import type { OneTable } from './one-table';

/** What came of running one check. */
interface Run extends Pick<CheckRun, 'ran' | 'needs' | 'lackingNodes'> {
  observations: Observation[];
}

const firstUnmet = (
  needs: readonly Need[] = [],
  subject: SnapshotSubject | Subject,
): Need | undefined => needs.find((need) => !isMet(need, subject));

/** What some nodes lack. They are named only if others have it. */
function lackOnNodes(
  nodes: readonly SnapshotSubject[],
  needs: readonly Need[],
): Pick<Run, 'needs' | 'lackingNodes'> {
  const lacking = nodes.filter((subject) => firstUnmet(needs, subject));
  return {
    needs: lacking.length > 0 ? firstUnmet(needs, lacking[0])?.lacking : undefined,
    lackingNodes: lacking.length < nodes.length ? lacking.map(({ node }) => node.name) : [],
  };
}

const notRun = ({ lacking }: Need): Run => ({
  ran: false,
  needs: lacking,
  lackingNodes: [],
  observations: [],
});

function runOnce(check: Check & { scope: 'investigation' }, subject: Subject): Run {
  const { needs, wants = [] } = check;
  const unmet = firstUnmet(needs, subject);
  if (unmet) return notRun(unmet);
  const wanted = firstUnmet(wants, subject);
  const lack = wanted
    ? { needs: wanted.lacking, lackingNodes: [] }
    : lackOnNodes(subject.latest, wants);
  return { ran: true, ...lack, observations: check.run(subject) };
}

function runOnEachNode(check: Check & { scope: 'snapshot' }, { latest }: Subject): Run {
  const { needs = [], wants = [] } = check;
  const nodes = latest.filter((subject) => isMet(NEEDS.dump, subject));
  if (nodes.length === 0) return notRun(NEEDS.dump);
  const able = nodes.filter((subject) => !firstUnmet(needs, subject));
  return {
    ran: able.length > 0,
    ...lackOnNodes(nodes, [...needs, ...wants]),
    observations: able.flatMap((subject) => check.run(subject)),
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
  const observations = together.observations.flatMap((each) => oneTable.inParts(each));
  const inParts = { ...together, observations };
  return gravity(inParts) > gravity(apart) ? inParts : apart;
}
