import { Subject } from '../../src/core/connections/subject';
import { traceEntry } from '../../src/core/trace/tracer';
import { explainerOf } from '../../src/core/explain/explainer';
import { entryAt } from '../../src/core/table/entry';
import { describeTranslation } from '../../src/core/wording/entry';
import { inputOf, investigated } from './core.mjs';

/** A dump beside `{ name: text }` of context: its entries with their checks, and the problems. */
export function explained(dump, context) {
  const files = Object.entries(context).map(([name, text]) => inputOf('context', name, text));
  const investigation = investigated('analyze', [inputOf('dump', 'dump', dump), ...files]);
  const [snapshot] = investigation.snapshots;
  const explainer = explainerOf(snapshot);
  const entries = Array.from({ length: snapshot.dump.table.size }, (_, row) => {
    const check = explainer.check(row);
    return {
      ...entryAt(snapshot.dump.table, row),
      ...check,
      lines: check?.lines.map(({ line }) => line),
      unknown: check?.unknown?.what.message,
      needs: check?.unknown?.needs,
      summary: describeTranslation({ snapshot, row }).message,
    };
  });
  const verdicts = entries.map(({ verdict }) => verdict);
  const traced = (row) => traceEntry(new Subject(investigation), { snapshot, row });
  return { entries, verdicts, explainer, traced, snapshot, problems: investigation.problems };
}

/** A router: 10.1.0.0/24 on lan, 172.17.0.0/16 on docker0, and the default route by wan. */
export const ROUTER = {
  addresses: `lo UNKNOWN 127.0.0.1/8
lan UP 10.1.0.1/24
docker0 UP 172.17.0.1/16
wan UP 198.51.100.2/24
`,
  routes: `default via 198.51.100.1 dev wan
10.1.0.0/24 dev lan proto kernel scope link src 10.1.0.1
172.17.0.0/16 dev docker0 proto kernel scope link src 172.17.0.1
198.51.100.0/24 dev wan proto kernel scope link src 198.51.100.2
`,
};

const BUILT_IN = {
  raw: ['PREROUTING', 'OUTPUT'],
  mangle: ['PREROUTING', 'INPUT', 'FORWARD', 'OUTPUT', 'POSTROUTING'],
  nat: ['PREROUTING', 'INPUT', 'OUTPUT', 'POSTROUTING'],
  filter: ['INPUT', 'FORWARD', 'OUTPUT'],
};

/** `{ nat: ['-A …'] }` as iptables-save prints it, with every chain that has a rule declared. */
export function saved(tables) {
  const texts = Object.entries(tables).map(([name, rules]) => {
    const named = rules.map((rule) => /-[AN] (\S+)/.exec(rule)[1]);
    const own = [...new Set(named)].filter((chain) => !BUILT_IN[name].includes(chain));
    const chains = [
      ...BUILT_IN[name].map((chain) => `:${chain} ACCEPT [0:0]`),
      ...own.map((chain) => `:${chain} - [0:0]`),
    ];
    return [
      `*${name}`,
      ...chains,
      ...rules.filter((rule) => !rule.startsWith('-N')),
      'COMMIT\n',
    ].join('\n');
  });
  return texts.join('');
}

/** An nft table with NAT chains for both ends, after any other `blocks`. */
export function nftTable({ family = 'ip', blocks = '', prerouting = [], postrouting = [] }) {
  const chain = (hook, priority, rules) =>
    [
      `\tchain ${hook} {`,
      `\t\ttype nat hook ${hook} priority ${priority}; policy accept;`,
      ...rules.map((rule) => `\t\t${rule}`),
      '\t}\n',
    ].join('\n');
  return `table ${family} t {\n${blocks}${chain('prerouting', 'dstnat', prerouting)}${chain('postrouting', 'srcnat', postrouting)}}\n`;
}

/** The number of the first line of a text that holds some words. */
export const lineOf = (text, words) =>
  text.split('\n').findIndex((line) => line.includes(words)) + 1;
