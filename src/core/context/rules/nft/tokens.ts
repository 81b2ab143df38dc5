import { createToken, Lexer, type TokenType } from 'chevrotain';
import { token } from '../line-parser';

/** Any word or string. Keywords belong here too, since `tcp` is both a header and a protocol. */
export const Value = createToken({ name: 'Value', pattern: Lexer.NA });

const ENDS_WORD = '\\s{},"|&^()<>=!;#';

function keyword(name: string, words: string): TokenType {
  return token(name, new RegExp(`(?:${words.replaceAll(' ', '|')})(?![^${ENDS_WORD}])`), [Value]);
}

export const Open = token('Open', /\{/);
export const Close = token('Close', /\}/);
export const OpenBracket = token('OpenBracket', /\(/);
export const CloseBracket = token('CloseBracket', /\)/);
export const Comma = token('Comma', /,/);
/** Stands between an address and the keys of a map that gives its port: `to :tcp dport map …`. */
export const BeforePorts = token(
  'BeforePorts',
  /(?:\d[\d.]*|\[[\da-f:]+])?:(?=(?:tcp|udp|th|ip6?|meta|ct|numgen|jhash|symhash) )/,
);
export const Dot = token('Dot', /\.(?=\s)/);
/** People also write `22:accept` and `22: accept`. */
const COLON = ':(?=\\s|(?:accept|drop|return|continue|jump|goto)\\b)';
export const Colon = token('Colon', new RegExp(COLON));
export const Slash = token('Slash', /\/(?=\s)/);
export const Ports = token('Ports', /:\d+(?:-\d+)?(?![^\s,])/);
export const SetName = token('SetName', /@[\w./-]+(?![^\s}])/);
export const Operator = token('Operator', /<<|>>|&|\^|(?:and|xor|or|lshift|rshift)(?=\s)/);
export const Pipe = token('Pipe', /\|/, [Operator]);
export const Relation = token('Relation', /==|!=|<=|>=|<|>|!/);
export const Quoted = token('Quoted', /"[^"]*"(?:-"[^"]*")?/, [Value]);

/** The selectors of three words or more that are not evaluated, and raw bits such as `@nh,32,32`. */
export const LongSelector = token(
  'LongSelector',
  new RegExp(
    `(?:${[
      '@(?:ll|nh|th|ih),\\d+,\\d+',
      'ipsec (?:in|out) (?:spnum \\d+ )?(?:reqid|spi|ip6? [sd]addr)',
      '(?:tcp|ip|dccp) option (?!maxseg size set)[\\w@,-]+(?: (?:size|count|kind|length|left|right|tsval|tsecr|subtype|type|ptr|addr|value))?',
      'sctp chunk [a-z-]+(?: (?!exists|missing)[a-z][a-z-]+)?',
      '(?:vxlan|geneve|gre|gretap) (?:ip6?|ether|vlan|tcp|udp|icmp|icmpv6) [a-z-]+',
      '(?:vxlan|geneve) (?:vni|flags)|gre (?:flags|version|protocol)',
      '(?:comp|mh|dst|srh|rt0|rt2) (?:nexthdr|hdrlength|flags|cpi|type|reserved|checksum|last-entry|tag|(?:sid|addr)\\[\\d+])',
      'arp [sd]addr (?:ip|ether)',
      'socket cgroupv2 level \\d+',
      'osf ttl \\w+ \\w+',
      'tunnel (?:path|id)',
    ].join('|')})(?![^${ENDS_WORD}])`,
  ),
);

/** Takes one more word: `ip daddr`. */
export const Header = keyword(
  'Header',
  'meta ip6 ip tcp udplite udp sctp dccp th icmpv6 icmp igmp ether vlan arp esp ah frag hbh exthdr rt socket osf',
);
export const MetaKey = keyword(
  'MetaKey',
  'mark iifname oifname iiftype oiftype iifgroup oifgroup iif oif skuid skgid pkttype nftrace cgroup ibrname obrname rtclassid cpu',
);
export const Ct = keyword('Ct', 'ct');
export const Direction = keyword('Direction', 'original reply');
export const Fib = keyword('Fib', 'fib');
export const Numgen = keyword('Numgen', 'numgen');
export const Hash = keyword('Hash', 'jhash symhash');
export const Mod = keyword('Mod', 'mod');
export const Assign = keyword('Assign', 'set');
export const MapWord = keyword('MapWord', 'map');
export const Vmap = keyword('Vmap', 'vmap');
export const Final = keyword('Final', 'accept drop return continue');
export const Jump = keyword('Jump', 'jump goto');
export const NatWord = keyword('NatWord', 'dnat snat masquerade redirect');
export const To = keyword('To', 'to');
export const Counter = keyword('Counter', 'counter');
export const Compat = keyword('Compat', 'xt XT');
export const Update = keyword('Update', 'add update delete meter');
export const Simple = keyword(
  'Simple',
  'comment log limit quota reject notrack flow queue tproxy last synproxy dup fwd reset',
);
export const Word = token(
  'Word',
  new RegExp(
    `(?:::|[$%'*+\\-./0-9:?@A-Z[\\\\\\]_\`a-z~\\u0080-\\uffff])(?:::|(?!${COLON})[^${ENDS_WORD}])*`,
  ),
  [Value],
);

/** In the order in which they are tried. */
export const TOKENS = [
  Value,
  Open,
  Close,
  OpenBracket,
  CloseBracket,
  Comma,
  BeforePorts,
  Dot,
  Colon,
  Slash,
  Ports,
  LongSelector,
  SetName,
  Operator,
  Pipe,
  Relation,
  Quoted,
  Header,
  MetaKey,
  Ct,
  Direction,
  Fib,
  Numgen,
  Hash,
  Mod,
  Assign,
  MapWord,
  Vmap,
  Final,
  Jump,
  NatWord,
  To,
  Counter,
  Compat,
  Update,
  Simple,
  Word,
];
