import { say, type Sentence } from '../../base/sentence';
import type { SnapshotSubject, Subject } from '../../connections/subject';

/**
 * What checks lack, each with the command that prints it. Checks with one need are told together.
 */
export const NEEDS = {
  dump: say('needs-dump')`a dump (conntrack -L)`,
  wholeDump: say('needs-whole-dump')`the whole table (conntrack -L, unfiltered)`,
  secondDump: say('needs-second-dump')`a second dump of the same node`,
  closeDumps: say('needs-close-dumps')`whole dumps of one node, in order and minutes apart at most`,
  times: say('needs-times')`the time of each dump (date)`,
  thirdDump: say('needs-third-dump')`three dumps of one node, taken over time`,
  otherNode: say('needs-other-node')`a dump of another node on the path`,
  rules: say('needs-rules')`the rules (iptables-save or nft list ruleset)`,
  network: say('needs-network')`addresses and routes (ip addr; ip route show table all; ip rule)`,
  sockets: say('needs-sockets')`the sockets of a client or server (ss -tuna)`,
  counters: say('needs-counters')`the counters (conntrack -S)`,
  limits: say('needs-limits')`the table's size and limit (sysctl net.netfilter)`,
  endpoints: say(
    'needs-endpoints',
  )`Services and endpoints (kubectl get services,endpointslices -A -o yaml)`,
} as const;

/** For a check that sees the whole investigation, and is about entries. */
export function needsDump({ latest }: Subject): Sentence | undefined {
  return latest.some(({ tracks }) => tracks) ? undefined : NEEDS.dump;
}

export function needsSecondDump({ earlier }: SnapshotSubject): Sentence | undefined {
  return earlier.length === 0 ? NEEDS.secondDump : undefined;
}
