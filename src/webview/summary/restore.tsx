import type { VNode } from 'preact';
import { Button } from '../controls/toolkit';
import { host } from '../host';

/** The cure for a flush. `from` is the key of the snapshot from before it. */
export function RestoreScript({ from }: { from: string | undefined }): VNode | null {
  if (from === undefined) return null;
  return (
    <p class="restore">
      <Button primary onClick={() => host.restoreScript(from)}>
        Restore Script
      </Button>
      <span class="muted">Puts the lost entries back, once you run it.</span>
    </p>
  );
}
