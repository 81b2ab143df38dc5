// One recorder holds a folder, be it the program or the shell script. Each makes a lock file of its
// own and then looks for another's. So a dead one's lock is never taken over, which two could do
// at once. Of two that meet, the one whose name sorts first waits for the other to give way.

/** A recorder touches its lock every second. After this long, its process id is another's. */
export const LOCK_FRESH_SECONDS = 20;
export const GIVE_WAY_SECONDS = 1;

export interface LockOwner {
  pid: string;
  /** Where that process id means something: one boot's PID namespace. */
  space: string;
}

export const lockName = ({ pid, space }: LockOwner): string => `.recorder.${pid}.${space}.lock`;

/** For `grep -E` too. */
export const LOCK_PATTERN = '[.]recorder[.]([1-9][0-9]*)[.]([0-9a-f-]*)[.]lock';

const LOCK = new RegExp(`^${LOCK_PATTERN}$`);

export function lockOwner(name: string): LockOwner | undefined {
  const match = LOCK.exec(name);
  return match ? { pid: match[1], space: match[2] } : undefined;
}
