import type { Comparison } from '../compare/comparison';
import { entryOfFlow } from '../compare/pairing/flow-ids';
import { VERDICTS, type Verdict } from '../compare/verdicts/verdicts';
import { dialledAt } from '../connections/ends';
import { Names } from '../context/names/names';
import { lastAtMost } from '../table/table';
import { describeFlow, type Shift } from '../wording/flow';
import { groupHeading, type FlowGroups, type GroupHeading } from './flow-groups';
import { partiesOf, translationsOf, type Party, type ShownNat } from './party';

export type FlowRow =
  | ({ kind: 'group'; group: number; open: boolean; name?: string } & GroupHeading)
  | {
      kind: 'flow';
      id: number;
      /** Its place in its group, from 1. */
      position: number;
      verdict: Verdict;
      client: Party;
      summary: string;
      shift?: Shift;
      /** Without a shift: what it was translated to. */
      translations: ShownNat[];
    };

/** Groups are open or closed as `open` says, except those that are `toggled`. */
interface Folding {
  open: boolean;
  toggled: readonly number[];
}

/** The grouped list as rows: a heading for each group, and the flows of the open ones. */
export class FlowTree {
  /** By group, the index of its heading; one more gives the number of rows. */
  private readonly tops: Int32Array;

  constructor(
    private readonly comparison: Comparison,
    private readonly groups: FlowGroups,
    { open, toggled }: Folding,
    private readonly names = new Names(),
  ) {
    const { starts } = groups;
    const exceptions = new Set(toggled);
    this.tops = new Int32Array(starts.length);
    for (let group = 0; group + 1 < starts.length; group++) {
      const isOpen = open !== exceptions.has(group);
      const flows = isOpen ? starts[group + 1] - starts[group] : 0;
      this.tops[group + 1] = this.tops[group] + 1 + flows;
    }
  }

  get length(): number {
    return this.tops[this.tops.length - 1];
  }

  /** The row of a flow or, if its group is closed, of that group; -1 when it is not listed. */
  indexOf(id: number): number {
    const { ids, starts } = this.groups;
    const at = ids.indexOf(id);
    if (at < 0) return -1;
    const group = lastAtMost(starts.length, (index) => starts[index], at);
    return this.tops[group] + (this.isOpen(group) ? 1 + at - starts[group] : 0);
  }

  rowAt(index: number): FlowRow {
    const { tops } = this;
    const group = lastAtMost(tops.length, (each) => tops[each], index);
    const position = index - tops[group];
    return position === 0 ? this.headingOf(group) : this.flowAt(group, position);
  }

  private headingOf(group: number): FlowRow {
    const { comparison, groups, names } = this;
    const { table, row } = entryOfFlow(comparison.pairing, groups.ids[groups.starts[group]]);
    return {
      kind: 'group',
      group,
      open: this.isOpen(group),
      name: names.nameOf(dialledAt(table, row).address),
      ...groupHeading(comparison, groups, group),
    };
  }

  private flowAt(group: number, position: number): FlowRow {
    const { comparison, groups, names } = this;
    const id = groups.ids[groups.starts[group] + position - 1];
    const { table, row } = entryOfFlow(comparison.pairing, id);
    return {
      kind: 'flow',
      id,
      position,
      verdict: VERDICTS[comparison.verdicts[id]],
      client: partiesOf(table, row, names).client,
      translations: translationsOf(table, row, names),
      ...describeFlow(comparison, id),
    };
  }

  private isOpen(group: number): boolean {
    return this.tops[group + 1] - this.tops[group] > 1;
  }
}
