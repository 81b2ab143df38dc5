/**
 * What `iptables -L` prints after the addresses, each with the options that `iptables-save` would
 * print for it. A phrase with `target` belongs to the rule's target, and the others to its matches.
 */
export interface Phrase {
  pattern: RegExp;
  options: (groups: string[]) => string;
  target?: boolean;
}

const not = (sign: string): string => (sign.includes('!') ? '! ' : '');

const match = (pattern: RegExp, options: Phrase['options']): Phrase => ({ pattern, options });
const ofTarget = (pattern: RegExp, options: Phrase['options']): Phrase => ({
  pattern,
  options,
  target: true,
});

/** A match that is not evaluated, so that only its extension's name counts. */
const opaque = (pattern: RegExp, name: string): Phrase => match(pattern, () => `-m ${name}`);

const RELATIONS: Record<string, string> = { '==': 'eq', '!=': 'eq', '<': 'lt', '>': 'gt' };

const CT_OPTIONS = 'ctexpire|ctstate|ctstatus|ctproto|ctdir|ct(?:orig|repl)(?:src|dst)(?:port)?';

/** The first that fits counts. */
export const PHRASES: readonly Phrase[] = [
  match(/\/\*.*?\*\//, () => ''),
  match(/([sd])pts?:(!?)(\S+)/, ([end, sign, ports]) => `-m tcp ${not(sign)}--${end}port ${ports}`),
  match(
    /flags: ?(!?) ?(\S+)\/(\S+)/,
    ([sign, mask, flags]) => `-m tcp ${not(sign)}--tcp-flags ${mask} ${flags}`,
  ),
  match(
    /multiport ([sd]?ports) +(!?) ?(\S+)/,
    ([name, sign, ports]) => `-m multiport ${not(sign)}--${name} ${ports}`,
  ),
  match(
    /(?:ipv6-)?icmp ?!?type \d+ codes \S+|(?:tcp )?option=!?\d+|Unknown invflags: \S+/,
    () => '-m u32',
  ),
  match(
    /icmp ?(!?)type (\d+)(?: code (\d+))?/,
    ([sign, type, code]) => `-m icmp ${not(sign)}--icmp-type ${type}${code && `/${code}`}`,
  ),
  match(
    /ipv6-icmp ?(!?)type (\d+)(?: code (\d+))?/,
    ([sign, type, code]) => `-m icmp6 ${not(sign)}--icmpv6-type ${type}${code && `/${code}`}`,
  ),
  match(
    /icmp (!?) ?(any|[a-zA-Z]+(?:-[a-z]+)+|redirect)/,
    ([sign, type]) => `-m icmp ${not(sign)}--icmp-type ${type}`,
  ),
  match(
    /ipv6-icmp (!?) ?([a-z]+(?:-[a-z]+)+|redirect)/,
    ([sign, type]) => `-m icmp6 ${not(sign)}--icmpv6-type ${type}`,
  ),
  match(
    /ADDRTYPE match(?: [sd]\w+-type \S+)+ limit-(?:in|out)/,
    () => '-m addrtype --limit-iface-in',
  ),
  match(
    /(?:ADDRTYPE match )?(src|dst)-type (!?)(\S+)/,
    ([end, sign, types]) => `-m addrtype ${not(sign)}--${end}-type ${types}`,
  ),
  match(
    /source IP range (! )?(\S+)/,
    ([sign, range]) => `-m iprange ${not(sign)}--src-range ${range}`,
  ),
  match(
    /destination IP range (! )?(\S+)/,
    ([sign, range]) => `-m iprange ${not(sign)}--dst-range ${range}`,
  ),
  match(
    /(connmark|mark) match +(! ?)?(\S+)/,
    ([name, sign, mark]) => `-m ${name} ${not(sign)}--mark ${mark}`,
  ),
  match(
    new RegExp(`(! )?(${CT_OPTIONS}) (\\S+)`),
    ([sign, name, value]) => `-m conntrack ${not(sign)}--${name} ${value}`,
  ),
  match(/(! )?state ([A-Z,]+)/, ([sign, states]) => `-m state ${not(sign)}--state ${states}`),
  match(
    /statistic mode random( !)? probability (\S+)/,
    ([sign, share]) => `-m statistic ${not(sign)}--probability ${share}`,
  ),
  match(
    /statistic mode nth( !)? every (\d+)(?: packet \d+)?/,
    ([sign, every]) => `-m statistic ${not(sign)}--every ${every}`,
  ),
  match(
    /(! )?recent: (\w+).*? name: (\S+) side: \w+(?: mask: \S+)?/,
    ([sign, mode, list]) => `-m recent ${not(sign)}--${mode.toLowerCase()} --name ${list}`,
  ),
  match(
    /(! )?match-set (\S+) (\S+)/,
    ([sign, name, sides]) => `-m set ${not(sign)}--match-set ${name} ${sides}`,
  ),
  match(/return-nomatch/, () => '--return-nomatch'),
  match(/! update-(?:sub)?counters/, () => ''),
  match(/(?:! )?((?:packets|bytes)-(?:eq|lt|gt)) (\d+)/, ([name, count]) => `--${name} ${count}`),
  match(/nfacct-name +\S+/, () => ''),
  match(/length (!?)(\S+)/, ([sign, range]) => `-m length ${not(sign)}--length ${range}`),
  match(/(TTL|HL) match \w+ (\S+) (\d+)/, ([header, relation, hops]) => {
    const name = header.toLowerCase();
    return `-m ${name} ${not(relation)}--${name}-${RELATIONS[relation]} ${hops}`;
  }),
  opaque(/limit: avg \S+ burst \d+/, 'limit'),
  match(
    /limit: (above|up to) \S+(?: (?:burst|mode|htable-\w+|srcmask|dstmask|rate-interval) \S+| rate-match)*/,
    ([how]) => `-m hashlimit --hashlimit-${how.replace(' ', '')}`,
  ),
  match(/#conn (?:(src|dst))?\/(\d+) (<=|>) (\d+)/, ([end, length, relation, limit]) =>
    [
      `-m connlimit --connlimit-${relation === '>' ? 'above' : 'upto'} ${limit}`,
      `--connlimit-mask ${length} --connlimit-${end === 'dst' ? 'daddr' : 'saddr'}`,
    ].join(' '),
  ),
  opaque(/quota: \d+ bytes/, 'quota'),
  match(/helper match (! )?("[^"]*")/, ([sign, name]) => `-m helper ${not(sign)}--helper ${name}`),
  match(
    /PHYSDEV match((?: +(?:! )?--physdev-(?:is-\w+|\w+ \S+))+)/,
    ([options]) => `-m physdev ${options}`,
  ),
  match(/PKTTYPE (!?)= (\w+)/, ([sign, type]) => `-m pkttype ${not(sign)}--pkt-type ${type}`),
  match(
    /policy match dir \w+ pol (\w+)(?: strict| \[\d+]| (?:! ?)?(?:reqid|spi|proto|mode|tunnel-\w+) \S+)*/,
    ([policy]) => `-m policy --pol ${policy}`,
  ),
  match(
    /rpfilter((?: (?:loose|validmark|accept-local|invert))*)/,
    ([flags]) => `-m rpfilter${flags.replaceAll(' ', ' --')}`,
  ),
  match(
    /(?:! )?(?:any|all|only) (?:0x\S+|[A-Z_]+(?::\w+)?(?:,\S+)?)/,
    () => '-m sctp --chunk-types',
  ),
  match(/dccp (?:! )?[\dA-Z]+(?:,\S+)?/, () => '-m dccp --dccp-types'),
  opaque(/(?:! )?owner (?:[UG]ID match \S+|socket exists)(?: incl\. suppl\. groups)?/, 'owner'),
  opaque(/socket(?: --[\w-]+)*/, 'socket'),
  opaque(/cgroup (?:! )?\S+/, 'cgroup'),
  opaque(/MAC ?(?:! )?[\dA-Fa-f:]{17}|eui64/, 'mac'),
  opaque(/(?:! )?connbytes \S+ connbytes mode \w+ connbytes direction \w+/, 'connbytes'),
  opaque(/connlabel (?:! )?(?:'[^']*'|\S+)(?: set)?/, 'connlabel'),
  opaque(/cpu (?:! ?)?\d+/, 'cpu'),
  opaque(/cluster(?: !?\w+=\S+)+/, 'cluster'),
  opaque(/(?:! )?(?:src|dst)-group \S+/, 'devgroup'),
  opaque(/(?:! )?realm \S+/, 'realm'),
  opaque(/(?:! )?(?:ipvs|v(?:proto|addr|port|portctl|dir|method) \S+)/, 'ipvs'),
  opaque(/rateest match .*/, 'rateest'),
  opaque(
    /TIME(?: (?:from|to|on) \S+| (?:starting from|until date) \S+ \S+| (?:all days|UTC|contiguous))*/,
    'time',
  ),
  // These ask about the packet's contents.
  opaque(
    /STRING match +!? *"(?:[^"\\]|\\.)*"(?: ALGO name \w+| (?:FROM|TO) \d+| ICASE)*/,
    'string',
  ),
  opaque(/u32 (?:! )?"[^"]*"|match bpf (?:pinned \S+|[\d ,]*\d\0?)/, 'u32'),
  opaque(/(?:DSCP|tcpmss|tos|OS fingerprint) match ?(?:! ?)?\S+/, 'u32'),
  opaque(/ECN match(?: !?(?:ECE|CWR|ECT=\d))*/, 'ecn'),
  opaque(/ipv6header flags:\S+(?: soft)?|mh(?: !?(?:\d|[a-z]+-|cot|hot)\S*)?/, 'ipv6header'),
  opaque(
    /(?:ah|esp|comp|dst|hbh|frag|rt|srh)(?: +(?:(?!to:)[a-z-]+:\S+|opts \S+|[pnl]sid +!? *\S+|reserved|first|more|last))*/,
    'ipv6header',
  ),
  ofTarget(/to:(\S+)/, ([address]) => `--to ${address}`),
  ofTarget(/(?:redir ports|masq ports:) (\S+)/, ([ports]) => `--to-ports ${ports}`),
  ofTarget(/(random-fully|random|persistent)/, ([flag]) => `--${flag}`),
  ofTarget(/reject-with (\S+)/, ([answer]) => `--reject-with ${answer}`),
  ofTarget(/TCPMSS (?:set (\d+)|clamp to PMTU)/, ([size]) => size && `--set-mss ${size}`),
  ofTarget(
    /NFQUEUE (\w+) (\S+)( bypass)?(?: cpu-fanout)?/,
    ([how, numbers, bypass]) => `--queue-${how} ${numbers}${bypass && ' --queue-bypass'}`,
  ),
  ofTarget(/(?:TTL|HL) (set|dec|inc)\w* (?:to|by) (\d+)/, ([how, hops]) => `--ttl-${how} ${hops}`),
  ofTarget(/(add|del|map)-set (\S+) \S+/, ([how, name]) => `--${how}-set ${name}`),
  ofTarget(/map-(?:mark|prio|queue)/, () => '--map-mark'),
  ofTarget(/exist|timeout \d+/, () => ''),
  // What these targets say of themselves runs to the end of the line, and changes nothing here.
  ofTarget(
    /(?:nflog-|led-trigger-id:|timeout:|name \S+ interval |(?:HMARK|SYNPROXY|[SD]NPT|CLUSTERIP|FLOWOFFLOAD) ).*/,
    () => '',
  ),
  ofTarget(/(?:CONN)?MARK xset (\S+)/, ([mark]) => `--set-xmark ${mark}`),
  ofTarget(/(?:CONN)?MARK (set|and|or|xor) (\S+)/, ([how, mark]) => `--${how}-mark ${mark}`),
  ofTarget(/CONNMARK (save|restore)/, ([how]) => `--${how}-mark`),
  ofTarget(/(nfmask|ctmask|mask) ~?(0x\S+)/, ([name, mask]) => `--${name} ${mask}`),
  ofTarget(/TPROXY redirect \S+ mark (\S+)/, ([mark]) => `--tproxy-mark ${mark}`),
  ofTarget(/CT((?: .*)?)/, ([words]) =>
    words
      .replaceAll(/ (?=notrack|helper |zone)/g, ' --')
      .replaceAll(/ (?:ctevents|expevents|timeout) \S+/g, ''),
  ),
];
