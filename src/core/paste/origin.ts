import type { Origin } from '../base/source';
import { findStamp, timeOfDay } from '../base/time';

const LONGEST_ORIGIN_LINE = 400;
const CLOCK = /\d:\d\d:\d\d/;
const CAPTURE_HEADER = /# conntrack-lens capture format=\d+((?: [a-z-]+=\S*)*)/;
const WATCH_HEADER = /\bEvery [\d.,]+s: /;
const ANSIBLE_HEADER = /^[\s>]*([\w.-]+) \| (?:CHANGED|SUCCESS) (?:\| rc=\d+ >>|=> \{)/;
const PSSH_HEADER = /^[\s>]*\[\d+\] [\d:]{8} \[SUCCESS\] (?:\S+@)?([\w.-]+)/;
/** "On node-1:" or `worker2`, as people, Salt and clush head an output. Any other word may name a moment. */
const NODE_HEADING =
  /^(?:(?:on|from) )?((?:[a-z\d]+-)*(?:node|host|worker|master|router|gw)(?:[ -]?\d+|[ -][a-z]))[*`]*:?$/i;
const DECORATION = /^[\s>#=*`[-]+|[\s=*`\]-]+$/g;

const WEEKDAY = '(?:[A-Z][a-z]{2},? +)?';
const START_OF_DATE = '(?:[A-Z][a-z]{2} +\\d|\\d{1,2} [A-Z][a-z]{2}|\\d{4}-\\d\\d-)';
/** A whole line that is the output of `date`, in any of its usual layouts. */
const DATE_LINE = new RegExp(`^${WEEKDAY}${START_OF_DATE}[\\d\\sTZ:.,+A-Z-]{6,40}$`);

/** Later formats may add fields, so unknown ones pass. */
function captureOrigin(pairs: string): Origin {
  const fields = new Map(pairs.split(' ').map((pair) => pair.split('=') as [string, string]));
  const name = fields.get('netns-name');
  return {
    namespace: name ? { by: 'name', name } : undefined,
    netnsInode: Number(fields.get('netns')) || undefined,
    time: findStamp(fields.get('time') ?? ''),
    host: fields.get('host') || undefined,
    bootId: fields.get('boot-id') || undefined,
  };
}

function hostInHeading(line: string): string | undefined {
  const header = ANSIBLE_HEADER.exec(line) ?? PSSH_HEADER.exec(line);
  const heading = header ?? NODE_HEADING.exec(line.replace(DECORATION, ''));
  return heading?.[1].replace(' ', '-');
}

/** Reads a line of `date`, or the heading that a capture, a tool or a person puts above a dump. */
export function originOf(line: string): Origin | undefined {
  if (line.length > LONGEST_ORIGIN_LINE) return undefined;
  const host = hostInHeading(line);
  if (host) return { host };
  if (!CLOCK.test(line)) return undefined;
  const capture = CAPTURE_HEADER.exec(line);
  if (capture) return captureOrigin(capture[1]);
  const text = line.replace(DECORATION, '');
  const time = WATCH_HEADER.test(line) || DATE_LINE.test(text) ? findStamp(text) : timeOfDay(text);
  return time && { time };
}
