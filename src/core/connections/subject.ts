import type { Dump } from '../dump/dumps';
import {
  hasDump,
  type DumpSnapshot,
  type Investigation,
  type Node,
} from '../investigation/investigation';
import { groupRows, type Groups } from '../table/groups';
import type { Table } from '../table/table';
import { Paths } from './hops/paths';

/** Fewer lines than this are more likely a grep than a node's table. */
const SMALLEST_WHOLE_TABLE = 100;

/** Lets checks share costly work, such as a comparison. */
class Sharing {
  private readonly results = new Map<unknown, unknown>();

  /** The result of `work`, which runs once for each subject. It must be a top-level function. */
  shared<Result>(work: (subject: this) => Result): Result {
    if (!this.results.has(work)) this.results.set(work, work(this));
    return this.results.get(work) as Result;
  }
}

function byService({ table }: SnapshotSubject): Groups {
  const { size, original, zone, protocol } = table;
  return groupRows(size, [original.dst, original.dport, zone, protocol]);
}

/** One node's latest dump, as a check sees it. */
export class SnapshotSubject extends Sharing {
  readonly dump: Dump;
  readonly table: Table;

  constructor(
    readonly investigation: Investigation,
    readonly node: Node,
    readonly snapshot: DumpSnapshot,
    /** The same node's dumps before this one, oldest first. */
    readonly earlier: readonly DumpSnapshot[],
  ) {
    super();
    this.dump = snapshot.dump;
    this.table = snapshot.dump.table;
  }

  /** Large enough, and not known to be filtered, for its shares to describe the node's table. */
  get whole(): boolean {
    const { table, partial, notSnapshot } = this.dump;
    return table.size >= SMALLEST_WHOLE_TABLE && !partial && !notSnapshot;
  }

  /** Some dump of the node has entries. A node with none may track nothing, and is no evidence. */
  get tracks(): boolean {
    return [this.snapshot, ...this.earlier].some(({ dump }) => dump.table.size > 0);
  }

  /** Every row, by zone, protocol and what its client dialled. */
  get services(): Groups {
    return this.shared(byService);
  }
}

/** The whole investigation, as a check sees it. */
export class Subject extends Sharing {
  /** One for each node that has a dump. */
  readonly latest: readonly SnapshotSubject[];
  private readonly pathsByAge = new Map<number, Paths>();
  /** By dump, how many of its node's dumps are later. */
  private readonly ages = new Map<DumpSnapshot, number>();

  constructor(readonly investigation: Investigation) {
    super();
    this.latest = investigation.nodes.flatMap((node) => {
      const dumps = node.snapshots.filter(hasDump);
      for (const [index, dump] of dumps.entries()) this.ages.set(dump, dumps.length - 1 - index);
      const last = dumps.pop();
      return last ? new SnapshotSubject(investigation, node, last, dumps) : [];
    });
  }

  /** The paths through every node's latest dump. */
  get paths(): Paths {
    return this.pathsOfAge(0);
  }

  /** The paths through a snapshot, and the other nodes' snapshots of the same round. */
  pathsAt(snapshot: DumpSnapshot): Paths {
    const age = this.ages.get(snapshot);
    return age === undefined ? new Paths([snapshot]) : this.pathsOfAge(age);
  }

  /** Rounds are counted back from the last, which every node has. */
  private pathsOfAge(age: number): Paths {
    const known = this.pathsByAge.get(age);
    if (known) return known;
    const round = [...this.ages].filter(([, own]) => own === age).map(([dump]) => dump);
    const paths = new Paths(round);
    this.pathsByAge.set(age, paths);
    return paths;
  }
}
