import { epochStamp, findStamp, type Stamp } from '../base/time';
import { detached } from '../base/words';

/** Zone numbers by owner: a port, or a datapath with `_snat` or `_dnat`. */
export type Owners = Map<string, number>;

export interface ZoneChange {
  zone: number;
  owner: string;
  /** The zone was taken from the owner, and not given to it. */
  released: boolean;
  /** The database's history shows no owner of the zone before this one. */
  isFirstOwner?: boolean;
}

/** An owner that is a router or a switch, and not a port. */
export interface Datapath {
  name: string;
  /** Before OVN 23.06.1, a datapath goes by its UUID. */
  isUuid: boolean;
  nat: string;
}

export function datapathOf(owner: string): Datapath | undefined {
  const [, name, nat] = /^(.*)_([sd]nat)$/.exec(owner) ?? [];
  return nat ? { name, nat, isUuid: /^[\da-f]{8}-[\da-f-]{27}$/.test(name) } : undefined;
}

export const isUuidOwner = (owner: string): boolean => datapathOf(owner)?.isUuid ?? false;

/** The fix for datapath UUIDs renames each owner once, and that flushes nothing. */
function isRename(changes: readonly ZoneChange[]): boolean {
  if (changes.length !== 2) return false;
  const [one, other] = changes.map(({ owner }) => datapathOf(owner));
  return !!one && !!other && one.nat === other.nat && one.isUuid !== other.isUuid;
}

/** A zone has one owner before a change and one after it. Many more are a damaged record. */
const MOST_CHANGES_OF_A_ZONE = 8;

/** Those of the changes in which a zone changed hands, zone by zone. */
function handovers(changes: readonly ZoneChange[]): ZoneChange[] {
  const byZone = new Map<number, ZoneChange[]>();
  for (const change of changes) {
    const ofZone = byZone.get(change.zone) ?? [];
    if (ofZone.length < MOST_CHANGES_OF_A_ZONE) byZone.set(change.zone, [...ofZone, change]);
  }
  return [...byZone.values()].filter((ofZone) => !isRename(ofZone)).flat();
}

export function handoversBetween(before: Owners, after: Owners): ZoneChange[] {
  const onlyIn = (own: Owners, other: Owners): ZoneChange[] =>
    [...own]
      .filter(([owner, zone]) => other.get(owner) !== zone)
      .map(([owner, zone]) => ({ zone, owner, released: own === before }));
  return handovers([...onlyIn(before, after), ...onlyIn(after, before)]);
}

const OWNER_AND_ZONE = /"?ct-zone-([^"=\s]{1,300})"?(?:="?|", ?")(\d{1,5})"?/g;
const QUOTED_START = 80;

/** For each zone, the part of a line that gives its owner. A zone that was given up may have none. */
export function quotationOf(line: string): (zone: number) => string {
  const pairs = new Map(
    [...line.matchAll(OWNER_AND_ZONE)].map(([pair, , zone]) => [Number(zone), pair]),
  );
  return (zone) => detached(pairs.get(zone) ?? line.trim().slice(0, QUOTED_START));
}

export function ownersIn(line: string): Owners {
  const pairs = [...line.matchAll(OWNER_AND_ZONE)];
  return new Map(pairs.map(([, owner, zone]) => [detached(owner), Number(zone)]));
}

interface Transaction {
  time?: Stamp;
  /** Compaction, or a backup, folds history into one record. */
  isCompaction: boolean;
  /** Before OVS 2.15 every record holds the whole column. */
  isDiff: boolean;
}

const MILLISECOND_DIGITS = 13;

function rawTransaction(line: string): Transaction | undefined {
  const date = /"_date": ?(\d{10,13})/.exec(line)?.[1];
  // Other tables and databases have keys of this form too, such as `ct-zone-limit`.
  if (!date || !line.includes('"Bridge"')) return undefined;
  return {
    time: epochStamp(Number(date) * (date.length < MILLISECOND_DIGITS ? 1000 : 1)),
    isCompaction: /"_comment": ?"(?:compacting|produced by)/.test(line),
    isDiff: /"_is_diff": ?true/.test(line),
  };
}

/**
 * Follows the bridge's `external_ids` through OVS's conf.db, raw or from `ovsdb-tool show-log`.
 * ovn-controller writes a zone's key once the switch has acknowledged its flush, both on giving a
 * zone and on taking it away.
 */
export class ZoneRecords {
  private owners: Owners = new Map();
  private readonly everOwned = new Set<number>();
  /** What show-log said before the line with the keys. */
  private shown?: Transaction;

  /** For lines of show-log that hold no key. */
  noteContext(line: string): void {
    if (line.startsWith('record ')) {
      const time = findStamp(line);
      this.shown = {
        // show-log prints UTC without saying so.
        time: time && { ...time, zoned: true },
        isCompaction: line.includes('compacting'),
        isDiff: false,
      };
    } else if (this.shown && line.includes('table Bridge')) {
      this.shown.isDiff = line.trimEnd().endsWith('diff:');
    }
  }

  /** Undefined when the line is no record of a transaction. */
  read(line: string): { time?: Stamp; changes: ZoneChange[] } | undefined {
    const shown = /^\s*external_ids=/.test(line) ? this.shown : undefined;
    const transaction = rawTransaction(line) ?? shown;
    if (!transaction) return undefined;
    const { time, isCompaction, isDiff } = transaction;
    const listed = ownersIn(line);
    const changes = isDiff && !isCompaction ? this.applyDiff(listed) : this.replace(listed);
    for (const change of changes) change.isFirstOwner = !this.everOwned.has(change.zone);
    for (const zone of listed.values()) this.everOwned.add(zone);
    return { time, changes: isCompaction ? [] : changes };
  }

  private replace(listed: Owners): ZoneChange[] {
    const changes = handoversBetween(this.owners, listed);
    this.owners = listed;
    return changes;
  }

  /** A diff lists the keys that were added, changed and removed alike. */
  private applyDiff(listed: Owners): ZoneChange[] {
    const changes: ZoneChange[] = [];
    const zonesLeft: ZoneChange[] = [];
    for (const [owner, zone] of listed) {
      const old = this.owners.get(owner);
      const released = old === zone;
      changes.push({ zone, owner, released });
      if (released) this.owners.delete(owner);
      else this.owners.set(owner, zone);
      if (old !== undefined && !released) zonesLeft.push({ zone: old, owner, released: true });
    }
    return handovers([...changes, ...zonesLeft]);
  }
}
