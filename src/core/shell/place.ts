// Where a command belongs. On another node, or in another namespace, it meets another table.
import type { Namespace } from '../base/source';

export interface Place {
  /** Undefined if nothing names it. */
  node?: string;
  namespace?: Namespace;
  /** Open vSwitch's, such as `system@ovs-system`. */
  datapath?: string;
}

/** Names are text from files. One that passes this is a single word to any shell, and no option. */
export const isPlainName = (name: string): boolean => /^\w[\w.@:-]*$/.test(name);

/** Not every shell takes `#` for a comment, so nothing in one may act either. */
const inComment = (name: string): string => name.replaceAll(/[^\w./-]/g, '_');

/** What goes before a command to enter the namespace. Undefined if its name cannot be given safely. */
export function entering({ namespace }: Place): string | undefined {
  if (namespace?.by === 'process') return `nsenter -t ${namespace.pid} -n `;
  if (namespace?.by !== 'name') return '';
  return isPlainName(namespace.name) ? `ip netns exec ${namespace.name} ` : undefined;
}

/** A comment for what `entering` cannot say: the node, and a container. */
export function placeComment({ node, namespace }: Place): string | undefined {
  const container = namespace?.by === 'container' ? inComment(namespace.name) : undefined;
  if (node === undefined) return container && `# Inside the container ${container}:`;
  return `# On ${inComment(node)}${container ? `, inside the container ${container}` : ''}:`;
}
