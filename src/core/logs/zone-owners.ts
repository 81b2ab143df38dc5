import { detached } from '../base/words';
import { ownersIn, quotationOf, type Owners } from './zone-records';

const ZONE_LIST_LINE = /^\s*([^\s|=]{1,300}) +(\d{1,5})\s*$/;
const BRIDGE_LISTING = /^\s*(?:external_ids\s*:|\{ct-zone-)/;
const OWNER_LINE = /\b(restoring|assigning|removing) ct zone (\d+) for '([^']{1,300})'/;
const RENAME_LINE = /\bct zone (\d+) replace uuid name/;
/** A rename's two other lines come in the same recompute, among the debug lines of every flow. */
const RENAME_LINES = 5000;

/** Who held which zone, as one file tells it. */
export interface Ownership {
  /** As of the last line that says so. */
  owners: Owners;
  /** Where each zone stands, if all are listed at one moment, as by `ct-zone-list` and `list bridge`. */
  listing?: Map<number, { line: number; text: string }>;
}

/** Follows the zones' owners through ovn-controller's log, `ct-zone-list` or `list bridge`. */
export class OwnerReader {
  private told: Ownership = { owners: new Map() };
  private readonly zoneList: Ownership = { owners: new Map() };
  private linesBesideList = 0;
  /** By zone, the line on which its owner was renamed. */
  private readonly renames = new Map<number, number>();

  assign(owner: string, zone: number): void {
    this.told.owners.set(detached(owner), zone);
  }

  /** For a line with no time, which may be one of `ct-zone-list`. */
  readBareLine(text: string, line: number): void {
    const [, owner, zone] = ZONE_LIST_LINE.exec(text) ?? [];
    if (!owner) {
      if (text.trim()) this.linesBesideList++;
      return;
    }
    this.zoneList.owners.set(detached(owner), Number(zone));
    this.zoneList.listing ??= new Map();
    this.zoneList.listing.set(Number(zone), { line, text: detached(text.trim()) });
  }

  readBridgeListing(text: string, line: number): void {
    if (!BRIDGE_LISTING.test(text)) return;
    const owners = ownersIn(text);
    const quote = quotationOf(text);
    const listing = new Map(
      [...owners.values()].map((zone) => [zone, { line, text: quote(zone) }]),
    );
    this.told = { owners, listing };
  }

  /**
   * Answers whether the line is part of a rename. Up to OVN 24.03, a "removing" and an "assigning"
   * follow each rename, with no flush.
   */
  readMessage(message: string, line: number): boolean {
    if (!message.includes('ct zone')) return false;
    const renamedZone = RENAME_LINE.exec(message)?.[1];
    if (renamedZone) this.renames.set(Number(renamedZone), line);
    const [, verb, zoneText, owner] = OWNER_LINE.exec(message) ?? [];
    if (!owner) return false;

    const zone = Number(zoneText);
    if (verb !== 'removing' || !this.told.owners.has(owner)) this.assign(owner, zone);
    const renameLine = this.renames.get(zone);
    if (verb === 'assigning') this.renames.delete(zone);
    return renameLine !== undefined && line - renameLine < RENAME_LINES;
  }

  /** `isLog`: the file has times or flushes, so a name and a number on a line are no zone list. */
  finish(isLog: boolean): Ownership {
    const isZoneList = !isLog && this.zoneList.owners.size > this.linesBesideList;
    return isZoneList ? this.zoneList : this.told;
  }
}
