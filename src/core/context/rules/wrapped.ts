/** No terminal or mail program wraps a shorter line. */
export const SHORTEST_WRAPPED = 50;

/** Past this many breaks, not every way to join them is tried. */
const MOST_BREAKS = 4;

const spaced = (fragments: readonly string[]): string =>
  fragments.map((each) => each.trim()).join(' ');

/** A terminal fills every line, so one that is shorter has lost a space at its end. */
function asTerminalBroke([first, ...rest]: readonly string[]): string[] {
  const width = rest.reduce((widest, { length }) => Math.max(widest, length), 0);
  const tail = rest
    .map((fragment) => fragment.padEnd(width))
    .join('')
    .trimEnd();
  // Its tabs hide how wide the first was.
  return [first + tail, `${first} ${tail}`];
}

function everyJoin([first, ...rest]: readonly string[]): string[] {
  const joins = (start: string, fragment: string): string[] =>
    fragment.startsWith(' ') ? [start + fragment] : [`${start} ${fragment}`, start + fragment];
  return rest.reduce(
    (starts, fragment) => starts.flatMap((start) => joins(start, fragment)),
    [first],
  );
}

/**
 * Puts a wrapped line together again. A mail program breaks at a space and a terminal anywhere,
 * so each break is tried both ways, until the line makes sense.
 */
export function rejoined(
  fragments: readonly string[],
  isUnderstood: (text: string) => boolean,
): string {
  if (fragments.length === 1) return fragments[0];
  const candidates =
    fragments.length > MOST_BREAKS + 1
      ? [spaced(fragments), ...asTerminalBroke(fragments)]
      : everyJoin(fragments);
  return candidates.find(isUnderstood) ?? candidates[0];
}
