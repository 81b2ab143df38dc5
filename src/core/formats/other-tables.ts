// Output that resembles a conntrack table and is not one. Naming it beats "no entries".

const END = '\\S{1,60}';
const PROTOCOL = '\\b(?:TCP|UDP|ICMP(?:v6)?|SCTP)';

/** By name, the patterns of its lines. */
const OTHER_TABLES: Readonly<Record<string, readonly string[]>> = {
  'conntrack expectations': [
    '\\bproto=\\d+ src=.{0,300}?mask-src=',
    '(?<![^\\s>`])(?:\\d+|-) proto=\\d+ src=',
    '\\bl3proto = \\d+ proto=',
    'orig=\\([^()]{0,200}\\),(?:parent|master)=',
  ],
  'conntrack statistics (conntrack -S)': [
    '\\bcpu=\\d+\\s+(?:searched|found)=\\d',
    '^entries\\s+(?:searched|clashres)\\s+found',
  ],
  'a Cilium BPF table': [
    `${PROTOCOL} (?:IN|OUT|SVC) ${END} -> ${END} (?:related )?(?:service )?(?:expires=|XLATE_)`,
  ],
  'a Calico BPF table': ['ConntrackKey\\{proto=', `${PROTOCOL} ${END} -> .{0,200}?Active ago`],
  'an IPVS connection table': [
    `${PROTOCOL} \\d+:\\d\\d\\s+[A-Z_]+(?:\\s+${END}:\\w+){3}`,
    '^IPVS connection entries',
    `${PROTOCOL}(?: [\\dA-Fa-f:]{8,39} [\\dA-F]{4}){3} [A-Z]`,
  ],
  "IPVS's list of services": ['^IP Virtual Server version \\d'],
  'a table of pf': [
    `\\b(?:tcp|udp|icmp) ${END} (?:\\(${END}\\) )?(?:->|<-) .{0,130}? {3}\\w+:\\w+$`,
  ],
  "RouterOS's short table (print detail adds the replies)": [
    '#\\s+PR\\S*\\s+SRC-ADDRESS\\s+(?:SRC-PORT\\s+)?DST-ADDRESS',
  ],
};

const PATTERNS = Object.entries(OTHER_TABLES).map(([name, lines]) => ({
  name,
  pattern: new RegExp(lines.join('|')),
}));
const ANY = new RegExp(Object.values(OTHER_TABLES).flat().join('|'));

export function otherTable(text: string): string | undefined {
  return ANY.test(text) ? PATTERNS.find(({ pattern }) => pattern.test(text))?.name : undefined;
}
