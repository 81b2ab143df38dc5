import type { Investigation, Snapshot } from './investigation';

/** The investigation as if only these snapshots of one node had been collected, with its logs. */
export function narrow(whole: Investigation, snapshots: readonly Snapshot[]): Investigation {
  const isAll =
    snapshots.length === whole.snapshots.length &&
    snapshots.every((snapshot, at) => snapshot === whole.snapshots[at]);
  // What was worked out for a node, such as its comparisons, stays with the same object.
  if (isAll && whole.nodes.length === 1) return whole;
  const [owner] = whole.nodes.filter((node) => node.snapshots.includes(snapshots[0]));
  const node = { ...owner, snapshots: [...snapshots] };
  const { logs, flushes } = node;
  return { ...whole, nodes: [node], snapshots: node.snapshots, logs, flushes };
}
