import { remembered } from '../base/lists';
import type { Problem } from '../base/problem';
import type { SnapshotSubject } from '../connections/subject';
import {
  hasDump,
  latestLogTime,
  type DumpSnapshot,
  type Investigation,
  type Node,
} from '../investigation/investigation';
import { assumptions } from '../logs/gather';
import { ZoneNames } from '../logs/zone-names';
import { compare, type Comparison } from './comparison';
import { catalogOf, type Catalog } from './links/catalog';
import { withoutTornDumps } from './torn-dumps';

/** One node's dumps in time, with its logs. Any two of them can be compared, and are so once. */
export class Series {
  /** Earliest first. */
  readonly snapshots: readonly DumpSnapshot[];
  readonly catalog: Catalog;
  readonly zoneNames: ZoneNames;
  /** Hosts to choose from, when the logs mix them. */
  readonly hosts: string[];
  readonly problems: readonly Problem[];
  private readonly compared = new Map<DumpSnapshot, Map<DumpSnapshot, Comparison>>();

  constructor(
    readonly investigation: Investigation,
    readonly node: Node,
  ) {
    const { options } = investigation;
    const { logs, flushes, hostChoice: choice } = node;
    this.catalog = catalogOf(logs, flushes, choice.isRightHost, options);
    this.snapshots = withoutTornDumps(node.snapshots.filter(hasDump), this.catalog);
    this.zoneNames = new ZoneNames(logs, node.snapshots);
    this.hosts = choice.hosts;
    const latest = latestLogTime(investigation.snapshots);
    this.problems = [...choice.problems, ...assumptions(logs, options, latest)];
  }

  between(before: DumpSnapshot, after: DumpSnapshot): Comparison {
    const fromBefore = remembered(this.compared, before, () => new Map());
    return remembered(fromBefore, after, () => compare(this, before, after));
  }

  /** Each dump compared with the next. */
  get neighbours(): Comparison[] {
    const { snapshots } = this;
    return snapshots.slice(1).map((after, index) => this.between(snapshots[index], after));
  }

  /**
   * With three dumps or more, the first compared with the last. An entry that one step loses and
   * the next makes again with another NAT shows in neither.
   */
  get overall(): Comparison | undefined {
    const { snapshots } = this;
    return snapshots.length > 2
      ? this.between(snapshots[0], snapshots[snapshots.length - 1])
      : undefined;
  }

  /** The neighbours, and then the overall comparison. */
  get steps(): Comparison[] {
    const { neighbours, overall } = this;
    return overall ? [...neighbours, overall] : neighbours;
  }
}

/** Findings, the timeline and the panels all ask for the same comparisons. */
const known = new WeakMap<Node, Series>();

export function seriesOf(investigation: Investigation, node: Node): Series {
  return remembered(known, node, () => new Series(investigation, node));
}

export const seriesAt = ({ investigation, node }: SnapshotSubject): Series =>
  seriesOf(investigation, node);
