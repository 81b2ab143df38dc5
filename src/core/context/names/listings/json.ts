// `kubectl get -o json` and `-o kyaml`, and `docker inspect`.
import { InputError } from '../../../base/problem';
import { say } from '../../../base/sentence';
import type { ContextForm, ContextLine, SectionReader, SectionStart } from '../../kind';
import { DocumentLines, namesInDocument } from './document';
import { KyamlLines, opensKyaml } from './kyaml';
import type { NameList } from '../model';

const MIB = 2 ** 20;
/** Without its indentation. Parsing takes about three times as much memory. */
const LONGEST_JSON = 256 * MIB;
/** Joined lines let go of the chunks that they were cut from. */
const LINES_PER_CHUNK = 4096;

/** Other JSON, such as Ansible's with a dump in it, is left to the other readers. */
const OWN_START =
  /^\[?\s*\{\s*"(?:(?:apiVersion|items|metadata|addressType|Id|Name)"\s*:|kind"\s*:\s*"[A-Z])/;
const OWN_FIELD = /"(?:apiVersion|HostConfig|NetworkSettings)"/;
const ONLY_BRACKETS = /^\[?\{?$/;
/** Three quarters of a pod's lines. An endpoint's `conditions`, which are wanted, are no array. */
const UNWANTED =
  /^"(?:(?:managedFields|(?:initC|c)ontainer(?:s|Statuses)|conditions|volumes|tolerations|ownerReferences|images)": \[|affinity": \{)$/;
const JSON_LINE = /^(?:["{}[\]\d-]|true|false|null)/;

const NOT_JSON = say('unread-context')`Not read: this JSON is cut short or damaged.`;

class JsonReader implements SectionReader<NameList> {
  private readonly chunks: string[] = [];
  private readonly pending: string[] = [];
  private length = 0;
  private lines: DocumentLines | undefined;
  private isOwn = false;
  private kyaml: KyamlLines | undefined;
  /** A string never spans lines, so the brackets at the edges of a line tell the depth. */
  private depth = 0;
  /** The depth inside the list of objects, while it is open. */
  private itemDepth: number | undefined;
  /** The depth inside an unwanted field. Only its brackets are kept. */
  private skippedDepth = Infinity;

  constructor(private readonly start: SectionStart) {}

  take({ text: indented, number }: ContextLine): boolean {
    if (this.lines && this.depth === 0) return false;
    const text = indented.trimStart();
    if (text === '') return true;
    if (!this.isOwn && this.depth === 1 && opensKyaml(text)) this.kyaml = new KyamlLines();
    if (!this.kyaml) return this.takeJson(text, number);
    return this.kyaml.asJson(text).every((line) => this.takeJson(line, number));
  }

  private takeJson(text: string, number: number): boolean {
    const isJson = text.startsWith('"') || JSON_LINE.test(text);
    if (!isJson || !(this.isOwn || this.mayBeOwn(text))) return false;
    this.lines ??= new DocumentLines(this.start.file, number);
    const depthBefore = this.depth;
    this.followDepth(text);
    if (this.depth >= this.skippedDepth) return true;
    const opensUnwanted = this.depth > depthBefore && UNWANTED.test(text);
    this.skippedDepth = opensUnwanted ? this.depth : Infinity;
    if (text.startsWith('{') && depthBefore === this.itemDepth) this.lines.noteItem(number);
    this.lines.noteValue(text, number);
    this.keep(text);
    return true;
  }

  finish(): NameList | undefined {
    if (!this.lines || !this.isOwn) return undefined;
    const whole = [...this.chunks, ...this.pending].join('');
    let document: unknown;
    try {
      // One object that was copied out of a list keeps its comma.
      document = JSON.parse(whole.endsWith(',') ? whole.slice(0, -1) : whole);
    } catch {
      if (OWN_FIELD.test(whole)) this.start.problems.add(this.lines.first, NOT_JSON);
      return undefined;
    }
    return namesInDocument(document, this.lines, this.start);
  }

  private mayBeOwn(text: string): boolean {
    const soFar = this.pending.join('') + text;
    this.isOwn = OWN_START.test(soFar);
    return this.isOwn || ONLY_BRACKETS.test(soFar);
  }

  private followDepth(text: string): void {
    const first = text[0];
    const last = text[text.length - 1];
    if (first === '}' || first === ']') this.depth--;
    if (last !== '{' && last !== '[') return;
    this.depth += text === '[{' ? 2 : 1;
    const opensList = this.depth === 1 ? text === '[' : this.depth === 2 && text === '"items": [';
    if (opensList) this.itemDepth = this.depth;
  }

  private keep(text: string): void {
    this.length += text.length;
    if (this.length > LONGEST_JSON) {
      const limit = LONGEST_JSON / MIB;
      throw new InputError(
        say('too-large')`more than the limit of ${limit} MiB of JSON. Use kubectl get -o wide.`,
      );
    }
    const { pending } = this;
    // KYAML has a comma after the last member too.
    if (this.kyaml && /^[}\]]/.test(text)) pending.push((pending.pop() ?? '').replace(/,$/, ''));
    if (pending.length >= LINES_PER_CHUNK) this.chunks.push(pending.splice(0).join(''));
    pending.push(text);
  }
}

/** `jq -c` and the API print a whole list on one line. */
export const LONGEST_JSON_LINE = 64 * MIB;

export const jsonLineLimit = (start: string): number | undefined =>
  OWN_START.test(start) ? LONGEST_JSON_LINE : undefined;

export const json: ContextForm<NameList> = {
  recognize: (text) => ONLY_BRACKETS.test(text) || OWN_START.test(text),
  read: (start) => new JsonReader(start),
};
