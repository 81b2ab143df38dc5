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

const CT_OPTIONS = 'ctstate|ctstatus|ctproto|ctdir|ct(?:orig|repl)(?:src|dst)(?:port)?';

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
    /icmp ?(!?)type (\d+)(?: code (\d+))?/,
    ([sign, type, code]) => `-m icmp ${not(sign)}--icmp-type ${type}${code && `/${code}`}`,
  ),
  match(
    /ipv6-icmp ?(!?)type (\d+)(?: code (\d+))?/,
    ([sign, type, code]) => `-m icmp6 ${not(sign)}--icmpv6-type ${type}${code && `/${code}`}`,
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
  match(/nfacct-name +\S+/, () => ''),
  match(/(?:! )?owner [UG]ID match \S+/, () => '-m owner'),
  match(/limit: avg \S+ burst \d+/, () => '-m limit'),
  match(/PHYSDEV match(?: +(?:! )?--physdev-(?:is-\w+|\w+ \S+))+/, () => '-m physdev'),
  match(/PKTTYPE !?= \w+/, () => '-m pkttype'),
  match(/MAC ?(?:! )?[\dA-Fa-f:]{17}/, () => '-m mac'),
  match(/policy match dir \w+ pol \w+/, () => '-m policy'),
  match(/rpfilter(?: (?:loose|validmark|accept-local|invert))*/, () => '-m rpfilter'),
  ofTarget(/to:(\S+)/, ([address]) => `--to ${address}`),
  ofTarget(/(?:redir ports|masq ports:) (\S+)/, ([ports]) => `--to-ports ${ports}`),
  ofTarget(/random-fully|random|persistent|reject-with \S+/, () => ''),
  ofTarget(/(?:CONN)?MARK xset (\S+)/, ([mark]) => `--set-xmark ${mark}`),
  ofTarget(/(?:CONN)?MARK (set|and|or|xor) (\S+)/, ([how, mark]) => `--${how}-mark ${mark}`),
  ofTarget(/CONNMARK (save|restore)/, ([how]) => `--${how}-mark`),
  ofTarget(/(nfmask|ctmask|mask) ~?(0x\S+)/, ([name, mask]) => `--${name} ${mask}`),
  ofTarget(/TPROXY redirect \S+ mark (\S+)/, ([mark]) => `--tproxy-mark ${mark}`),
  ofTarget(/CT (zone(?:-orig|-reply)?) (\S+)/, ([name, zone]) => `--${name} ${zone}`),
  ofTarget(/CT notrack/, () => '--notrack'),
];
