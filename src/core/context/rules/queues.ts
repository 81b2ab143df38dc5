// /proc/net/netfilter/nfnetlink_queue: a row for each queue that a program reads.
import type { ContextKind } from '../kind';
import { baseName } from '../text/lines';

const ROW = /^ *(\d+)(?: +-?\d+){8}$/;

export const queues: ContextKind<number[]> = {
  title: 'readers of queues',
  // Bare numbers say nothing by themselves, so the file or the command must be named for them.
  recognize: (text, { command, file }) =>
    ROW.test(text) && (command ?? baseName(file)).includes('nfnetlink_queue'),
  read() {
    const numbers: number[] = [];
    return {
      take({ text }) {
        const row = ROW.exec(text);
        if (row) numbers.push(Number(row[1]));
        return row !== null || text === '';
      },
      finish: () => numbers,
    };
  },
  anonymize: (numbers) => numbers,
};
