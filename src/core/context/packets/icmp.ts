// tcpdump's words for the messages of ICMP and ICMPv6.

type Message = [words: RegExp, type: number, code?: number];

/** The first that fits counts. `dst` and `port` are of the packet that an error is about. */
const ICMP_MESSAGES: Message[] = [
  [/^echo reply/, 0],
  [/^echo request/, 8],
  [/^net (?<dst>\S+) unreachable - unknown/, 3, 6],
  [/^host (?<dst>\S+) unreachable - unknown/, 3, 7],
  [/^net (?<dst>\S+) unreachable - admin prohibited/, 3, 9],
  [/^host (?<dst>\S+) unreachable - admin prohibited filter/, 3, 13],
  [/^host (?<dst>\S+) unreachable - admin prohibited/, 3, 10],
  [/^(?<dst>\S+) unreachable - need to frag/, 3, 4],
  [/^(?:net |host )?(?<dst>\S+) unreachable - /, 3],
  [/^net (?<dst>\S+) unreachable/, 3, 0],
  [/^host (?<dst>\S+) unreachable/, 3, 1],
  [/^(?<dst>\S+) protocol (?<protocol>\d+) unreachable/, 3, 2],
  [/^(?<dst>\S+) (?:protocol )?(?<protocol>\w+) port (?<port>\S+) unreachable/, 3, 3],
  [/^source quench/, 4],
  [/^redirect(?:-tos)? (?<dst>\S+) to /, 5],
  [/^router advertisement/, 9],
  [/^router solicitation/, 10],
  [/^time exceeded in-transit/, 11, 0],
  [/^ip reassembly time exceeded/, 11, 1],
  [/^parameter problem/, 12],
  [/^time stamp query/, 13],
  [/^time stamp reply/, 14],
];

const unreachable = (words: string): RegExp => new RegExp(`^destination unreachable, +${words}`);

const ICMPV6_MESSAGES: Message[] = [
  [unreachable('unreachable route (?<dst>[^\\s,]+)'), 1, 0],
  [unreachable('unreachable prohibited (?<dst>[^\\s,]+)'), 1, 1],
  [unreachable('beyond scope (?<dst>[^\\s,]+)'), 1, 2],
  [unreachable('unreachable address (?<dst>[^\\s,]+)'), 1, 3],
  [
    unreachable(
      'unreachable port, (?<dst>\\S+) (?:protocol )?(?<protocol>\\w+) port (?<port>[^\\s,]+)',
    ),
    1,
    4,
  ],
  [/^destination unreachable/, 1],
  [/^packet too big/, 2, 0],
  [/^time exceeded in-transit for (?<dst>[^\s,]+)/, 3, 0],
  [/^time exceeded/, 3],
  [/^parameter problem/, 4],
  [/^echo request/, 128],
  [/^echo reply/, 129],
  [/^multicast listener query/, 130],
  [/^multicast listener report v2/, 143],
  [/^multicast listener report/, 131],
  [/^multicast listener done/, 132],
  [/^router solicitation/, 133],
  [/^router advertisement/, 134],
  [/^neighbor solicitation/, 135],
  [/^neighbor advertisement/, 136],
  [/^redirect/, 137],
];

export interface IcmpWords {
  type: number;
  code?: number;
  about?: Partial<Record<'dst' | 'protocol' | 'port', string>>;
}

/** Takes what follows `ICMP ` or `ICMP6, `. */
export function icmpWordsIn(text: string, isIpv6: boolean): IcmpWords | undefined {
  for (const [words, type, code] of isIpv6 ? ICMPV6_MESSAGES : ICMP_MESSAGES) {
    const found = words.exec(text);
    if (found) return { type, code, about: found.groups };
  }
  return undefined;
}
