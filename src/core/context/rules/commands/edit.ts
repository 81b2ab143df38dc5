import type { Attachment, Rule, RuleTable } from '../model';

/** What one command does to a chain. */
export interface Edit {
  /** Unset where the whole rule set is flushed. */
  table?: Pick<RuleTable, 'name' | 'families' | 'form' | 'layer' | 'backend'>;
  /** Unset where a whole table is flushed. */
  chain?: string;
  base?: Attachment;
  /** `forget`: it removes rules that it does not spell out, so any earlier one may be gone. */
  action: 'append' | 'insert' | 'delete' | 'forget';
  rule?: Rule;
}
