// The lines of one frame, as tcpdump printed them and as a terminal or a mail program broke them.
import { NARROWEST } from '../text/wrapping';

const HEX_DUMP = /^0x[\da-f]{4}: /;
/** `-X` ends each such line with its bytes as text. */
const HEX_DUMP_TEXT = 16;
/** `-A` prints the packet as it is, and IPv4, IPv6 and ARP begin like this. A backtick may be lost. */
const ASCII_DUMP = /^(?:E.\.(?!\])|E.*\.\.|`|\..*\.\.|\.\.|\t?\S*\.{6})/;
/** The most that the headers of IP and TCP add to such a dump. */
const HEADER_BYTES = 100;
const USUAL_MTU = 1500;
/** The second line of `-v`, and the header of a packet that another carries or quotes. */
const INNER_LINE = /^(?:IP6? \(|[\w.:-]+ ?>|[\w.:-]+[.:]\w+$)/;
/** How tcpdump begins the further lines of a packet. */
const OWN_INDENTATION = /^(?:\t| {4})/;
/** The packet that VXLAN carries is printed on a line of its own. */
const TUNNEL = /\bvni ?\d+$/;
/** What is printed of the innermost packet, behind its addresses. */
const PAYLOAD = /> ?[\w.:-]+: ([^>]*)$/;
/** How nearly all payloads end. What TCP carries may follow its length, and DNS has it in brackets. */
const LAST_FIELD =
  /\blength:? ?\d+$|^Flags.*\blength \d+:|^tcp \d+$|(?<!(?:proto|next-header) \S+ |sctp )\(\d+\)$/;
const WHOLE_ARP = /\b(?:tell|is-at) .*, length \d+$/;
/** What is left of the last field, or of what follows it. */
const REMNANT = /^\d{1,4}(?:$|[:,)])|^[:,)]/;
/** A frame's addresses and numbers lie within this many characters. */
const LONGEST_FRAME = 4000;
/** A paste loses the spaces at the end of a line, and tcpdump prints at most two in a row. */
const LOST_SPACES = 2;
const TAB = 8;

const WORDS =
  'ack|admin|advertisement|destination|echo|ethertype|exceeded|filter|frag|has|host|id|is|is-at|' +
  'length|mtu|need|neighbor|net|port|prohibited|Reply|reply|Request|request|router|seq|' +
  'solicitation|tcp|tell|tgt|time|udp|unreachable|vni|who|who-has|win';
const ENDS_WORD = new RegExp(`(?:[,)>]|\\.\\w+:|length \\d+:| (?:${WORDS}))$`);
const BEGINS_WORD = new RegExp(`^(?:${WORDS}|route|IP6?|ICMP6?|UDP|Flags)(?:[ ,]|$)`);

/** What the lines so far show of how one listing was wrapped. */
export class Wrapping {
  widest = 0;
  /** Some line was broken. */
  isSeen = false;
  /** Lines were broken between words, as in mail. A terminal breaks them at any character. */
  isByWords = false;
}

function mostBytesOf(frame: string): number {
  const length = /\blength:? (\d+)|\((\d+)\)$/.exec(frame)?.slice(1).join('');
  const layers = Math.max(frame.split('>').length - 1, 1);
  return layers * HEADER_BYTES + Number(length ?? USUAL_MTU);
}

/** A line, and how wide it was before it lost its margin. */
export interface Line {
  text: string;
  width: number;
}

export class FrameLines {
  /** All its lines as one, without remarks and dumps of its bytes. */
  text = '';
  /** Its latest line, until a blank line follows. */
  private latest?: Line;
  /** Its latest line is no part of `text`: an option of ICMPv6, say, or a dump in hex. */
  private endsInRemark = false;
  /** How much more of it `-A` may print. */
  private bytesLeft?: number;

  constructor(
    first: Line,
    private readonly wrapping: Wrapping,
  ) {
    this.add(first, first.text.trimStart());
  }

  get awaitsInner(): boolean {
    return TUNNEL.test(this.text);
  }

  /** A blank line, or the like. */
  pause(): void {
    this.latest = undefined;
  }

  /** Takes a line that can only be this frame's. `isInner`: it begins a packet within this one. */
  take(line: Line, isInner: boolean): boolean {
    const text = line.text.trimStart();
    const followsHex = HEX_DUMP.test(this.latest?.text.trimStart() ?? '');
    if (followsHex && text.length <= HEX_DUMP_TEXT && this.wrapping.isSeen) return this.add(line);
    if (this.latest && ASCII_DUMP.test(line.text)) this.bytesLeft ??= mostBytesOf(this.text);
    if (this.bytesLeft !== undefined) return (this.bytesLeft -= line.text.length) >= 0;
    if (HEX_DUMP.test(text)) return this.add(line);
    if (this.isRest(line)) return this.addRest(line);

    const isIndented = text !== line.text;
    // Some trackers put a blank line after every line.
    const mayFollow = isIndented || this.awaitsInner || this.latest !== undefined;
    if (mayFollow && (isInner || INNER_LINE.test(text))) return this.add(line, ` ${text}`);
    const isRemark = this.latest ? isIndented : line.text.startsWith('\t');
    return isRemark && this.add(line);
  }

  /** Takes a line that no other reader would, if it can be the rest of a text in the latest one. */
  takeRest(line: Line): boolean {
    const endsInText = this.endsInRemark || /\blength \d+:[^>]*$/.test(this.text);
    return (this.wrapping.isSeen || endsInText) && this.mayBeBroken(line) && this.addRest(line);
  }

  /** Its latest line is cut short, and this one can be the rest. */
  isRest(line: Line): boolean {
    if (OWN_INDENTATION.test(line.text) || !this.mayBeBroken(line)) return false;
    if (this.endsInRemark) return this.wrapping.isSeen;
    if (this.awaitsInner) return /^\d+$/.test(line.text);
    const isWhole =
      LAST_FIELD.test(PAYLOAD.exec(this.text)?.[1] ?? '') || WHOLE_ARP.test(this.text);
    return !isWhole || REMNANT.test(line.text);
  }

  private mayBeBroken({ text }: Line): boolean {
    const { latest } = this;
    if (!latest || this.bytesLeft !== undefined) return false;
    const firstWord = /^\s*\S*/.exec(text)?.[0] ?? '';
    const needed = latest.width + (latest.text.startsWith('\t') ? TAB - 1 : 0) + firstWord.length;
    return needed + LOST_SPACES > Math.max(this.wrapping.widest, NARROWEST);
  }

  private addRest(line: Line): true {
    this.wrapping.isSeen = true;
    if (this.endsInRemark || !this.latest) return this.add(line);
    const lacksSpace = this.isBetweenWords(this.latest, line.text) && !line.text.startsWith(' ');
    return this.add(line, lacksSpace ? ` ${line.text}` : line.text);
  }

  private isBetweenWords({ text, width }: Line, rest: string): boolean {
    const { wrapping } = this;
    const room = wrapping.widest - width;
    const hasTab = text.startsWith('\t');
    wrapping.isByWords ||= room > LOST_SPACES && !hasTab;
    const isFull = room === 0 || (hasTab && room === TAB - 1);
    if (wrapping.isByWords || !isFull) return true;
    // A full line may end with a word, too. tcpdump has few of them.
    return BEGINS_WORD.test(rest) || (ENDS_WORD.test(text) && /^[\w[(]/.test(rest));
  }

  /** A line that adds nothing to the text is a remark. */
  private add(line: Line, more?: string): true {
    this.endsInRemark = more === undefined;
    this.text = (this.text + (more ?? '')).slice(0, LONGEST_FRAME);
    this.latest = line;
    this.wrapping.widest = Math.max(this.wrapping.widest, line.width);
    return true;
  }
}
