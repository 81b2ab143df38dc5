// What stands before the rows, such as a time or a line number. Any digit matches any other.
import { END, MOST_PREFIXES, PREFIX_SIZE, PREFIXES } from './layout';
import type { Machine } from './machine';
import { isPlainText } from './shapes';
import { writeStep, type ScanStep } from './step';

/** The digits of a node's name are no counter: another one means another node. */
function templateOf(prefix: string, label: string | undefined): string {
  const pieces = label ? prefix.split(label) : [prefix];
  return pieces.map((piece) => piece.replace(/\d/g, '\0')).join(label);
}

/** The prefixes of the latest rows, newest first. They all name the same node or file, or none. */
export class Prefixes {
  private templates: string[] = [];
  private label: string | undefined;
  private isWritten = false;

  get isEmpty(): boolean {
    return this.templates.length === 0;
  }

  setLabel(label: string | undefined): void {
    if (label !== this.label) this.templates = [];
    this.label = label;
  }

  learn(prefix: string): void {
    const template = templateOf(prefix, this.label);
    if (!isPlainText(prefix) || this.templates.includes(template)) return;
    this.templates = [template, ...this.templates.slice(0, MOST_PREFIXES - 1)];
    this.isWritten = false;
  }

  /** Writes them as steps that lead to `next`, the first at `PREFIXES`. */
  write(machine: Machine, next: ScanStep, isMachineNew: boolean): void {
    if (this.isWritten && !isMachineNew) return;
    let alternative: ScanStep | undefined;
    for (const [id, literal] of [...this.templates.entries()].reverse()) {
      alternative = {
        literal,
        slot: END,
        id,
        address: PREFIXES + id * PREFIX_SIZE,
        next,
        alternative,
      };
      writeStep(machine, alternative);
    }
    this.isWritten = true;
  }
}
