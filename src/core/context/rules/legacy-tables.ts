import type { ContextKind, SectionStart } from '../kind';
import { baseName } from '../text/lines';
import { isTableName } from './iptables/table-builder';
import type { LegacyTables } from './model';

/** A bare `nat` says nothing by itself, so the file or the command must be named for it. */
const sourceOf = ({ command, file }: Omit<SectionStart, 'problems'>): string | undefined =>
  /ip6?_tables_names/.exec(command ?? baseName(file))?.[0];

export const legacyTables: ContextKind<LegacyTables> = {
  title: 'tables of iptables-legacy',
  recognize: (text, start) => isTableName(text) && sourceOf(start) !== undefined,
  read(start) {
    const names: string[] = [];
    return {
      take({ text }) {
        if (isTableName(text)) names.push(text);
        return isTableName(text);
      },
      finish: () => ({ family: sourceOf(start) === 'ip6_tables_names' ? 6 : 4, names }),
    };
  },
  anonymize: (list) => list,
};
