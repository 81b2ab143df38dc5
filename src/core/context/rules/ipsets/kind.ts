// `ipset save` and `ipset list`.
import { say } from '../../../base/sentence';
import {
  unreadLine,
  type ContextKind,
  type ContextLine,
  type SectionReader,
  type SectionStart,
} from '../../kind';
import { anonymizeIpsets } from '../anonymize';
import type { Ipset, IpsetList } from '../model';
import { ELLIPSIS, ListingNotes } from '../reading';
import { Unreadable } from '../values';
import { SHORTEST_WRAPPED } from '../wrapped';
import { mostSpecificFirst, readElements, shapeOf, type Shape } from './elements';
import { cutShort } from './linking';

const TYPE = '(?:hash|bitmap|list):[a-z,]+';
const CREATE = new RegExp(`^create (\\S+) (${TYPE})(?: (.*))?$`);
const ADD = /^add (\S+) (.+)$/;
/** kubectl describes an object with the same first word, and pads it. */
const NAME = /^Name: (\S{1,31})$/;
const HEADING = new RegExp(
  `^(Type(?=: ${TYPE}$)|Revision|Header|Size in memory|References|Number of entries|Members):(?: (.*))?$`,
);
/** Enough of an element to tell it from the prose after a listing. */
const LOOKS_LIKE_ELEMENT =
  /^(?:\d|[\da-f]*:[\da-f]*:)\S*(?: (?:timeout|packets|comment|skb\w+|nomatch|wildcard)\b.*)?$/i;
/** A wrapped line that goes on with one of these was broken between two words. */
const BEGINS_WORD =
  /^(?:timeout|packets|bytes|comment|skb|nomatch|wildcard|netmask|bitmask|markmask|family|inet)/;

/** What a pager, a console or a tracker puts where it stops. */
const CUT_MARK = /^\W*(?:more\W*(?:\d+%\W*)?$|(?:\w+ ){0,3}truncated\b|(?:and )?\d+ more\b)/i;
/** Cut within its length, a prefix would stand for far more addresses. */
const CUT_PREFIX = /\/\d$|:.*\/1\d$/;
const NAMES_SET = /\bipset (?:save|list|-[SL]) +[^\s|>;&-]/;

const LACKS_ELEMENTS = say(
  'ipset-cut-short',
)`Elements of this ipset are missing, so matches on it are unknown.`;

/** An element that has lost the line that creates its set, as after `grep` or a remark. */
const isStray = (text: string): boolean =>
  LOOKS_LIKE_ELEMENT.test(ADD.exec(text)?.[2] ?? '') && /\d\.\d|:/.test(text);

const isCutAdd = (text: string, { name, isListed }: OpenSet): boolean =>
  !isListed && `add ${name}`.startsWith(text);

/** One set as it is read. */
interface OpenSet {
  name: string;
  line: number;
  type?: string;
  options: string;
  /** `Number of entries` */
  size?: number;
  /** `ipset save` prints no such line, and `ipset list -terse` leaves it out. */
  hasMembersLine?: boolean;
  isListed: boolean;
  isCut?: boolean;
  rows: ContextLine[];
}

class IpsetReader implements SectionReader<IpsetList> {
  private readonly drafts = new Map<string, OpenSet>();
  private latest?: OpenSet;
  private readonly notes: ListingNotes;
  /** Adds to the line before. */
  private extend?: (rest: string) => void;
  /** That line is wide enough to have been wrapped. */
  private isWide = false;

  constructor(private readonly start: SectionStart) {
    this.notes = new ListingNotes(start);
  }

  take({ text: indented, number }: ContextLine): boolean {
    const text = indented.trimStart();
    const isTaken =
      text === '' ||
      this.takeSaved(text, number) ||
      this.takeListed(text, number) ||
      this.takeMember(text, number);
    if (isTaken) this.isWide = text.length >= SHORTEST_WRAPPED;
    return isTaken;
  }

  takeRest({ text }: ContextLine): boolean {
    if (!this.isWide) return false;
    this.extend?.(BEGINS_WORD.test(text) ? ` ${text}` : text);
    this.isWide = text.length >= SHORTEST_WRAPPED;
    return true;
  }

  finish(endsMidLine = false): IpsetList | undefined {
    const { latest, notes } = this;
    const isUncounted = latest?.size === undefined && !notes.isCollected;
    const isCut = isUncounted && endsMidLine;
    if (isCut && CUT_PREFIX.test(latest?.rows.at(-1)?.text ?? '')) latest?.rows.pop();
    const sets = [...this.drafts.values()].flatMap((draft) => {
      if (!draft.type) return [];
      const set = this.setOf(draft, draft.type);
      if (draft !== latest || !isUncounted) return set;
      return { ...(isCut ? cutShort(set) : set), isUncounted };
    });
    return sets.length > 0 ? { sets, isOfOneSet: NAMES_SET.test(notes.command) } : undefined;
  }

  private takeSaved(text: string, line: number): boolean {
    const create = CREATE.exec(text);
    if (create) {
      const [, name, type, options = ''] = create;
      this.open({ name, line, type, options, isListed: false, rows: [] });
      return true;
    }
    const [, name, element] = ADD.exec(text) ?? [];
    const draft = this.drafts.get(name);
    if (draft) this.add(draft, element, line);
    else if (isStray(text))
      this.open({
        name,
        line,
        type: 'unknown',
        options: '',
        isListed: false,
        isCut: true,
        rows: [],
      });
    return this.drafts.has(name);
  }

  private takeMember(text: string, line: number): boolean {
    const { latest } = this;
    if (latest && (CUT_MARK.test(text) || ELLIPSIS.test(text) || isCutAdd(text, latest)))
      latest.isCut = true;
    else if (latest?.hasMembersLine && this.isMember(text, latest)) this.add(latest, text, line);
    else return false;
    return true;
  }

  private takeListed(text: string, line: number): boolean {
    const name = NAME.exec(text)?.[1];
    if (name) this.open({ name, line, options: '', isListed: true, rows: [] });
    const heading = HEADING.exec(text);
    const { latest } = this;
    if (!heading || !latest?.isListed) return name !== undefined;
    const [, key, value = ''] = heading;
    if (key === 'Type') latest.type = value;
    if (key === 'Header') latest.options = value;
    if (key === 'Number of entries') latest.size = Number(value);
    if (key === 'Members') latest.hasMembersLine = true;
    return true;
  }

  private isMember(text: string, { type, rows, size }: OpenSet): boolean {
    if (type !== 'list:set') return LOOKS_LIKE_ELEMENT.test(text);
    return size === undefined ? !text.includes(' ') : rows.length < size;
  }

  private open(draft: OpenSet): void {
    this.drafts.set(draft.name, draft);
    this.latest = draft;
    this.extend = (rest) => (draft.options += rest);
  }

  private add(draft: OpenSet, text: string, number: number): void {
    this.notes.countElements(1);
    const row = { text, number };
    draft.rows.push(row);
    this.extend = (rest) => (row.text += rest);
  }

  private setOf(draft: OpenSet, type: string): Ipset {
    const { name, line, options, rows } = draft;
    const shape = shapeOf(type, options);
    const markMask = /\bmarkmask ?(0x[\da-f]{1,8})/.exec(options)?.[1];
    const set: Ipset = {
      name,
      location: { file: this.start.file, line },
      family: options.includes('family inet6') ? 6 : 4,
      dimensions: shape?.dimensions ?? [],
      elements: [],
      markMask: markMask === undefined ? undefined : Number(markMask),
    };
    if (type === 'list:set') set.members = rows.map(({ text }) => text.split(' ')[0]);
    // Programs such as dnsmasq and fail2ban fill these, and their elements leave by themselves.
    if (/\btimeout ?\d/.test(options)) set.opaque = { reason: 'dynamic-set', name };
    if (shape) this.fill(set, shape, rows);
    if (!this.isWhole(draft)) set.opaque = { reason: 'ipset', name };
    return set;
  }

  private fill(set: Ipset, shape: Shape, rows: readonly ContextLine[]): void {
    for (const { text, number } of rows) {
      // It names a bridge's port, which no file shows of a packet.
      if (text.includes(',physdev:')) set.dimensions = [];
      try {
        set.elements.push(...readElements(text, shape, number));
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        this.start.problems.add(number, unreadLine('an element of an ipset', text));
        set.opaque = { reason: 'ipset', name: set.name };
      }
    }
    if (set.elements.some(({ isException }) => isException))
      set.elements = mostSpecificFirst(set.elements);
  }

  private isWhole({
    isListed,
    hasMembersLine,
    isCut,
    size = 0,
    rows,
    options,
    line,
  }: OpenSet): boolean {
    if (this.notes.filtered || (isListed && !hasMembersLine)) return false;
    // The count includes elements that have just timed out.
    const lacksRows = isCut === true || (rows.length < size && !options.includes('timeout'));
    if (lacksRows) this.start.problems.add(line, LACKS_ELEMENTS);
    return !lacksRows;
  }
}

export const ipsets: ContextKind<IpsetList> = {
  title: 'ipsets',
  recognize: (text) => CREATE.test(text) || NAME.test(text) || isStray(text),
  read: (start) => new IpsetReader(start),
  anonymize: anonymizeIpsets,
};
