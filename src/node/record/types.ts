import type { Pin } from '../../core';

export interface RecordOptions {
  /** Seconds between two captures. 30 unless set. */
  interval?: number;
  /** The most that the recording may take, in MB. 500 unless set. */
  maxSize?: number;
  /** What captures the table, such as `['ssh', 'node1', 'sudo', '-n', '${script}']`. */
  command?: readonly string[];
  /** The folder that the command runs in. The present one unless set. */
  cwd?: string;
  /** Seconds that one capture may take. 120 unless set. */
  timeout?: number;
  /** Stops the recording. */
  signal?: AbortSignal;
  onNotice?: (notice: RecordingNotice) => void;
}

export type RecordingNotice =
  /** The first capture is saved. */
  | { kind: 'started'; host?: string }
  /** Every second. `inGap`: events or captures are being missed. */
  | { kind: 'progress'; bytes: number; captures: number; pins: number; inGap: boolean }
  /** Something is not being recorded. The recording goes on. */
  | { kind: 'warning'; code: string; message: string }
  /** What a warning told of is over. */
  | { kind: 'resumed'; message: string }
  | BurstNotice;

export interface BurstNotice {
  /** `outcome`: more is known of a burst that was told of, as its connections have spoken since. */
  kind: 'burst' | 'outcome';
  cause: Pin['cause'];
  /** ISO 8601, by the node's clock. */
  time: string;
  /** What happened, with the conclusion of comparing the captures around it. */
  message: string;
  /** Those two captures. Empty if the second failed. */
  files: string[];
  /** The other captures and the files of events that the conclusion also rests on. */
  others: string[];
  logs: string[];
}

export interface RecordResult {
  folder: string;
  /** `full`: pinned incidents left no room. */
  stopped: 'asked' | 'full';
  message: string;
  bytes: number;
  captures: number;
  pins: number;
  gaps: number;
}
