// What a terminal shows in the place of a command's output, when that has failed.
import { quote, say, type Sentence } from '../base/sentence';
import type { Reading } from './reading';

const TABLE = '(?:\\S*/)?(?:conntrack|ovs-appctl)';
const SHELL = '(?:\\S{1,40}: ){0,2}(?:line \\d+: )?';
const NOT_THERE = '(?:command not found|not found|No such file or directory)';

const NOT_ROOT = say('not-root')`Run it as root.`;
const NOT_INSTALLED = say('not-installed')`Install it, or read /proc/net/nf_conntrack.`;

const FAILED_TABLE = new RegExp(
  [
    // conntrack puts its name before its summaries too, such as "table has been emptied".
    '^conntrack v[\\d.]+ \\(conntrack-tools\\): (?!.* ha(?:s|ve) been )(?<said>\\D.*)',
    `^${SHELL}(?<missing>${TABLE}: ${NOT_THERE}|command not found: conntrack)$`,
    "^(?<advised>Command 'conntrack' not found)",
    '(?<unstarted>exec: \\\\?"conntrack\\\\?": executable file not found|failed to run command .conntrack.)',
    "^\\w+: (?:can't open )?'?/proc/net/[ni][fp]_conntrack'?: (?<denied>.+)",
    '^ovs-(?:appctl|dpctl): (?<refused>cannot .+|.*server returned an error|.*\\(.+\\))$',
  ].join('|'),
);
const FAILED_COMMAND = new RegExp(
  `^\\S{1,40}(?: v[\\d.]+ \\(\\w+\\))?: .*(?:${NOT_THERE}|Permission denied|Operation not permitted|must be root|password is required|Connection (?:refused|timed out))`,
);
/** A longer text only quotes the error. */
const MOST_LINES_OF_ERROR = 6;
const DENIED = /must be root|Permission denied|Operation not permitted/;

/** For an error of a command that lists the table. */
export function failedTableIn(line: string): Sentence | undefined {
  if (!/conntrack|ovs-/.test(line)) return undefined;
  const text = line.replace(/^[\s>`]+/, '').trimEnd();
  const groups: Partial<Record<string, string>> | undefined = FAILED_TABLE.exec(text)?.groups;
  if (!groups) return undefined;
  const said = Object.values(groups)
    .join('')
    .replace(/^Operation failed: (?:sorry, )?/, '');
  const isMissing = groups.missing ?? groups.advised ?? groups.unstarted;
  const advice = DENIED.test(text) ? NOT_ROOT : isMissing && NOT_INSTALLED;
  const failure = say('failed-table')`The command failed: ${quote(said)}.`;
  return advice ? say(failure.code)`${failure} ${advice}` : failure;
}

/** For a text in which nothing else was found. */
export function failedCommandIn({ prose }: Reading): Sentence | undefined {
  if (prose.length > MOST_LINES_OF_ERROR) return undefined;
  const text = prose.find((line) => FAILED_COMMAND.test(line.text))?.text;
  if (text === undefined) return undefined;
  const said = quote(text.slice(text.lastIndexOf(': ') + 2));
  return say('failed-command')`It holds an error in the place of a command's output: ${said}.`;
}
