/** No terminal or mail program wraps a shorter line. */
export const SHORTEST_WRAPPED = 50;

/** A rule that needs more lines than this is left to be reported. */
const MOST_BREAKS = 4;

/**
 * Puts a wrapped rule together again. A mail program breaks at a space and a terminal anywhere,
 * so each break is tried both ways, until the rule makes sense.
 */
export function rejoined(
  fragments: readonly string[],
  isUnderstood: (text: string) => boolean,
): string {
  const [first, ...rest] = fragments;
  if (rest.length === 0 || rest.length > MOST_BREAKS) return fragments.join(' ');
  const candidates = rest.reduce(
    (starts, fragment) => starts.flatMap((start) => [`${start} ${fragment}`, start + fragment]),
    [first],
  );
  return candidates.find(isUnderstood) ?? candidates[0];
}
