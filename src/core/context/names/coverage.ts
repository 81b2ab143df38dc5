import type { NameList } from './model';

type Kind = 'pods' | 'services' | 'backends';

const EVERY_NAMESPACE = '*';

/** Empty for a row of a table that names none. */
const namespaceOf = (name: string): string => name.slice(0, Math.max(name.indexOf('/'), 0));

/** Which objects are listed in full. Only there does it mean anything that one is missing. */
export class ListCoverage {
  private readonly namespaces: Record<Kind, Set<string>> = {
    pods: new Set(),
    services: new Set(),
    backends: new Set(),
  };

  constructor(lists: readonly NameList[]) {
    for (const { extent, holders, services, backendLists } of lists) {
      if (extent !== 'namespace' && extent !== 'cluster') continue;
      const add = (kind: Kind, objects: readonly { name: string }[]): void => {
        for (const { name } of objects)
          this.namespaces[kind].add(extent === 'cluster' ? EVERY_NAMESPACE : namespaceOf(name));
      };
      add(
        'pods',
        holders.filter(({ kind }) => kind === 'pod'),
      );
      add('services', services);
      add('backends', backendLists);
    }
  }

  hasAll(kind: Kind): boolean {
    return this.namespaces[kind].has(EVERY_NAMESPACE);
  }

  /** All that share a namespace with the object of this name. */
  hasAllBeside(kind: Kind, name: string): boolean {
    return this.hasAll(kind) || this.namespaces[kind].has(namespaceOf(name));
  }
}
