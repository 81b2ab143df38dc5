// `kubectl get -o yaml`. Each document is a section of its own.
import { say } from '../../../base/sentence';
import type { ContextForm, ContextLine, SectionReader, SectionStart } from '../../kind';
import { isElision } from '../../text/lines';
import { DocumentLines, namesInDocument } from './document';
import { asPart } from './extent';
import type { NameList } from '../model';
import { YamlOutline } from './yaml-outline';
import { YamlShapes } from './yaml-shapes';

const FIRST_LINE =
  /^(?:- )?(?:apiVersion: ["']?(?:[\w.-]+\/)?v\d|kind: ["']?[A-Z]\w+["']?$|addressType: )|^items:$/;
/** What can stand in the first column of a document. Prose such as "Note: …" cannot. */
const TOP_LINE = /^(?:[a-z]\w*:(?: |$)|- +[a-z]\w*:(?: |$)|- +\{|-$)/;

const NOT_YAML = say(
  'unread-context',
)`Not read: this YAML is damaged, or has lost its indentation.`;
const INCOMPLETE = say(
  'cut-context',
)`This YAML is cut short or has lines left out, so it may lack objects and backends.`;

class YamlReader implements SectionReader<NameList> {
  private readonly outline = new YamlOutline();
  private readonly shapes = new YamlShapes();
  /** The lines of the document itself, and of the item that is being read. */
  private readonly ownLines: string[] = [];
  private itemLines: string[] = [];
  private readonly items: unknown[] = [];
  private readonly topKeys = new Set<string>();
  private lines: DocumentLines | undefined;
  /** The items of a list, pasted without the lines above them. */
  private isBareList = false;
  private hasElision = false;

  constructor(private readonly start: SectionStart) {}

  take({ text, number }: ContextLine): boolean {
    if (!this.lines) {
      this.lines = new DocumentLines(this.start.file, number);
      this.isBareList = text.startsWith('-');
      if (this.isBareList) this.outline.prune('items:');
    }
    if (text === '' || text.startsWith('#')) return true;
    if (text.endsWith('..') && isElision(text)) {
      this.hasElision = true;
      return true;
    }
    if (!text.startsWith(' ') && !this.takeTopLine(text)) return false;
    const kept = this.outline.prune(text);
    if (kept === undefined) return true;
    if (this.outline.beginsItem) {
      this.endItem();
      this.lines.noteItem(number);
    }
    this.lines.noteValue(kept.trimStart(), number);
    (this.outline.isInItem ? this.itemLines : this.ownLines).push(kept);
    return true;
  }

  finish(): NameList | undefined {
    const { lines, start, topKeys, items } = this;
    if (!lines) return undefined;
    this.endItem();
    const own = this.shapes.parse(this.ownLines.join('\n'));
    if (own === undefined || items.includes(undefined)) {
      start.problems.add(lines.first, NOT_YAML);
      return undefined;
    }
    const list = namesInDocument(items.length > 0 ? { ...own, items } : own, lines, start);
    // kubectl prints a list's `kind` after its items.
    const isCut = this.isBareList || (topKeys.has('items') && !topKeys.has('kind'));
    if (!list || !(isCut || this.hasElision)) return list;
    start.problems.add(lines.first, INCOMPLETE);
    return asPart(list);
  }

  private endItem(): void {
    if (this.itemLines.length === 0) return;
    const list = this.shapes.parse(this.itemLines.join('\n'));
    this.items.push(Array.isArray(list) ? list[0] : undefined);
    this.itemLines = [];
  }

  /** A key that comes again begins the next document, even with no `---` before it. */
  private takeTopLine(text: string): boolean {
    if (!TOP_LINE.test(text)) return false;
    const key = /^\w+/.exec(text)?.[0];
    if (key === undefined) return true;
    const isNew = !this.topKeys.has(key);
    this.topKeys.add(key);
    return isNew;
  }
}

export const yaml: ContextForm<NameList> = {
  recognize: (text) => FIRST_LINE.test(text),
  read: (start) => new YamlReader(start),
};
