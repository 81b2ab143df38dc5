import { createHmac, randomBytes } from 'node:crypto';
import type { KeyedHash } from '../core';

/** The key is new for each report and never stored, so nobody can undo the mapping or match two reports. */
export function secretHash(): KeyedHash {
  const key = randomBytes(32);
  return (message) => createHmac('sha256', key).update(message).digest();
}
