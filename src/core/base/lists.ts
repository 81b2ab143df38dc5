export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The items that have equal keys, in the order in which the keys first appear. */
export function grouped<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): Item[][] {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return [...groups.values()];
}

/** A `Map` or a `WeakMap`. */
interface Store<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value of a key, which is worked out only the first time. */
export function remembered<Key, Value>(
  known: Store<Key, Value>,
  key: Key,
  work: (key: Key) => NoInfer<Value>,
): Value {
  const found = known.get(key);
  if (found !== undefined || known.has(key)) return found as Value;
  const value = work(key);
  known.set(key, value);
  return value;
}

/** The same function, run once for each object. Its result is kept for as long as the object. */
export function oncePer<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => remembered(known, key, work);
}
