// What JSON and YAML share: the walk over a list of objects, and the lines that their values stand on.
import * as v from 'valibot';
import { InputError } from '../../../base/problem';
import { namePart, say } from '../../../base/sentence';
import { detached, digits } from '../../../base/words';
import type { SectionStart } from '../../kind';
import { emptyList, isEmptyList, type Holder, type NameList } from '../model';
import { asPart, extentOf } from './extent';
import { addObject, addressesAmong, type Locate } from './objects';
import { DOCKER_CONTAINER, DOCKER_NETWORK, ENVELOPE, PAGE } from './schemas';

/** Kubernetes supports 150,000 pods in a cluster. */
const MOST_OBJECTS = 200_000;

// `docker inspect` of containers and of networks. Podman prints containers alike.

type Container = v.InferOutput<typeof DOCKER_CONTAINER>;

function containerOf(container: Container, locate: Locate): Holder {
  const settings = container.NetworkSettings;
  const networks = [settings, ...Object.values(settings.Networks)];
  const addresses = addressesAmong(
    networks.flatMap((each) => [each.IPAddress, each.GlobalIPv6Address]),
  );
  return {
    kind: 'container',
    name: container.Name.replace(/^\//, ''),
    addresses,
    location: locate(addresses[0]),
  };
}

/** None for anything else that Docker can inspect, such as an image. */
function containersIn(object: unknown, locate: Locate): Holder[] {
  const container = v.safeParse(DOCKER_CONTAINER, object);
  if (container.success) return [containerOf(container.output, locate)];
  const network = v.safeParse(DOCKER_NETWORK, object);
  if (!network.success) return [];
  return Object.values(network.output.Containers).map(({ Name, IPv4Address, IPv6Address }) => {
    const addresses = addressesAmong([IPv4Address, IPv6Address].map((each) => each?.split('/')[0]));
    return { kind: 'container', name: Name, addresses, location: locate(addresses[0]) };
  });
}

function refuseTooMany(count: number): void {
  if (count <= MOST_OBJECTS) return;
  const limit = digits(MOST_OBJECTS);
  throw new InputError(say('too-large')`more than the limit of ${limit} objects in one list.`);
}

const ADDRESS_LINE =
  /^(?:- )?(?:"?(?:podIP|ip|clusterIP|address|IPAddress|IPv4Address)"?: )?"?([\da-f]*[.:][\da-f.:]+)(?:\/\d+)?"?,?$/;

/** Parsers keep no line numbers, so these are noted as the lines go by. */
export class DocumentLines {
  /** Where each item of the list begins. */
  private readonly items: number[] = [];
  private readonly addresses = new Map<string, number[]>();

  constructor(
    private readonly file: string,
    readonly first: number,
  ) {}

  noteItem(line: number): void {
    refuseTooMany(this.items.push(line));
  }

  /** Takes a line without its indentation. */
  noteValue(text: string, line: number): void {
    const address = ADDRESS_LINE.exec(text)?.[1];
    if (!address) return;
    const lines = this.addresses.get(address);
    if (lines) lines.push(line);
    else this.addresses.set(detached(address), [line]);
  }

  /** With no index, for a document that is a single object. */
  locator(index?: number): Locate {
    const from = (index === undefined ? undefined : this.items[index]) ?? this.first;
    const to = (index === undefined ? undefined : this.items[index + 1]) ?? Infinity;
    return (address = '') => {
      const own = this.addresses.get(address)?.find((line) => line >= from && line < to);
      return { file: this.file, line: own ?? from };
    };
  }
}

function itemsIn(document: unknown): { items?: unknown[]; kind?: string } {
  if (Array.isArray(document)) return { items: document };
  const envelope = v.safeParse(ENVELOPE, document);
  if (!envelope.success) return {};
  // The API's own lists, such as a PodList, name their items' kind only once.
  return { items: envelope.output.items, kind: envelope.output.kind?.replace(/List$/, '') };
}

/** Undefined if it names nothing. */
export function namesInDocument(
  document: unknown,
  lines: DocumentLines,
  { problems, command }: SectionStart,
): NameList | undefined {
  const list = emptyList();
  const { items, kind: commonKind } = itemsIn(document);
  refuseTooMany(items?.length ?? 0);
  let lacksObjects = false;
  let lacksSlices = v.is(PAGE, document);
  for (const [index, object] of (items ?? [document]).entries()) {
    const locate = lines.locator(items && index);
    const kind = itemsIn(object).kind ?? commonKind;
    try {
      if (kind) addObject(list, kind, object, locate);
      else list.holders.push(...containersIn(object, locate));
    } catch (error) {
      if (!v.isValiError(error)) throw error;
      const field = namePart(v.getDotPath(error.issues[0]) ?? 'content');
      const why = say('unread-context')`Not read: this ${kind ?? ''} has no valid ${field}.`;
      problems.add(locate().line, why);
      lacksObjects = true;
      lacksSlices ||= kind === 'EndpointSlice';
    }
  }
  if (isEmptyList(list)) return undefined;
  if (lacksSlices) return asPart(list);
  if (lacksObjects) return list;
  return { ...list, extent: items ? extentOf(list, command) : 'named' };
}
