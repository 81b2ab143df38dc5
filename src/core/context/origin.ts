// The output of `date`, `hostname`, `uname -a` and `hostnamectl`.
import type { Origin } from '../base/source';
import { epochStamp } from '../base/time';
import { detached } from '../base/words';
import { originOf } from '../paste/origin';
import type { ContextKind, SectionStart } from './kind';
import { baseName } from './text/lines';

type Start = Omit<SectionStart, 'problems'>;

const HOST = '[A-Za-z\\d][\\w.-]{0,252}';
const LONE_WORD = new RegExp(`^${HOST}$`);
const NAMED_HOST = new RegExp(`^(?:Linux (${HOST}) \\d+\\.\\d.* #\\d|Static hostname: (${HOST})$)`);
const NAMED_RELEASE = /^Linux \S+ (\d+)\.(\d+)\S* .*#\d/;
const LONE_RELEASE = /^(\d+)\.(\d+)\.\d\S*$/;
const HOSTNAME_COMMAND =
  /^(?:hostname(?: -[fs]| --fqdn)?|uname -n|cat \/etc\/hostname)(?:$| ?[;&])/;
const HOSTNAME_FILE = /(?:^|[-_.])(?:host(?:name)?|uname|nodename)(?:[-_.]|$)/i;
const EPOCH_SECONDS = /^\d{10}(?:\.\d+)?$/;
const DATE_FILE = /(?:^|[-_.])(?:date|time(?:stamp)?)(?:[-_.]|$)/i;

/** A lone word or number could be anything. Only its command, or its file's name, can say what. */
function isOutputOf(start: Start, command: RegExp, file: RegExp): boolean {
  if (start.opensFile) return file.test(baseName(start.file));
  return start.opensOutput === true && command.test(start.command ?? '');
}

/** `date; hostname` prints both under one prompt. */
const followsDate = ({ command = '' }: Start): boolean =>
  /^date\b[^;&]*[;&]+ *hostname$/.test(command);

function hostIn(text: string, start: Start): string | undefined {
  const named = NAMED_HOST.exec(text);
  if (named) return named[1] || named[2];
  if (!LONE_WORD.test(text)) return undefined;
  return isOutputOf(start, HOSTNAME_COMMAND, HOSTNAME_FILE) || followsDate(start)
    ? text
    : undefined;
}

function kernelIn(text: string, start: Start): Origin['kernel'] {
  const isAlone = isOutputOf(start, /^uname -r$/, /uname|osrelease/i);
  const release = NAMED_RELEASE.exec(text) ?? (isAlone ? LONE_RELEASE.exec(text) : null);
  return release ? [Number(release[1]), Number(release[2])] : undefined;
}

function originIn(text: string, start: Start): Origin | undefined {
  if (EPOCH_SECONDS.test(text) && isOutputOf(start, /^date\b/, DATE_FILE))
    return { time: epochStamp(Number(text) * 1000) };
  const time = originOf(text)?.time;
  if (time) return time.dateless ? undefined : { time };
  const host = hostIn(text, start);
  const kernel = kernelIn(text, start);
  const named = host && host !== 'localhost' ? { host: detached(host) } : undefined;
  return kernel ? { ...named, kernel } : named;
}

export const origin: ContextKind<Origin> = {
  title: 'a time or a host name',
  // Between two dumps, the reader of the entries needs the time too.
  sharesLines: true,
  recognize: (text, start) => originIn(text, start) !== undefined,
  read(start) {
    let found: Origin | undefined;
    return {
      take({ text }) {
        if (found) return false;
        found = originIn(text, start);
        return true;
      },
      finish: () => found,
    };
  },
  anonymize: ({ time, host, kernel }, masks) => ({ time, kernel, host: host && masks.host(host) }),
};
