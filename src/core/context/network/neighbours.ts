// `ip neigh`, for either family.
import { canonicalAddress } from '../../table/values';
import { MOST_ROWS, TOO_MANY_ROWS, unreadLine, type ContextKind, type ContextLine } from '../kind';
import type { SectionReader, SectionStart } from '../kind';
import { maskLocation } from '../masks';
import { isElision } from '../text/lines';
import { LineWidths } from '../text/wrapping';
import { NEIGHBOUR_STATES, type Neighbour, type NeighbourList } from './model';

const ADDRESS = '(?<address>[\\da-f]*[.:][\\da-f.:]+)';
/** `ip neigh show dev eth0` leaves the interface out. `-s` adds figures before the state. */
const NEIGHBOUR = new RegExp(
  `^${ADDRESS}(?: +dev (?<device>\\S+))?(?: +lladdr (?<hardware>[\\da-f.:]+))?(?: +[a-z\\d_/ ]+?)? +(?<state>${NEIGHBOUR_STATES.join('|')})(?: +proto \\w+)?$`,
);
const BEGINNING = new RegExp(`^${ADDRESS} +(?:dev \\S+ +)?lladdr\\b`);
/** It says for whom the node answers, and nothing of who answers it. */
const PROXY = new RegExp(`^${ADDRESS} +dev \\S+ +proxy$`);

class NeighbourReader implements SectionReader<NeighbourList> {
  private readonly lines: ContextLine[] = [];
  private readonly widths = new LineWidths();

  constructor(private readonly start: SectionStart) {}

  take({ text, number }: ContextLine): boolean {
    if (text === '' || isElision(text) || PROXY.test(text)) return true;
    if (!this.joins(text)) {
      if (!NEIGHBOUR.test(text) && !BEGINNING.test(text)) return false;
      this.lines.push({ text, number });
    }
    this.widths.note(text);
    return true;
  }

  finish(): NeighbourList {
    const { problems } = this.start;
    if (this.lines.length > MOST_ROWS) problems.add(this.lines[MOST_ROWS].number, TOO_MANY_ROWS);
    const lines = this.lines.slice(0, MOST_ROWS);
    return { neighbours: lines.flatMap((line) => this.neighbourIn(line) ?? []) };
  }

  /** Takes the rest of a wrapped line. */
  private joins(text: string): boolean {
    const last = this.lines.at(-1);
    if (!last || NEIGHBOUR.test(last.text) || !this.widths.mayBeRest(text)) return false;
    const glues = this.widths.mayBeMidWord ? ['', ' '] : [' '];
    const whole = glues.map((glue) => last.text + glue + text).find((each) => NEIGHBOUR.test(each));
    last.text = whole ?? last.text;
    return whole !== undefined;
  }

  private neighbourIn({ text, number }: ContextLine): Neighbour | undefined {
    const { file, command = '', problems } = this.start;
    const cells: Partial<Record<string, string>> = NEIGHBOUR.exec(text)?.groups ?? {};
    const address = canonicalAddress(cells.address ?? '');
    const state = NEIGHBOUR_STATES.find((each) => each === cells.state);
    if (!address || !state) {
      problems.add(number, unreadLine('a neighbour', text));
      return undefined;
    }
    return {
      address,
      interface: cells.device ?? /\bdev (\S+)/.exec(command)?.[1],
      hardwareAddress: cells.hardware,
      state,
      location: { file, line: number },
    };
  }
}

export const neighbours: ContextKind<NeighbourList> = {
  title: 'neighbours',
  recognize: (text) => NEIGHBOUR.test(text) || BEGINNING.test(text),
  read: (start) => new NeighbourReader(start),
  anonymize: (list, masks) => ({
    neighbours: list.neighbours.map((neighbour) => ({
      ...neighbour,
      address: masks.address(neighbour.address),
      interface: neighbour.interface && masks.name('interface', neighbour.interface),
      hardwareAddress:
        neighbour.hardwareAddress && masks.name('hardware', neighbour.hardwareAddress),
      location: maskLocation(neighbour.location, masks),
    })),
  }),
};
