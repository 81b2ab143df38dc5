import type { Layout } from './bundle';
import { bundleRoots, rootOf } from './folder';

/** sos names its folder so. Most of its files come before the first one that shows what it is. */
const SOS_FOLDER = /^(.*?(?<![^/])sosreport-[^/]*\/)/;

/** An archive of a program's sources has tens of thousands of these, and none would be read. */
const SOURCE_CODE = /\.(?:java|class|pyc?|go|[jt]sx?|h|cpp|css)$/;

/** Tells by their paths which files can matter, to a host that must choose while it unpacks. */
export class BundleSieve {
  private constructor(private readonly roots: Map<string, Layout>) {}

  static of(paths: readonly string[]): BundleSieve {
    return new BundleSieve(bundleRoots(paths));
  }

  /** For paths that come one by one, to `meet`. It may be wrong about any of them. */
  static guessing(): BundleSieve {
    return new BundleSieve(new Map());
  }

  /** Learns from a path, and says whether it is wanted as far as is known. */
  meet(within: string): boolean {
    const sosFolder = SOS_FOLDER.exec(within)?.[1];
    const telling = sosFolder === undefined ? within : `${sosFolder}sos_commands/`;
    for (const [root, layout] of bundleRoots([telling])) this.roots.set(root, layout);
    return this.wants(within);
  }

  /** Outside of a bundle, any other file may matter. */
  wants(within: string): boolean {
    if (SOURCE_CODE.test(within)) return false;
    const root = rootOf(within, this.roots);
    return root === undefined || (this.roots.get(root)?.wants(within.slice(root.length)) ?? true);
  }
}
