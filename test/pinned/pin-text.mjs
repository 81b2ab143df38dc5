// A result as short text, one fact a line. Sentences and filters are left out, since their words may
// improve. So is any field that is not named here, since a result may gain fields.
import { createHash } from 'node:crypto';

/** Rows of one list that are spelt out. A digest stands for the rest. */
const SHOWN = 8;

const inOrder = new Intl.Collator('en', { numeric: true }).compare;
const digest = (rows) => createHash('sha256').update(rows.join('\n')).digest('hex').slice(0, 12);
const words = (...parts) => parts.filter(Boolean).join(' ');

function valueText(value) {
  if (Array.isArray(value)) return value.map(valueText).join(',');
  return value && typeof value === 'object' ? `{${fields(value)}}` : String(value);
}

/** `key=value` for those of the keys that have a value. */
function fields(object, keys = Object.keys(object).sort()) {
  return keys
    .filter((key) => object[key] !== undefined && object[key]?.length !== 0)
    .map((key) => `${key}=${valueText(object[key])}`)
    .join(' ');
}

/** Sorted. A row may span lines. */
function list(label, rows, shown = SHOWN) {
  const sorted = rows.map((row) => `${label} ${row}`).sort(inOrder);
  const rest = sorted.slice(shown);
  if (rest.length === 0) return sorted;
  return [...sorted.slice(0, shown), `${label} and ${rest.length} more, digest ${digest(rest)}`];
}

const indented = (lines) => lines.map((line) => `  ${line}`);

/** "a.txt:1,2 b.txt:7" */
function places(locations) {
  const files = [...new Set(locations.map(({ file }) => file))];
  const linesIn = (name) => locations.filter(({ file }) => file === name).map(({ line }) => line);
  return files.map((file) => `${file}:${linesIn(file)}`).join(' ');
}

function tupleText({ src, sport, dst, dport, ...rest }) {
  const end = (address, port) => (port === undefined ? address : `${address}:${port}`);
  return words(`${end(src, sport)}>${end(dst, dport)}`, fields(rest));
}

function entryText({ file, line, original, reply, state, flags, names: _, ...rest }) {
  return words(
    `${file ?? ''}:${line}`,
    tupleText(original),
    reply && `reply ${tupleText(reply)}`,
    state,
    flags?.join(),
    fields(rest),
  );
}

const FLUSH = 'zone time scope host source yearAssumed status flagged age'.split(' ');
/** Flows and findings refer to a flush by its index. */
const flushText = (flush, index) =>
  words(`#${index}`, flush.strength, fields(flush, FLUSH), places(flush.lines));

const flowText = (flow) =>
  [
    words(flow.verdict, fields(flow, ['changes', 'flushes', 'risk'])),
    ...indented([
      ...(flow.before ? [`before ${entryText(flow.before)}`] : []),
      ...(flow.pickup ? [`pickup ${entryText(flow.pickup)}`] : []),
      ...flow.after.map((entry) => `after ${entryText(entry)}`),
    ]),
  ].join('\n');

const connectionText = ({ protocol, original: { src, sport, dst, dport } }) =>
  `${protocol} ${tupleText({ src, sport, dst, dport })}`;

const FINDING = ['node', 'from', 'to', 'count', 'connectionCount', 'flushes'];
const findingLines = (finding) => [
  words('finding', finding.severity, finding.code, fields(finding, FINDING)),
  ...indented([
    words('evidence', places(finding.evidence)),
    ...list(
      'symptom',
      finding.symptoms.map(({ code }) => code),
    ),
    ...list('connection', finding.connections.map(connectionText)),
    ...list('fix', finding.fix ?? [], 3),
  ]),
];

const barsText = (bars) => bars.map(({ label, count }) => `${label} (${count})`).join(', ');

const each = (label, text) => (rows) => list(label, rows.map(text));
const eachWith = (label, keys) => each(label, (row) => fields(row, keys));
const one = (label) => (value) => [`${label} ${valueText(value)}`];

/** By field of a result, its lines. */
const SECTIONS = {
  schemaVersion: one('schemaVersion'),
  counts: one('counts'),
  replySourceChanged: one('replySourceChanged'),
  before: one('before'),
  after: one('after'),
  interval: one('interval'),
  doubts: each('doubt', ({ kind }) => kind),
  steps: eachWith('step', ['before', 'after', 'counts', 'tone', 'reported']),
  overall: (step) => [`overall ${fields(step, ['counts', 'tone', 'reported'])}`],
  // Their order is their rank.
  findings: (findings) => findings.flatMap(findingLines),
  flushes: each('flush', flushText),
  flows: each('flow', flowText),
  entries: each('entry', entryText),
  breakdowns: each('by', ({ title, distinct, bars }) => `${title}, ${distinct}: ${barsText(bars)}`),
  vipCount: one('vipCount'),
  vips: each('vip', (vip) => `${barsText([vip])}, ${vip.backendCount}: ${barsText(vip.backends)}`),
  inputs: eachWith('input', ['file', 'lines', 'entries', 'unread', 'otherLines']),
  logs: eachWith('log', ['file', 'lines', 'matches', 'first', 'last', 'hosts']),
  unused: each('unused', ({ file }) => file),
  problems: eachWith('problem', ['file', 'line', 'code']),
};

export const resultLines = (result) =>
  Object.entries(SECTIONS).flatMap(([key, linesOf]) =>
    result[key] === undefined ? [] : linesOf(result[key]),
  );
