// Who owns each zone (`ct-zone-list`, or br-int's `external_ids`), and how many entries it may hold (`dpctl/ct-get-limits`).
import type { Location } from '../../base/problem';
import { detached } from '../../base/words';
import { ownersIn } from '../../logs/zone-records';
import type { ContextKind } from '../kind';
import { maskLocation } from '../masks';

/** By zone: a port's name, or a datapath's with `_dnat` or `_snat`. */
export type ZoneOwners = [zone: number, owner: string][];

const OWNER_LINE = /^(\S{1,300}) +(\d{1,5})$/;

const BRIDGE_IDS = /^(?:external_ids *: )?\{.*ct-zone-/;

/** A list in a file of its own is read as a log, since two of them show a flush. */
export const zones: ContextKind<ZoneOwners> = {
  title: "zones' owners",
  sharesLines: true,
  recognize: (text, { file, command = '' }) =>
    (command || file).includes('ct-zone-list')
      ? OWNER_LINE.test(text)
      : command.includes('ovs-vsctl') && BRIDGE_IDS.test(text),
  read() {
    const owners: ZoneOwners = [];
    return {
      take({ text }) {
        if (BRIDGE_IDS.test(text)) {
          for (const [owner, zone] of ownersIn(text)) owners.push([zone, owner]);
          return true;
        }
        const [, owner, zone] = OWNER_LINE.exec(text) ?? [];
        if (owner) owners.push([Number(zone), detached(owner)]);
        return Boolean(owner);
      },
      finish: () => owners,
    };
  },
  anonymize: (owners, masks) => owners.map(([zone, owner]) => [zone, masks.zoneOwner(owner)]),
};

export interface ZoneLimit {
  /** Undefined for the limit of every zone that has none of its own. */
  zone?: number;
  /** 0 is no limit. */
  limit: number;
  /** It leaves out the entries that are older than the limit. */
  count?: number;
  location: Location;
}

const LIMIT_LINE = /^(?:default limit=(\d+)|zone=(\d+),limit=(\d+),count=(\d+))$/;

export const zoneLimits: ContextKind<ZoneLimit[]> = {
  title: "zones' limits",
  recognize: (text) => LIMIT_LINE.test(text),
  read({ file }) {
    const limits: ZoneLimit[] = [];
    return {
      take({ text, number }) {
        const match = LIMIT_LINE.exec(text);
        if (!match) return text === '';
        const [byDefault, zone, limit, count] = match.slice(1).map(Number);
        const location = { file, line: number };
        limits.push(match[1] ? { limit: byDefault, location } : { zone, limit, count, location });
        return true;
      },
      finish: () => limits,
    };
  },
  anonymize: (limits, masks) =>
    limits.map((limit) => ({ ...limit, location: maskLocation(limit.location, masks) })),
};
