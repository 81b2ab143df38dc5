import type { Location } from '../base/problem';
import { textOf } from '../context/network/prefix';
import type { Drop, Rewrite, Translation, Unknown, WayOut } from './rule-check';
import type { Change, Ending, Outcome } from './walk/outcome';

function rewriteOf({ rule, address, ports, unknown, redirected }: Change): Rewrite {
  const spans = typeof address === 'string' ? [] : address;
  const least = spans.at(0)?.least;
  const most = spans.at(-1)?.most;
  return {
    rule,
    address: least === undefined ? undefined : textOf(least),
    lastAddress: most === undefined || most === least ? undefined : textOf(most),
    ports: ports && [ports.least, ports.most],
    unknown,
    redirected,
  };
}

function translationOf({ dnat, snat, exit }: Ending): Translation {
  const name = exit?.interface;
  return {
    dnat: dnat && rewriteOf(dnat),
    snat: snat && rewriteOf(snat),
    exit: typeof name === 'string' ? name : undefined,
  };
}

/** The NAT rules of some endings, DNAT first, each once. */
export function linesOf(endings: readonly Ending[]): Location[] {
  const changes = [...endings.map(({ dnat }) => dnat), ...endings.map(({ snat }) => snat)];
  const lines = changes.flatMap((change) => [change?.rule ?? [], change?.element ?? []].flat());
  return [
    ...new Map(lines.map((location) => [`${location.line} ${location.file}`, location])).values(),
  ];
}

/** What can become of a packet. Many flows share one of these. */
export class WalkResult {
  private ways?: WayOut[];
  private described?: { fresh: Translation[]; likely: Translation[]; lines: Location[] };

  constructor(
    readonly outcomes: readonly Outcome[],
    /** Set, with no outcomes, if the walk could not be finished. */
    readonly unknown?: Unknown,
  ) {}

  /** `fresh` has a translation for each outcome, in order. */
  get translations(): { fresh: Translation[]; likely: Translation[]; lines: Location[] } {
    if (this.described) return this.described;
    const endings = this.outcomes.map(({ ending }) => ending);
    const fresh = endings.map(translationOf);
    const likely = fresh.filter((_, at) => this.outcomes[at].likely);
    this.described = { fresh, likely, lines: linesOf(endings) };
    return this.described;
  }

  /** The certain drop, else the likeliest of those that may happen. */
  get drop(): Drop | undefined {
    const rank = ({ unknown, likely }: Outcome): number => Number(likely) + Number(!unknown);
    const dropping = this.outcomes.filter(({ ending }) => ending.drop);
    // Among equals, the last is the one that the packet meets when no unknown test matches.
    const best = dropping.toSorted((a, b) => rank(a) - rank(b)).at(-1);
    const isEveryWay = dropping.length === this.outcomes.length;
    return (
      best?.ending.drop && { ...best.ending.drop, unknown: isEveryWay ? undefined : best.unknown }
    );
  }

  /** The rule that may exempt the packet from tracking. */
  get notrack(): Location | undefined {
    return this.outcomes.find(({ ending }) => ending.notrack)?.ending.notrack;
  }

  /** Every interface that the packet is likely to leave by. None if any of them is not known. */
  get waysOut(): readonly WayOut[] {
    return (this.ways ??= this.findWaysOut());
  }

  private findWaysOut(): WayOut[] {
    const ways: WayOut[] = [];
    for (const { ending, likely, unknown } of this.outcomes) {
      const { exit } = ending;
      if (!likely) continue;
      if (!exit || typeof exit.interface !== 'string' || unknown) return [];
      const { route, routeRule, assumesNoPolicy, masquerade } = exit;
      const address = masquerade === undefined ? undefined : textOf(masquerade);
      ways.push({ interface: exit.interface, address, route, routeRule, assumesNoPolicy });
    }
    return ways;
  }
}
