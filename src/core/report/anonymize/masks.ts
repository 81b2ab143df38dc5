import { remembered } from '../../base/lists';
import { sentenceOf, type Part, type Sentence } from '../../base/sentence';
import type { Masks, NameKind } from '../../context/masks';
import { INNER_INTERFACE, IPVS_INTERFACE } from '../../context/rules/well-known';
import { gatewayOf } from '../../logs/zone-names';
import { datapathOf } from '../../logs/zone-records';
import { mapColumns, withoutExtras, type Table } from '../../table/table';
import { mapTexts, Texts } from '../../table/texts';
import type { TextList } from '../../table/text-list';
import { canonicalAddress, isText } from '../../table/values';
import { AddressMask, type KeyedHash } from './addresses';

export type FileKind = 'dump' | 'log' | 'input';

/** The replacement for each value that identifies a network. It is the same throughout a report. */
export class KeyedMasks implements Masks {
  private readonly addresses: AddressMask;
  private readonly numbers = new Map<string, Map<string, number>>();
  private readonly files = new Map<string, string>();
  private readonly tables = new Map<Table, Table>();
  private readonly textLists = new Map<TextList, TextList>();

  constructor(hash: KeyedHash) {
    this.addresses = new AddressMask(hash);
  }

  /** Also takes a placeholder that stands for an address, which may itself be a name. */
  address(text: string): string {
    if (text === '') return text;
    if (canonicalAddress(text) !== undefined) return this.addresses.address(text);
    // A colon is what makes an entry count as IPv6.
    return `<masked${text.includes(':') ? ':' : '-'}${this.numberOf('placeholder', text)}>`;
  }

  prefix(prefix: string): string {
    return this.addresses.prefix(prefix);
  }

  name(kind: NameKind | 'name' | 'boot' | 'snapshot', name: string): string {
    return kind === 'interface' ? this.interfaceName(name) : `${kind}-${this.numberOf(kind, name)}`;
  }

  /** A short name and a full one stay related, so that they still are one host. */
  host(name: string): string {
    const labels = name.toLowerCase().split('.');
    const masked = labels.map((_, index) => {
      const number = this.numberOf(`label ${index}`, labels.slice(0, index + 1).join('.'));
      return index === 0 ? `host-${number}` : `d${number}`;
    });
    return masked.join('.');
  }

  /** A file is named for the kind that it is first given as. */
  file(name: string, kind: FileKind = 'input'): string {
    return remembered(this.files, name, () => `${kind}-${this.numberOf(kind, name)}`);
  }

  /** Keeps the kind of a zone's owner, which verdicts rest on. */
  zoneOwner(owner: string): string {
    const datapath = datapathOf(owner);
    const nat = datapath ? `_${datapath.nat}` : '';
    const gateway = gatewayOf(owner);
    if (gateway) return `GR_router-${this.numberOf('router', gateway)}${nat}`;
    if (!datapath) return this.name('port', owner);
    const number = this.numberOf('datapath', datapath.name);
    if (!datapath.isUuid) return `datapath-${number}${nat}`;
    return `${String(number).padStart(8, '0')}-0000-0000-0000-000000000000${nat}`;
  }

  sentence({ code, parts }: Pick<Sentence, 'code' | 'parts'>): Sentence {
    return sentenceOf(
      code,
      parts.map((part) => this.part(part)),
    );
  }

  table(table: Table): Table {
    return remembered(this.tables, table, () => this.maskTable(table));
  }

  /** Names that begin alike still do, since a rule can say `wan+`. */
  private interfaceName(name: string): string {
    if (name === IPVS_INTERFACE) return name;
    const kept = INNER_INTERFACE.exec(name)?.[0] ?? '';
    let masked = kept || 'if-';
    for (let at = kept.length; at < name.length; at++) {
      const digits = this.numberOf(`after ${name.slice(0, at)}`, name[at]).toString(36);
      masked += digits.length === 1 ? digits : `_${digits}`;
    }
    return masked;
  }

  private part(part: Part): Part {
    if (typeof part === 'string') return part;
    switch (part.kind) {
      case 'quote':
        return { ...part, text: '…' };
      case 'name':
        return { ...part, text: this.name('name', part.text) };
      default:
        return { ...part, text: this[part.kind](part.text) };
    }
  }

  /** Texts are replaced in their list, so the codes that point into it stay as they are. */
  private maskTable(table: Table): Table {
    const texts = remembered(this.textLists, table.texts, () =>
      mapTexts(table.texts, (text) => this.address(text)),
    );
    const masked = mapColumns(
      withoutExtras(table, ['labels', 'helper', 'secctx', 'program']),
      (column, key) =>
        key === 'src' || key === 'dst'
          ? (this.maskIpv4(column as Int32Array) as typeof column)
          : column,
    );
    return { ...masked, texts, notes: new Texts().list };
  }

  private maskIpv4(codes: Int32Array): Int32Array {
    const masked = codes.slice();
    for (let row = 0; row < codes.length; row++) {
      if (!isText(codes[row])) masked[row] = this.addresses.ipv4(codes[row]);
    }
    return masked;
  }

  private numberOf(kind: string, name: string): number {
    const known = remembered(this.numbers, kind, () => new Map<string, number>());
    return remembered(known, name, () => known.size + 1);
  }
}
