import { lastAtMost } from '../../../table/table';
import { readingOnce } from '../known-rules';
import { HOOKS, type Attachment, type Chain, type NamedSet, type RuleTable } from '../model';
import { isUnderstood, type ListingNotes } from '../reading';
import { Unreadable, type ValueType } from '../values';
import { readElement } from './elements';
import { parseElements } from './grammar';
import { declaredType } from './selectors';
import { readRule } from './steps';

const readOnce = readingOnce(readRule);

/** One statement of a block. A list of elements runs over several lines. */
export interface Lines {
  texts: string[];
  /** The number of each. */
  numbers: number[];
}

/** What stands between one pair of braces in a table. */
export interface Block {
  take(lines: Lines): void;
}

const ATTACHMENT =
  /^type (filter|nat|route) hook (\w+) (?:(.*) )?priority (-?\d+|raw|mangle|dstnat|filter|security|srcnat|out)(?: ([+-]) (\d+))? ?(?:;|$)/;
const POLICY = /(?:^|; ?)policy (accept|drop) ?;?$/;
const PRIORITIES = new Map([
  ['raw', -300],
  ['mangle', -150],
  ['dstnat', -100],
  ['filter', 0],
  ['security', 50],
  ['srcnat', 100],
]);

const BRIDGE_PRIORITIES = new Map([
  ['dstnat', -300],
  ['filter', -200],
  ['out', 100],
  ['srcnat', 300],
]);

function attach(chain: Chain, found: RegExpExecArray, line: number, { layer }: RuleTable): void {
  const [, type, hookName, deviceList = '', start, sign = '+', offset = '0'] = found;
  const named = (layer === 'bridge' ? BRIDGE_PRIORITIES : PRIORITIES).get(start);
  const priority = (named ?? Number(start)) + Number(sign + offset);
  const common = { type: type as Attachment['type'], priority, policy: 'accept' as const, line };
  const hook = HOOKS.find((each) => each === hookName);
  if (hook) chain.base = { ...common, hook };
  if (hookName !== 'ingress' && hookName !== 'egress') return;
  // `device "eth0"`, or `devices = { eth0, eth1 }`
  const devices = deviceList
    .split(/[\s"{},=]+/)
    .filter(Boolean)
    .slice(1);
  chain.onDevices = { ...common, hook: hookName, devices };
}

export function chainBlock(chain: Chain, table: RuleTable, notes: ListingNotes): Block {
  return {
    take({ texts, numbers: [line] }) {
      const text = texts.join(' ');
      const attachment = ATTACHMENT.exec(text);
      const policy = POLICY.exec(text);
      if (attachment) attach(chain, attachment, line, table);
      const base = chain.base ?? chain.onDevices;
      if (policy && base) base.policy = policy[1] as Attachment['policy'];
      if (attachment || policy) return;
      notes.countRule();
      chain.rules.push(readOnce(text, line, notes));
    },
  };
}

/** `ct helper ftp-21 { type "ftp" protocol tcp }`. `types` gets the type under the object's name. */
export function helperBlock(name: string, types: Map<string, string>): Block {
  return {
    take({ texts }) {
      const type = /^type "([^"]+)"/.exec(texts[0])?.[1];
      if (type) types.set(name, type);
    },
  };
}

const KEY_TYPE = /^type(?:of)? (.*?)(?: : (.*))?$/;
/** The values of other maps, such as counters and helpers, are only looked up by name. */
const USED_VALUE = /verdict|addr|port|inet_service|mark|proto-/;
/** Rules add to such a set as packets pass, so the listing does not show what a packet met. */
const CHANGES_ITSELF = /^flags .*\b(?:dynamic|timeout)\b|^timeout /;
const ELEMENTS = 'elements = ';

export class SetBlock implements Block {
  private types?: (ValueType | undefined)[];
  private usesValues = true;

  constructor(
    private readonly set: NamedSet,
    private readonly notes: ListingNotes,
  ) {}

  take(lines: Lines): void {
    const [first] = lines.texts;
    const type = KEY_TYPE.exec(first);
    if (type) this.types = type[1].split(' . ').map(declaredType);
    if (type?.[2]) this.usesValues = USED_VALUE.test(type[2]) && !type[2].includes('ether');
    if (CHANGES_ITSELF.test(first))
      this.set.opaque = { reason: 'dynamic-set', name: this.set.name };
    if (first.startsWith(ELEMENTS)) this.readElements(lines);
  }

  private readElements({ texts, numbers }: Lines): void {
    const { set, notes } = this;
    const types = this.types?.filter((type) => type !== undefined);
    // A rule that uses a set of another type, such as MAC addresses, is unknown by its selector.
    if (!types || types.length !== this.types?.length) {
      set.opaque = { reason: 'unlisted-set', name: set.name };
      return;
    }
    const text = texts.join(' ').slice(ELEMENTS.length);
    notes.countElements(text.split(',').length);
    const { elements, rest } = parseElements(text);
    let end = -ELEMENTS.length;
    const starts = texts.map(({ length }) => (end += length + 1) - length - 1);
    const lineAt = (offset: number): number =>
      numbers[lastAtMost(starts.length, (at) => starts[at], offset)];
    if (rest !== undefined)
      set.opaque = notes.notUnderstood(lineAt(text.length - rest.length), rest);
    for (const element of elements) {
      try {
        const value = this.usesValues ? element.value : undefined;
        set.elements.push({
          ...readElement({ ...element, value }, types),
          line: lineAt(element.offset),
        });
      } catch (error) {
        if (!(error instanceof Unreadable)) throw error;
        if (set.opaque?.reason !== 'syntax')
          set.opaque = notes.notUnderstood(lineAt(element.offset), error.text);
      }
    }
  }
}

/** Whether this can be one line of a chain or a set, as nft prints it. */
export function isLineOfBlock(text: string): boolean {
  if (/^type \w+ hook /.test(text)) return ATTACHMENT.test(text) && POLICY.test(text);
  const keyType = KEY_TYPE.exec(text);
  if (keyType)
    return (
      keyType[1].split(' . ').every(declaredType) &&
      !/: \w+ \w+$/.test(text.replace(/^typeof .*/, ''))
    );
  if (isUnderstood((trial) => readRule(text, 0, trial))) return true;
  const elements = text.replace(`${ELEMENTS}{`, '').replace(/[,}]$/, '');
  return parseElements(`{ ${elements} }`).rest === undefined;
}
