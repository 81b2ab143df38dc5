// The text of tcpdump.
import { say } from '../../base/sentence';
import { counted, detached, digits } from '../../base/words';
import { unreadLine, type ContextKind, type ContextLine } from '../kind';
import type { SectionReader, SectionStart } from '../kind';
import { maskLocation, type Masks } from '../masks';
import { isElision } from '../text/lines';
import { frameIn, type Contents } from './frame';
import { clockOf, headOf, timeOf, type Head } from './head';
import type { PacketList, PrintedPacket, QuotedPacket, Seen } from './packets';

const BANNER =
  /^(?:tcpdump: )?(?:verbose output suppressed|data link type |listening on (\S+), link-type |reading from file .*, link-type )/;
/** A saved capture has the numbers of interfaces, which tcpdump names as the host that reads it does. */
const FOREIGN_LINKS = 'Warning: interface names might be incorrect';
const REMARK = /^(?:tcpdump: WARNING|dropped privs to )/;
const CLOSING_COUNT = /^\d+ packets? (?:captured|received by filter|dropped by \w+)$/;
/** What the terminal shows where tcpdump was stopped. */
const INTERRUPT = /^\^C/;
const HEX_DUMP = /^0x[\da-f]{4}: /;
/** `-A` prints the packet as it is, and these are the first bytes of IPv4, IPv6 and ARP. */
const ASCII_DUMP = /^[E.].*\.|^`/;
/** The most that the headers of IP and TCP add to such a dump. */
const HEADER_BYTES = 100;
const USUAL_MTU = 1500;
/** The second line of `-v`, and the header of a packet that another carries or quotes. */
const INNER_LINE = /^(?:IP6? \(|[\w.:-]+ ?> ?[\w.:-]+:)/;
/** The packet that VXLAN carries is printed on a line of its own. */
const TUNNEL = /\bvni ?\d+$/;
/** How the lines of nearly all packets end. */
const LAST_FIELD = /length:? ?\d+(?:$|[:,)] ?)|\(\d+\)$|: tcp \d+$/;
/** `-e` prints this before the packet. */
const LINK_LENGTH = /(?:\(0x[\da-f]{4}\)|IPv[46]|ARP), length \d*:?/;
/** How tcpdump begins the further lines of a packet. */
const OWN_INDENTATION = /^(?:\t| {4})/;
const NARROWEST_WRAP = 60;
/** A frame's addresses and numbers lie within this many characters. */
const LONGEST_FRAME = 4000;
const MOST_PACKETS = 200_000;

const TOO_MANY = say(
  'too-large',
)`Not read from here: the limit is ${digits(MOST_PACKETS)} packets in one listing. Give tcpdump a filter.`;

interface OpenFrame {
  head: Head;
  line: number;
  text: string;
  /** Its latest line, until a blank line or a dump of its bytes follows. */
  latest?: string;
  /** Its latest line is a remark, such as an option of ICMPv6, and no part of `text`. */
  endsInRemark?: boolean;
  /** How much more of it `-A` may print. */
  bytesLeft?: number;
}

/** Spreading would give each packet a shape of its own, at several times the memory. */
function packetOf({ file, line, link, direction }: Seen, contents: Contents): PrintedPacket {
  const { protocol, src, dst, sport, dport, flags, seq, ack, window, length, icmp, isInner } =
    contents;
  return {
    file,
    line,
    seconds: undefined,
    link,
    direction,
    protocol,
    src,
    dst,
    sport,
    dport,
    flags,
    seq,
    ack,
    window,
    length,
    icmp,
    isInner,
  };
}

function mostBytesOf(frame: string): number {
  const length = /\blength:? (\d+)|\((\d+)\)$/.exec(frame)?.slice(1).join('');
  const layers = Math.max(frame.split('>').length - 1, 1);
  return layers * HEADER_BYTES + Number(length ?? USUAL_MTU);
}

const payloadOf = (line: string): string =>
  line.slice(line.lastIndexOf('>') + 1).replace(LINK_LENGTH, '');

/** Whether a terminal or a mail program broke one line into these two. */
function isWrapped(line: string, rest: string): boolean {
  if (line.length < NARROWEST_WRAP) return false;
  const payload = payloadOf(line);
  if (LAST_FIELD.test(payload)) return /^\d{1,4}(?:$|[:)])|^:/.test(rest);
  return LAST_FIELD.test(payload + rest) || /[\],]/.test(rest);
}

class PacketReader implements SectionReader<PacketList> {
  private readonly list: PacketList = { packets: [], neighbours: [] };
  private readonly times: string[] = [];
  /** For each of those, what was seen at that time. */
  private readonly timed: Seen[][] = [];
  private readonly namedLines: number[] = [];
  private open: OpenFrame | undefined;
  private frames = 0;
  private link: string | undefined;
  private hasForeignLinks = false;
  private isClosed = false;
  private widest = 0;
  /** The width at which a line was seen to be broken. */
  private wrapsAt = Infinity;

  constructor(private readonly start: SectionStart) {
    this.link = /\btcpdump\b.*? (?:-[a-zA-Z]*?i ?|--interface[= ])(\S+)/.exec(
      start.command ?? '',
    )?.[1];
  }

  take({ text: indented, number }: ContextLine): boolean {
    const text = indented.trimStart().replace(INTERRUPT, '');
    if (CLOSING_COUNT.test(text)) return (this.isClosed = true);
    if (this.isClosed) return false;
    if (BANNER.test(text)) return this.takeBanner(text);
    if (text === FOREIGN_LINKS) return (this.hasForeignLinks = true);
    const isRest = text !== '' && this.takeWrapped(text, indented);
    this.widest = Math.max(this.widest, indented.length);
    if (isRest) return true;
    const head = headOf(text) ?? this.otherFrame(text);
    if (head && !this.isInner(head, indented)) {
      this.closeFrame();
      this.open = { head, line: number, text: head.rest, latest: indented };
      return true;
    }
    if (text !== '' && !isElision(text) && !REMARK.test(text)) return this.takeMore(text, indented);
    if (this.open) this.open.latest = undefined;
    return true;
  }

  finish(): PacketList {
    this.closeFrame();
    for (const [index, seconds] of clockOf(this.times, this.start.command ?? '').entries())
      for (const seen of this.timed[index]) seen.seconds = seconds;
    if (this.namedLines.length > 0) {
      const packets = counted(this.namedLines.length, 'packet');
      const why = say(
        'unread-packets',
      )`Not read: ${packets} with a name in place of an address or a port. Run tcpdump with -nn.`;
      this.start.problems.add(this.namedLines[0], why);
    }
    return this.list;
  }

  /** A banner below packets begins another listing. */
  private takeBanner(text: string): boolean {
    if (this.open) return false;
    this.link = BANNER.exec(text)?.[1] ?? this.link;
    return true;
  }

  private otherFrame(text: string): Head | undefined {
    const time = timeOf(text);
    const isLikeTheLast = time !== undefined && time.length === this.open?.head.time?.length;
    return isLikeTheLast ? { time, rest: '' } : undefined;
  }

  /** A terminal breaks lines at one width, at any character, and a paste loses a space there. */
  private takeWrapped(text: string, indented: string): boolean {
    const { open } = this;
    const latest = open?.latest ?? '';
    if (!open || latest.length < Math.max(NARROWEST_WRAP, this.widest - 1)) return false;
    const beginsFrame = open.head.time ? this.otherFrame(text) : headOf(text);
    const isCarried = TUNNEL.test(open.text) && !/^\d+$/.test(text);
    if (beginsFrame || isCarried || OWN_INDENTATION.test(indented)) return false;
    const isFull = latest.length >= this.wrapsAt - 1;
    if (!isFull && LAST_FIELD.test(payloadOf(latest))) return false;
    if (!isFull && (open.endsInRemark || ASCII_DUMP.test(indented))) return false;
    this.wrapsAt = this.widest;
    if (!open.endsInRemark)
      this.lengthen(open, (latest.length < this.widest ? ' ' : '') + indented);
    open.latest = indented;
    return true;
  }

  /** A packet within another has no time of its own. */
  private isInner({ time, direction }: Head, indented: string): boolean {
    const { open } = this;
    if (!open || time !== undefined || direction !== undefined) return false;
    const isQuoted = indented.startsWith('\t') || /^ +IP6? \(/.test(indented);
    const followsError = open.head.time !== undefined && /\bICMP\b[^>]*$/.test(open.text);
    return isQuoted || TUNNEL.test(open.text) || (followsError && indented.includes('(tos'));
  }

  /** Takes a further line of the open frame. */
  private takeMore(text: string, indented: string): boolean {
    const { open } = this;
    if (!open) return false;
    const { latest } = open;
    open.latest = undefined;
    if (HEX_DUMP.test(text)) return true;
    if (latest !== undefined && ASCII_DUMP.test(indented)) open.bytesLeft = mostBytesOf(open.text);
    if (open.bytesLeft !== undefined) return (open.bytesLeft -= indented.length) >= 0;
    const isIndented = text !== indented;
    const isInner = INNER_LINE.test(text) || headOf(text) !== undefined;
    // Some trackers put a blank line after every line.
    const isAwaited = isInner && (isIndented || TUNNEL.test(open.text));
    if (latest === undefined && !isAwaited) return indented.startsWith('\t');

    open.endsInRemark = false;
    if (isInner) this.lengthen(open, ` ${text}`);
    else if (!indented.startsWith('\t') && isWrapped(latest ?? '', text))
      this.lengthen(open, indented);
    else if (isIndented) open.endsInRemark = true;
    else return false;
    open.latest = indented;
    return true;
  }

  private lengthen(open: OpenFrame, more: string): void {
    if (open.text.length < LONGEST_FRAME) open.text += more;
  }

  private closeFrame(): void {
    if (!this.open) return;
    const { head, line, text } = this.open;
    const { file, problems } = this.start;
    if (this.frames === MOST_PACKETS) problems.add(line, TOO_MANY);
    if (++this.frames > MOST_PACKETS) return;

    const frame = frameIn(text.slice(0, LONGEST_FRAME));
    if (frame.fault === 'named') this.namedLines.push(line);
    if (frame.fault === 'unread') problems.add(line, unreadLine('a packet', text));
    const seen: Seen = { file, line, link: this.linkOf(head), direction: head.direction };
    const packets = frame.packets.map((contents) => packetOf(seen, contents));
    const neighbours = frame.neighbour ? [{ ...seen, ...frame.neighbour }] : [];
    this.list.packets.push(...packets);
    this.list.neighbours.push(...neighbours);
    if (head.time === undefined) return;
    this.times.push(detached(head.time));
    this.timed.push([...packets, ...neighbours]);
  }

  private linkOf({ link = this.link }: Head): string | undefined {
    const isUnknown = link === undefined || link === 'any' || link === '?' || this.hasForeignLinks;
    return isUnknown ? undefined : detached(link);
  }
}

function anonymize({ packets, neighbours }: PacketList, masks: Masks): PacketList {
  const maskSeen = <Each extends Seen>(seen: Each): Each => ({
    ...seen,
    ...maskLocation(seen, masks),
    link: seen.link && masks.name('interface', seen.link),
  });
  const maskEnds = <Each extends QuotedPacket>(ends: Each): Each => ({
    ...ends,
    src: ends.src && masks.address(ends.src),
    dst: ends.dst && masks.address(ends.dst),
  });
  const maskPacket = ({ icmp, ...packet }: PrintedPacket): PrintedPacket => ({
    ...maskEnds(maskSeen(packet)),
    icmp: icmp && { ...icmp, about: icmp.about && maskEnds(icmp.about) },
  });
  return {
    packets: packets.map(maskPacket),
    neighbours: neighbours.map((each) => ({
      ...maskSeen(each),
      address: masks.address(each.address),
    })),
  };
}

export const packets: ContextKind<PacketList> = {
  title: 'packets (tcpdump)',
  recognize: (text) => BANNER.test(text) || headOf(text) !== undefined,
  read: (start) => new PacketReader(start),
  anonymize,
};
