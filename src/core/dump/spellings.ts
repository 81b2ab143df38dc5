import { mix } from '../model/row-index';

/** Length, code and up to 48 bytes in 12 words, padded to one cache line. */
const WIDTH = 16;
const LONGEST = 48;
/** 16 MB. A table with more addresses than fit is still read right, with more of them parsed twice. */
const MOST_SLOTS = 2 ** 18;

/** Remembers the codes of IPv6 addresses by their bytes, so that a known one costs neither a string nor a parse. */
export class Spellings {
  private cells = new Int32Array(64 * WIDTH);
  private readonly words = new Int32Array(LONGEST / 4);
  private misses = 0;

  /** `parse` gives the code of the bytes from one offset up to another. */
  constructor(private readonly parse: (from: number, to: number) => number | undefined) {}

  codeOf(view: DataView, from: number, to: number): number | undefined {
    const { cells, words } = this;
    const length = to - from;
    if (length === 0 || length > LONGEST) return undefined;
    const count = (length + 3) >> 2;
    for (let word = 0; word < count; word++) words[word] = view.getInt32(from + 4 * word, true);
    words[count - 1] &= -1 >>> (8 * (4 * count - length));
    let hash = 0;
    for (let word = 0; word < count; word++) hash = mix(hash, words[word]);
    const slot = (mix(hash, 0) * WIDTH) & (cells.length - 1);
    let same = 0;
    while (same < count && cells[slot + 2 + same] === words[same]) same++;
    if (same === count && cells[slot] === length) return cells[slot + 1];

    const code = this.parse(from, to);
    if (code === undefined) return undefined;
    cells[slot] = length;
    cells[slot + 1] = code;
    for (let word = 0; word < count; word++) cells[slot + 2 + word] = words[word];
    const slots = cells.length / WIDTH;
    if (++this.misses > slots / 2 && slots < MOST_SLOTS) this.cells = new Int32Array(cells.length * 8);
    return code;
  }
}
