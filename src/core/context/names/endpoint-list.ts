import { LineBlocks } from '../../base/line-blocks';
import { InputError, reasonFrom } from '../../base/problem';
import { quote, say, type Sentence } from '../../base/sentence';
import { digits } from '../../base/words';
import { canonicalAddress } from '../../table/values';
import type { ContextPiece, ContextReading } from '../piece';
import { cleanLine, isFence } from '../text/lines';
import { promptOf, titleOf } from '../text/prompts';
import { ContextSplitter } from '../splitter';
import { LONGEST_JSON_LINE } from './listings/json';
import { emptyList, type NameList } from './model';

const MOST_ADDRESSES = 1_000_000;
/** Comments, YAML's separator, and what kubectl says of the Endpoints API being deprecated. */
const REMARK = /^(?:#|---$|Warning: |$)/;
/** As in a file of one address a line, or in what jsonpath and jq print. */
const SEPARATORS = /[\s,"']+|\[(?=["']|$)|(?<=["']|^)\]/;
const WITH_PORT = /^(?:\[([^\]]+)\]|([\d.]+)):\d{1,5}$/;

const EXPECTED =
  'Expected the output of kubectl get endpoints or endpointslices, or a list of addresses.';

function addressIn(word: string): string | undefined {
  const withPort = WITH_PORT.exec(word);
  return canonicalAddress(withPort ? withPort[1] || withPort[2] : word);
}

function refusal(line: number | undefined, why: Sentence): InputError {
  const place = line === undefined ? '' : `line ${line}: `;
  return new InputError(say('no-endpoints')`${place}${why} ${EXPECTED}`);
}

/**
 * Reads a text that was given as the list of live backends. Advice to delete entries rests on
 * what the list lacks, so it is understood whole or refused.
 */
export class EndpointListReader {
  private readonly splitter: ContextSplitter;
  private readonly addresses = new Set<string>();
  private lastLine = 0;
  private lastAddressLine?: number;
  private readonly blocks = new LineBlocks(
    LONGEST_JSON_LINE,
    (block) => this.takeBlock(block),
    () => this.lastLine,
  );

  constructor(private readonly file: string) {
    this.splitter = new ContextSplitter(file);
  }

  write(chunk: string): void {
    this.blocks.write(chunk);
  }

  private takeBlock(block: string): void {
    for (const line of block.slice(0, -1).split('\n')) this.take(line);
  }

  private take(line: string): void {
    const number = ++this.lastLine;
    // Trying each kind of context on each line would make a long list ten times slower.
    const listed = this.lastAddressLine === number - 1 ? addressIn(line.trimEnd()) : undefined;
    if (listed) return this.add(listed);
    if (this.splitter.claims(line, number)) return;
    const text = cleanLine(line).trimStart();
    if (REMARK.test(text) || isFence(text) || (promptOf(text) ?? titleOf(text))) return;
    for (const word of text.split(SEPARATORS).filter(Boolean)) {
      const address = addressIn(word);
      if (!address) throw refusal(number, say('no-address')`${quote(text)} is no endpoint.`);
      this.add(address);
    }
  }

  private add(address: string): void {
    this.addresses.add(address);
    this.lastAddressLine = this.lastLine;
    if (this.addresses.size > MOST_ADDRESSES)
      throw new InputError(
        say('too-large')`more than the limit of ${digits(MOST_ADDRESSES)} addresses.`,
      );
  }

  end(): Pick<ContextReading, 'pieces' | 'problems'> {
    this.blocks.end();
    const { pieces, problems } = this.splitter.end();
    const damage = problems.find(({ code }) => code === 'unread-context' || code === 'cut-context');
    if (damage) throw refusal(damage.line, reasonFrom(damage));
    const lists = pieces.flatMap((piece) => (piece.kind === 'names' ? piece.data : []));
    const named = pieces.filter(({ kind }) => kind === 'names');
    if (lists.some(({ backendLists }) => backendLists.length > 0) && this.addresses.size === 0)
      return { pieces: named, problems };
    return { pieces: [...named, this.addressPiece(lists)], problems };
  }

  /** With no list of backends, a list of pods says which addresses are live. */
  private addressPiece(lists: readonly NameList[]): ContextPiece {
    const { file, lastLine } = this;
    const holders = lists.flatMap((list) => list.holders).filter(({ finished }) => !finished);
    const backends = lists.flatMap((list) => list.backendLists).flatMap((list) => list.backends);
    const addresses = [
      ...this.addresses,
      ...holders.flatMap((holder) => holder.addresses),
      ...backends.map(({ address }) => address),
    ];
    if (this.addresses.size === 0 && holders.every(({ kind }) => kind === 'node'))
      throw refusal(undefined, say('empty')`no endpoints found.`);
    const addressList = { addresses, location: { file, line: 1 } };
    return { kind: 'names', file, line: 1, lastLine, data: { ...emptyList(), addressList } };
  }
}
