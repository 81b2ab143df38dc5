import type { ReadFile } from '../inputs/read-file';

function sharedLength(a: readonly string[], b: readonly string[]): number {
  const differsAt = a.findIndex((name, depth) => name !== b[depth]);
  return differsAt < 0 ? a.length : differsAt;
}

/** The folders that lead to an incident, such as `new/case-1/`, name none of its nodes or moments. */
export function withoutCommonFolder(files: readonly ReadFile[]): ReadFile[] {
  const inputsWithDumps = new Set(
    files.filter(({ content }) => content?.reading).map(({ input }) => input),
  );
  const folders = files
    .filter(({ input }) => inputsWithDumps.has(input))
    .map(({ trail }) => trail.slice(0, -1));
  const common = folders.reduce(
    (shared, folder) => shared.slice(0, sharedLength(shared, folder)),
    folders[0] ?? [],
  );
  return files.map((file) => ({
    ...file,
    trail: file.trail.slice(sharedLength(file.trail.slice(0, -1), common)),
  }));
}
