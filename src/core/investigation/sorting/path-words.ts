// What the names of folders and files say about nodes and moments.

/** Earliest first. A moment with none of these words lies between `during` and `after`. */
const STAGES = [
  ['baseline', 'first', 'start', 'initial'],
  ['before', 'pre', 'old', 'earlier', 'good', 'ok', 'healthy', 'working'],
  ['during', 'flushed', 'mid', 'second'],
  [],
  ['after', 'post', 'new', 'now', 'bad', 'broken', 'failing', 'third'],
  ['later'],
  ['last', 'latest', 'final', 'end', 'fixed', 'recovered'],
];
const UNNAMED_STAGE = STAGES.findIndex((words) => words.length === 0);
const STAGE_OF = new Map(STAGES.flatMap((words, stage) => words.map((word) => [word, stage])));

/** Words for what a file or a folder holds, which name neither a node nor a moment. */
const TOPIC = new RegExp(
  '^(?:conntrack|ct|nf|dumps?|list|l|o|extended|tables?|entries|captures?|snap(?:shot)?s?|out(?:put)?s?|' +
    'sosreport|dpctl|proc|net|netfilter|network(?:ing)?|sysctls?|system|kernel|rules|ip6?tables|nft(?:ables)?|' +
    'routes|sockets|logs?|var|cluster|k8s|kube|context|collect|files|data|nodes|run|step|moment|round|sample|phase)$',
);
/** After these a single letter counts moments, as in `snap-b`. That of `dump-b` may be a node. */
const LETTERED_MOMENT = /(?<=\b(?:snap|snapshot|run|step|moment|round|sample|phase)[-_ ])[a-z]$/;
const EXTENSION = /(?:\.(?:txt|log|out|gz|xz|tar|tgz|zip|xml|json|ya?ml|conntrack|dump))+$/;
const DATE = /\d{4}-?[01]\d-?[0-3]\d(?:[t_ -]?\d\d[:._-]?\d\d(?:[:._-]?\d\d)?z?)?/;
const CLOCK = /\d\d?[:h]\d\d(?:[:m]\d\d)?/;
const COUNT = /t[-+]?\d+[a-z]{0,3}|at-\d+[a-z]{0,3}|\d+(?:s|sec|min)|\d{10}/;
const MOMENT = new RegExp(
  `(?<![a-z\\d])(?:${DATE.source}|${CLOCK.source}|${COUNT.source})(?![a-z\\d])`,
  'g',
);

export interface PathWords {
  /** What is left of each name once its topics and moments are gone: `node-a`, `ip-10-0-1-5`. */
  nodes: string[];
  moments: string[];
}

export const stemOf = (name: string): string => name.toLowerCase().replace(EXTENSION, '');

function wordsOfName(name: string): PathWords {
  const stem = stemOf(name);
  const moments = [MOMENT, LETTERED_MOMENT].flatMap((pattern) => stem.match(pattern) ?? []);
  const rest: string[] = [];
  let followsTopic = true;
  const words =
    stem
      .replace(LETTERED_MOMENT, '')
      .replace(MOMENT, '-')
      .match(/\d+(?:\.\d+){3}|[\p{L}\d]+/gu) ?? [];
  for (const word of words) {
    const [, letters, number] = /^(.*?)(\d*)$/.exec(word) ?? [];
    const isStage = STAGE_OF.has(letters);
    // The 2 of `dump-2` counts moments; that of `node-2` is part of a name.
    const isAside: boolean = isStage || TOPIC.test(letters) || (letters === '' && followsTopic);
    if (isStage) moments.push(letters);
    if (isAside && number) moments.push(number);
    if (!isAside) rest.push(word);
    followsTopic = isAside;
  }
  return { nodes: rest.length > 0 ? [rest.join('-')] : [], moments };
}

export function wordsOf(trail: readonly string[]): PathWords {
  const names = trail.map(wordsOfName);
  return {
    nodes: names.flatMap(({ nodes }) => nodes),
    moments: names.flatMap(({ moments }) => moments),
  };
}

/** The same for the files that one command wrote at several moments. */
export const withoutMoments = (name: string): string =>
  wordsOfName(name).moments.reduce((stem, moment) => stem.replace(moment, ''), stemOf(name));

/** Whether the first is named for an earlier stage than the second, as `before` is to no name at all. */
export const isEarlierStage = (a: readonly string[], b: readonly string[]): boolean =>
  stageOf(a) < Math.min(stageOf(b), UNNAMED_STAGE);

function stageOf(moments: readonly string[]): number {
  const word = moments.findLast((moment) => STAGE_OF.has(moment));
  return STAGE_OF.get(word ?? '') ?? UNNAMED_STAGE;
}

const padded = (moments: readonly string[]): string =>
  moments.join(' ').replace(/\d+/g, (number) => number.padStart(16, '0'));

/** A sorting order: by words such as `before` and `after`, then by dates and numbers. */
export function byMoment(a: readonly string[], b: readonly string[]): number {
  const isNumbered = (moments: readonly string[]): boolean => /^\d/.test(moments.at(0) ?? '');
  // In `1-bad` and `2-good`, the numbers are there to give the order.
  const byStage = isNumbered(a) && isNumbered(b) && a[0] !== b[0] ? 0 : stageOf(a) - stageOf(b);
  return byStage || Number(padded(a) > padded(b)) - Number(padded(a) < padded(b));
}
