/** Sorts ids by unsigned keys, one for each, and keeps ties in order. It is linear, which a comparison sort is not. */
function sortByKeys(ids: Int32Array, keys: Uint32Array): Int32Array {
  let [from, fromKeys] = [ids, keys];
  for (const shift of [0, 11, 22]) {
    const starts = new Int32Array(2049);
    for (let at = 0; at < from.length; at++) starts[((fromKeys[at] >>> shift) & 2047) + 1]++;
    if (starts.includes(from.length)) continue;
    for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1];
    const [to, toKeys] = [new Int32Array(from.length), new Uint32Array(from.length)];
    for (let at = 0; at < from.length; at++) {
      const slot = starts[(fromKeys[at] >>> shift) & 2047]++;
      to[slot] = from[at];
      toKeys[slot] = fromKeys[at];
    }
    [from, fromKeys] = [to, toKeys];
  }
  return from;
}

export function sortBy(ids: Int32Array, keyOf: (id: number) => number): Int32Array {
  const keys = new Uint32Array(ids.length);
  for (let at = 0; at < ids.length; at++) keys[at] = keyOf(ids[at]);
  return sortByKeys(ids, keys);
}

/** The numbers below `size` that pass a test. */
export function idsWhere(size: number, test: (id: number) => boolean): Int32Array {
  const ids = new Int32Array(size);
  let count = 0;
  for (let id = 0; id < size; id++) if (test(id)) ids[count++] = id;
  return ids.subarray(0, count);
}
