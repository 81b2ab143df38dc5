// `ip addr` and `ip link`, also with -br, -o and -d, and what `grep inet` leaves of the first.
import type { Location } from '../../base/problem';
import { isLoopback } from '../../table/addresses';
import { unreadLine, type ContextKind, type ContextLine } from '../kind';
import type { SectionReader, SectionStart } from '../kind';
import { maskLocation, type Masks } from '../masks';
import { isElision, wordsIn } from '../text/lines';
import { isPiped } from '../text/prompts';
import { LineWidths } from '../text/wrapping';
import {
  addDetail,
  anonymizeLink,
  BRIEF_LINK,
  INTERFACE_NAME as NAME,
  LINK,
  linkIn,
} from './links';
import type { AddressList, InterfaceAddress, Link } from './model';
import { canonicalPrefix, splitPrefix } from './prefix';

const ONE_LINE = new RegExp(`^\\d+: ${NAME}\\s+(inet6? [^\\\\]*)`);
const BRIEF = new RegExp(`^${NAME}\\s+(UP|DOWN|UNKNOWN|LOWERLAYERDOWN|DORMANT)(?:\\s+(.*))?$`);
const INET = /^inet6? \S+ (?:.* )?scope \w/;
/** The lines under a link, for a paste that has lost its indentation. */
const DETAIL = new RegExp(
  `^(?:${[
    'link/|inet6? |valid_lft |altname |alias |[RT]X:|addrgenmode |veth(?: addrgenmode |$)',
    'bridge forward_delay |bridge_slave state |vrf table \\d|vlan protocol |bond mode |bond_slave state ',
    '(?:vxlan|geneve) (?:id \\d|external )|(?:gre|gretap|ipip|sit) (?:\\w+ )?remote ',
  ].join('|')})`,
);
/** `ip -br addr` prints a peer and a metric after their address. */
const BRIEF_ADDRESS = /\S+(?: peer \S+)?(?: metric \d+)?/g;

/** Where a line was wrapped beside one of these, it was wrapped between two words. */
const WHOLE_WORD = new RegExp(
  `^(?:${[
    'mtu qdisc master state mode group qlen brd peer metric scope global host link secondary dynamic',
    'noprefixroute tentative dadfailed deprecated valid_lft local remote dstport nf_call_ip6?tables',
    'isolated vlan_filtering',
  ]
    .join(' ')
    .replaceAll(' ', '|')})$`,
);
const PROSE = /\b[A-Z][a-z]/;

const ADDRESS_COMMAND = /^ip\b.*? a(?:d\w*)?\b(?<selector>.*)/;
const SCOPES = ['global', 'site', 'link', 'host'] as const;

/** `ip -br addr` prints no scope. */
function usualScope(address: string): InterfaceAddress['scope'] {
  if (isLoopback(address)) return 'host';
  return /^fe[89ab].:/.test(address) ? 'link' : 'global';
}

/** Takes `10.0.0.5/24 brd … scope global eth0`, or `10.9.0.1 peer 10.9.0.2/32 …`. */
function addressIn(
  words: string[],
  name: string,
  location: Location,
): InterfaceAddress | undefined {
  const address = splitPrefix(words[0])?.address;
  const subnet = canonicalPrefix(words[1] === 'peer' ? words[2] : words[0]);
  if (!address || !subnet) return undefined;
  const scope = SCOPES.find((each) => words.join(' ').includes(` scope ${each}`));
  const own: InterfaceAddress = {
    interface: name,
    address,
    subnet,
    scope: scope ?? usualScope(address),
    location,
  };
  if (words.includes('secondary')) own.secondary = true;
  if (words.includes('tentative') || words.includes('deprecated')) own.unusable = true;
  if (words.includes('dadfailed')) own.isDuplicate = true;
  return own;
}

const briefAddresses = (rest = ''): string[][] => (rest.match(BRIEF_ADDRESS) ?? []).map(wordsIn);

/** The last address of a wrapped line may be cut, so the first one decides. */
function isBrief(text: string): boolean {
  const first = briefAddresses(BRIEF.exec(text)?.[3]).at(0);
  return first !== undefined && splitPrefix(first[0]) !== undefined && first.join().includes('/');
}

/** Only `ip link` prints a mode. */
const isOfIpLink = (text: string): boolean =>
  (LINK.test(text) && / mode [A-Z]/.test(text)) || BRIEF_LINK.test(text);

const isWholeWord = (word = ''): boolean =>
  WHOLE_WORD.test(word) || (word.includes('/') && splitPrefix(word) !== undefined);

/** Joins a wrapped line again. A terminal breaks it anywhere, and a mail program between words. */
function rejoined(start: string, rest: string, mayBeMidWord: boolean): string {
  const last = wordsIn(start).at(-1);
  const [first] = wordsIn(rest);
  const isBetweenWords = BRIEF.test(start)
    ? isWholeWord(last) && !/^\d{1,2}$/.test(first)
    : isWholeWord(last) || isWholeWord(first);
  return start + (mayBeMidWord && !isBetweenWords ? '' : ' ') + rest;
}

class AddressReader implements SectionReader<AddressList> {
  private readonly lines: ContextLine[] = [];
  private readonly widths = new LineWidths();
  private readonly interfaces = new Set<string>();
  private readonly addresses: InterfaceAddress[] = [];
  private readonly links: Link[] = [];
  /** The link whose lines follow. */
  private current: Link | undefined;
  private isUnderLink = false;
  private lacksLines = false;

  constructor(private readonly start: SectionStart) {}

  take(line: ContextLine): boolean {
    const text = line.text.trimStart();
    if (text === '') return true;
    const isLink = LINK.test(text) || BRIEF_LINK.test(text);
    const begins = isLink || ONE_LINE.test(text) || BRIEF.test(text) || DETAIL.test(text);
    const isIndented = this.isUnderLink && text !== line.text;
    // A break before a space leaves that one space. And `default` alone looks like a route.
    const isRest = /^ \S/.test(line.text) || this.lines.at(-1)?.text.endsWith(' group');
    if (!begins && isRest && this.takeRest(line)) return true;
    if (!begins && !isIndented && !isElision(text)) return false;
    if (!isLink && BRIEF.test(text) && !isBrief(text) && BRIEF.exec(text)?.[3]) return false;
    this.isUnderLink = isLink || (this.isUnderLink && !isElision(text));
    this.lines.push({ text, number: line.number });
    this.widths.note(line.text);
    return true;
  }

  takeRest({ text }: ContextLine): boolean {
    const last = this.lines.at(-1);
    if (!last || !this.widths.mayBeRest(text) || PROSE.test(text)) return false;
    if (BRIEF.test(last.text) && !/^(?:[\da-f.:/ ]|peer|metric)+$/.test(text)) return false;
    last.text = rejoined(last.text, text, this.widths.mayBeMidWord);
    this.widths.note(text);
    return true;
  }

  finish(): AddressList | undefined {
    for (const line of this.lines) this.read(line);
    const { addresses, links } = this;
    if (addresses.length + links.length === 0) return undefined;
    const partial = this.lacksLines || this.isFiltered();
    return { interfaces: [...this.interfaces], addresses, links, partial };
  }

  private read(line: ContextLine): void {
    const location = { file: this.start.file, line: line.number };
    const link = linkIn(line.text, location);
    if (link) {
      this.interfaces.add(link.name);
      this.links.push(link);
      this.current = link;
    } else if (isElision(line.text)) {
      this.lacksLines = true;
      this.current = undefined;
    } else if (/^inet6? /.test(line.text)) this.takeInet(line);
    else if (!this.takeOneLine(line) && !this.takeBrief(line) && this.current)
      addDetail(this.current, line.text, location);
  }

  private isFiltered(): boolean {
    const { command } = this.start;
    const selector = ADDRESS_COMMAND.exec(command ?? '')?.groups?.selector;
    // Every network namespace has a loopback interface.
    if (selector === undefined) return !this.interfaces.has('lo');
    return (
      isPiped(command) || !/^(?: +(?:s|sh|show|l|ls|list))?(?: +up)? *(?:$|[;&|>])/.test(selector)
    );
  }

  private takeOneLine(line: ContextLine): boolean {
    const found = ONE_LINE.exec(line.text);
    if (found) this.add(wordsIn(found[2]).slice(1), found[1], line);
    return found !== null;
  }

  private takeBrief(line: ContextLine): boolean {
    const brief = BRIEF.exec(line.text);
    if (!brief) return false;
    const [, name, , rest] = brief;
    this.interfaces.add(name);
    for (const words of briefAddresses(rest)) this.add(words, name, line);
    return true;
  }

  /** With no link above it, an IPv4 address still ends in its label: `eth0` or `eth0:1`. */
  private takeInet(line: ContextLine): void {
    const [family, ...words] = wordsIn(line.text);
    const hasLabel = family === 'inet' && words.at(-2) !== 'scope' && words.includes('scope');
    const label = hasLabel ? words.at(-1)?.split(':')[0] : undefined;
    const name = this.current?.name ?? label;
    this.lacksLines ||= this.current === undefined;
    this.add(words, name, line);
  }

  private add(words: string[], name: string | undefined, { text, number }: ContextLine): void {
    const { file, problems } = this.start;
    const own = name === undefined ? undefined : addressIn(words, name, { file, line: number });
    if (!own) {
      problems.add(number, unreadLine('the address of an interface', text));
      this.lacksLines = true;
      return;
    }
    this.interfaces.add(own.interface);
    this.addresses.push(own);
  }
}

function anonymize(list: AddressList, masks: Masks): AddressList {
  const mask = (name: string): string => masks.name('interface', name);
  return {
    ...list,
    interfaces: list.interfaces.map(mask),
    links: list.links.map((link) => anonymizeLink(link, masks)),
    addresses: list.addresses.map((own) => ({
      ...own,
      interface: mask(own.interface),
      address: masks.address(own.address),
      subnet: masks.prefix(own.subnet),
      location: maskLocation(own.location, masks),
    })),
  };
}

export const addresses: ContextKind<AddressList> = {
  title: 'addresses',
  recognize: (text) => LINK.test(text) || ONE_LINE.test(text) || INET.test(text) || isBrief(text),
  read: (start) => new AddressReader(start),
  anonymize,
};

export const links: ContextKind<AddressList> = {
  title: 'links',
  recognize: isOfIpLink,
  read(start) {
    const reader = new AddressReader(start);
    // `ip addr` may follow with no prompt between.
    const isOfIpAddr = (text: string): boolean =>
      / state [A-Z]+ group /.test(text) || isBrief(text);
    return {
      take: (line) => !isOfIpAddr(line.text) && reader.take(line),
      takeRest: (line) => reader.takeRest(line),
      finish: () => reader.finish(),
    };
  },
  anonymize,
};
