import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import {
  GIVE_WAY_SECONDS,
  InputError,
  LOCK_FRESH_SECONDS,
  lockName,
  lockOwner,
  say,
  type LockOwner,
} from '../../core';
import { writing } from './whole-lines';

function processSpace(): string {
  try {
    const boot = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return `${boot}-${fs.statSync('/proc/self/ns/pid').ino}`;
  } catch {
    return Buffer.from(os.hostname()).toString('hex').slice(0, 64);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Holds a folder for one recorder. `core/recording/lock.ts` says how. */
export class FolderLock {
  private readonly owner: LockOwner = { pid: String(process.pid), space: processSpace() };
  private readonly name = lockName(this.owner);
  private readonly file: string;
  /** The outermost folder that was made for this recording. */
  private made?: string;

  private constructor(private readonly folder: string) {
    this.file = path.join(folder, this.name);
  }

  /** Makes the folder, if need be. */
  static async take(folder: string): Promise<FolderLock> {
    const lock = new FolderLock(folder);
    writing(folder, () => lock.announce());
    try {
      const first = lock.rivals().at(0);
      if (first && first > lock.name) await delay(GIVE_WAY_SECONDS * 1000);
      const holder = first && first < lock.name ? first : lock.rivals().at(0);
      if (holder) throw lock.refusal(holder);
      return lock;
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** Fails if the lock is gone: another recorder took this one for dead. */
  touch(): void {
    const now = new Date();
    writing(this.folder, () => fs.utimesSync(this.file, now, now));
  }

  /** A start that came to nothing leaves no folder either. */
  release(): void {
    const { made } = this;
    try {
      fs.unlinkSync(this.file);
      for (let each = this.folder; made && each.startsWith(made); each = path.dirname(each)) {
        fs.rmdirSync(each);
      }
    } catch {
      // The folder holds something, or is gone.
    }
  }

  private announce(): void {
    this.made = fs.mkdirSync(this.folder, { recursive: true });
    // A program may ask for two recordings.
    if (this.liveLocks().includes(this.name)) throw this.refusal(this.name);
    fs.writeFileSync(this.file, '', { flag: 'wx', mode: 0o600 });
  }

  private rivals(): string[] {
    return writing(this.folder, () => this.liveLocks()).filter((name) => name !== this.name);
  }

  /** In order. Those of dead recorders are removed. */
  private liveLocks(): string[] {
    const live: string[] = [];
    for (const name of fs.readdirSync(this.folder).sort()) {
      const owner = lockOwner(name);
      const file = path.join(this.folder, name);
      const stats = owner && fs.lstatSync(file, { throwIfNoEntry: false });
      if (!stats?.isFile() || !owner) continue;
      const isFresh = Math.abs(Date.now() - stats.mtimeMs) < LOCK_FRESH_SECONDS * 1000;
      const hasEnded = owner.space === this.owner.space && !isRunning(Number(owner.pid));
      if (isFresh && !hasEnded) live.push(name);
      else fs.rmSync(file, { force: true });
    }
    return live;
  }

  private refusal(lock: string): InputError {
    const pid = Number(lockOwner(lock)?.pid);
    return new InputError(say('in-use')`process ${pid} is already recording here.`, this.folder);
  }
}
