// A pod's YAML has hundreds of lines, of which ten are wanted, and parsing is slow. So the parser
// is given only the lines of the wanted fields, which their indentation is enough to find.
import { PROXY_LABEL, SERVICE_LABEL, TOPOLOGY_HINTS, TOPOLOGY_MODE } from './schemas';

/** The fields that are wanted under a key. `true` is all of them. */
type Wanted = true | { readonly [key: string]: Wanted | undefined };

const all = (keys: string): Record<string, true> =>
  Object.fromEntries(keys.split(' ').map((key) => [key, true]));

const ANNOTATIONS = all(`${TOPOLOGY_MODE} ${TOPOLOGY_HINTS}`);
const OBJECT = {
  ...all('kind addressType endpoints subsets ports'),
  metadata: {
    ...all('name namespace deletionTimestamp continue'),
    labels: all(`${SERVICE_LABEL} ${PROXY_LABEL}`),
    annotations: ANNOTATIONS,
  },
  spec: all(
    'nodeName hostNetwork clusterIP clusterIPs externalIPs ports internalTrafficPolicy trafficDistribution',
  ),
  status: all('phase podIP podIPs addresses loadBalancer'),
};
const DOCUMENT: Wanted = { ...OBJECT, items: OBJECT };

/** A line's indentation, the dash of an item, and a plain or quoted key. */
const KEY_LINE = /^ *(?:- +)?(?=(["']?)([\w./-]+)\1:(?: |$))/;

interface Level {
  /** Where its key begins. */
  column: number;
  /** Undefined under a key that is not wanted. */
  wanted: Wanted | undefined;
}

export class YamlOutline {
  /** Of the latest line: it begins an item of the document's list, or lies in one. */
  beginsItem = false;
  isInItem = false;
  private readonly levels: Level[] = [{ column: -1, wanted: DOCUMENT }];

  /** What is left of a line for the parser, if anything. */
  prune(text: string): string | undefined {
    const content = text.trimStart();
    const indentation = text.length - content.length;
    const hasDash = content.startsWith('-');
    // The dashes of a list may stand in the column of its key.
    const wanted = this.leaveLevels(hasDash ? indentation + 1 : indentation);
    this.beginsItem = hasDash && wanted === OBJECT;
    this.isInItem = this.beginsItem || (this.isInItem && this.levels.length > 1);
    if (wanted === undefined) return undefined;
    const found = wanted === true ? null : KEY_LINE.exec(text);
    if (wanted === ANNOTATIONS && !found) return undefined;
    if (wanted === true || !found) return text;

    const [margin, , key] = found;
    const own = Object.hasOwn(wanted, key) ? wanted[key] : undefined;
    this.levels.push({ column: margin.length, wanted: own });
    if (own) return text;
    return hasDash ? margin : undefined;
  }

  private leaveLevels(column: number): Wanted | undefined {
    const { levels } = this;
    while (levels[levels.length - 1].column >= column) levels.pop();
    return levels[levels.length - 1].wanted;
  }
}
