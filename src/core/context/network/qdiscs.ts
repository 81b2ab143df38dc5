// `tc qdisc`. `ip link` shows only the root of each interface, and never `ingress` or `clsact`.
import type { Location } from '../../base/problem';
import { unreadLine, type ContextKind } from '../kind';
import { maskLocation } from '../masks';

export interface Qdisc {
  name: string;
  interface: string;
  location: Location;
}

const QDISC = /^qdisc (\w+) [\da-f]+: (?:dev (\S+) )?(?:root|parent)\b/;

export const qdiscs: ContextKind<Qdisc[]> = {
  title: 'queueing disciplines',
  recognize: (text) => QDISC.test(text),
  read({ file, command = '', problems }) {
    const list: Qdisc[] = [];
    return {
      take({ text, number }) {
        const found = QDISC.exec(text);
        // `-s` adds indented figures.
        if (!found) return text === '' || text.startsWith(' ');
        const device = found.at(2) ?? /\bdev (\S+)/.exec(command)?.[1];
        if (device)
          list.push({ name: found[1], interface: device, location: { file, line: number } });
        else problems.add(number, unreadLine('the qdisc of an interface', text));
        return true;
      },
      finish: () => (list.length > 0 ? list : undefined),
    };
  },
  anonymize: (list, masks) =>
    list.map((qdisc) => ({
      ...qdisc,
      interface: masks.name('interface', qdisc.interface),
      location: maskLocation(qdisc.location, masks),
    })),
};
