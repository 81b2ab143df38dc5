import { addTo } from '../base/lists';
import { joined, type Sentence } from '../base/sentence';
import { counted, listed } from '../base/words';
import { NEEDS } from '../findings/engine/needs';
import { nodeWords } from '../findings/engine/tally-words';
import type { CheckRun } from '../findings/finding';

/** How far the checks could go on what was given. */
export interface Coverage {
  /** "15 checks ran; 2 could not run." */
  checked: Sentence;
  /** For each thing that checks lacked: which they are, and what they need. */
  gaps: Sentence[];
  /** Commands that collect what is missing. */
  collect: string[];
}

const NODE_COMMANDS = [
  'date',
  'hostname',
  'conntrack -L',
  'conntrack -S',
  'sysctl -ar "conntrack|forward|rp_filter|valid_mark|nf-call"',
  'iptables-save -c',
  'nft list ruleset',
  'ipset save',
  'ip -d addr',
  'ip neigh',
  'ip route show table all',
  'ip rule',
  'ss -tunapoi',
  'nstat -asz',
];

const NODE_FILE = '"$(hostname)-$(date +%s).txt"';

/** All at once, as rules and sockets only explain a dump of the same moment. `-x` titles each. */
const COLLECT_ON_NODE = `sudo sh -xc '${NODE_COMMANDS.join('; ')}' > ${NODE_FILE} 2>&1`;
const COLLECT_ON_CLUSTER =
  'kubectl get nodes,pods,services,endpointslices -A -o yaml > cluster.yaml';

/** "12 checks ran, 2 of them in part; 5 could not run." */
function describeChecks(checks: readonly CheckRun[]): Sentence {
  const ran = checks.filter((check) => check.ran);
  const inPart = ran.filter(({ needs }) => needs).length;
  const notRun = checks.length - ran.length;
  return joined('checked', [
    `${counted(ran.length, 'check')} ran`,
    inPart > 0 ? `, ${inPart} of them in part` : '',
    notRun > 0 ? `; ${notRun} could not run.` : '.',
  ]);
}

function describeGap(need: Sentence, checks: readonly CheckRun[]): Sentence {
  const codesOf = (ran: boolean): string[] =>
    checks.filter((check) => check.ran === ran).map(({ code }) => code);
  const notRun = codesOf(false);
  const inPart = codesOf(true);
  const results = [
    ...(notRun.length > 0 ? [`${listed(notRun)} could not run`] : []),
    ...(inPart.length > 0 ? [`${listed(inPart)} ran only in part`] : []),
  ];
  const isEverywhere = checks.some(({ lackingNodes }) => lackingNodes.length === 0);
  const nodes = isEverywhere
    ? []
    : [...new Set(checks.flatMap(({ lackingNodes }) => lackingNodes))];
  const opening = nodes.length === 0 ? ['Without '] : ['On ', ...nodeWords(nodes), ', without '];
  return joined('gap', [opening, need, `, ${results.join(', and ')}.`]);
}

/** A sentence for each thing that checks lacked, the most wanted first. */
function describeGaps(checks: readonly CheckRun[]): Sentence[] {
  const needs = new Map<string, Sentence>();
  const lacking = new Map<string, CheckRun[]>();
  for (const check of checks) {
    if (!check.needs) continue;
    needs.set(check.needs.code, check.needs);
    addTo(lacking, check.needs.code, check);
  }
  return [...needs]
    .map(([code, need]) => ({ need, own: lacking.get(code) ?? [] }))
    .sort((a, b) => b.own.length - a.own.length)
    .map(({ need, own }) => describeGap(need, own));
}

function collectingCommands(checks: readonly CheckRun[]): string[] {
  const codes = checks.flatMap(({ needs }) => needs?.code ?? []);
  const lacksEndpoints = codes.includes(NEEDS.endpoints.lacking.code);
  const lacksMore = codes.some((code) => code !== NEEDS.endpoints.lacking.code);
  return [...(lacksMore ? [COLLECT_ON_NODE] : []), ...(lacksEndpoints ? [COLLECT_ON_CLUSTER] : [])];
}

export const coverageOf = (checks: readonly CheckRun[]): Coverage => ({
  checked: describeChecks(checks),
  gaps: describeGaps(checks),
  collect: collectingCommands(checks),
});
