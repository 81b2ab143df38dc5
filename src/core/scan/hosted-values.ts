// The values that the machine leaves to JavaScript: they need the table's texts, or a calendar.
import type { TableBuilder } from '../formats/rows/table-builder';
import { isPlainIpv6 } from '../table/addresses';
import { hashWords, NONE } from '../table/hash-table';
import { KeyMap } from '../table/key-map';
import { setExtra } from '../table/table';
import { TextKind } from '../table/text-list';
import { EMPTY } from '../table/values';
import { NO_MATCH } from './layout';
import type { Host, Machine } from './machine';
import type { ScanStep } from './step';
import { Times } from './times';

/** No address that the machine asks about is longer. */
const MOST_ADDRESS_WORDS = 12;
/** Past this many, addresses are still read right, but parsed each time. */
const MOST_OTHER_SPELLINGS = 2 ** 22;
/** 128 bits, with the character after them. */
const LONGEST_LABELS = 35;
const HEX_LABELS = /^0x[\da-f]+(?=[^\da-f])/;

export class HostedValues implements Host {
  /** The codes of the addresses that are not printed as the table's texts have them. */
  private readonly otherSpellings = new KeyMap();
  private readonly addressWords = new Int32Array(MOST_ADDRESS_WORDS);
  private readonly times = new Times();

  constructor(
    private readonly builder: TableBuilder,
    private readonly steps: readonly ScanStep[],
  ) {}

  codeOfAddress(machine: Machine, from: number, end: number): number {
    const { addressWords: words, otherSpellings, builder } = this;
    const count = this.pack(machine.view, from, end);
    const known = otherSpellings.size > 0 ? otherSpellings.get(words, count) : undefined;
    if (known !== undefined) return known;
    const { texts } = builder;
    const hash = hashWords(words, 0, count);
    const index = texts.indexOf(words, 0, count, hash);
    if (index !== NONE && texts.list.kinds[index] === Number(TextKind.IPV6)) return EMPTY - index;

    const text = machine.textAt(from, end);
    if (isPlainIpv6(text)) return texts.add(words, 0, count, hash, TextKind.IPV6);
    const code = builder.address(text);
    const hasRoom = otherSpellings.size < MOST_OTHER_SPELLINGS;
    if (code !== undefined && hasRoom) otherSpellings.set(words, count, code);
    return code ?? NO_MATCH;
  }

  readText(machine: Machine, from: number, stepId: number, row: number): number {
    const { timeLayout, rule, cells = 0 } = this.steps[stepId];
    const { floats } = machine;
    const text = timeLayout
      ? machine.textAt(from, from + timeLayout.length)
      : HEX_LABELS.exec(machine.textAt(from, from + LONGEST_LABELS))?.[0];
    if (text === undefined) return NO_MATCH;
    const value = timeLayout ? this.times.read(text, timeLayout) : this.builder.noteIndex(text);
    if (value === undefined) return NO_MATCH;
    if (rule?.extra) setExtra(floats, cells / floats.BYTES_PER_ELEMENT + row, value);
    return from + text.length;
  }

  /** Fills `addressWords` as the table's texts are packed, and returns how many it took. */
  private pack(view: DataView, from: number, end: number): number {
    const last = (end - from) >> 2;
    for (let index = 0; index <= last; index++) {
      this.addressWords[index] = view.getInt32(from + 4 * index);
    }
    // In two steps, because a shift by 32 is none at all.
    const halfShift = 16 - 4 * ((end - from) & 3);
    this.addressWords[last] = (this.addressWords[last] >> halfShift) >> halfShift;
    return last + 1;
  }
}
