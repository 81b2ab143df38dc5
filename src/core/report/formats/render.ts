import { csvText } from './csv';
import { describeProblem, heading, item, type Block, type Format, type Report } from '../document';
import { codeFence, codeSpan, escapeMarkdown, printable } from './escapes';
import { jsonText } from './json';

function plainBlock(block: Block): string {
  switch (block.kind) {
    case 'code':
      return block.lines.map((line) => `    ${printable(line)}\n`).join('');
    case 'item': {
      const text = block.quote ? `${block.text}: ${block.quote}` : block.text;
      return `${block.nested ? '    ' : '  '}${printable(text)}\n`;
    }
    default:
      return `${printable(block.text)}\n`;
  }
}

function* plainText(blocks: Iterable<Block>): Generator<string> {
  let previous: Block['kind'] | undefined;
  for (const block of blocks) {
    const { kind } = block;
    const standsApart = kind === 'heading' || (kind === 'paragraph' && previous !== 'heading');
    if (previous && standsApart) yield '\n';
    yield plainBlock(block);
    previous = kind;
  }
}

function markdownBlock(block: Block): string {
  switch (block.kind) {
    case 'code':
      return codeFence(block.lines);
    case 'item': {
      const quote = block.quote ? `: ${codeSpan(block.quote)}` : '';
      return `${block.nested ? '  ' : ''}- ${escapeMarkdown(block.text)}${quote}`;
    }
    case 'heading':
      return `## ${escapeMarkdown(block.text)}`;
    case 'paragraph':
      return escapeMarkdown(block.text);
  }
}

export function* markdown(blocks: Iterable<Block>): Generator<string> {
  let previous: Block['kind'] | undefined;
  for (const block of blocks) {
    const continuesList = block.kind === 'item' && previous === 'item';
    if (previous && !continuesList) yield '\n';
    yield `${markdownBlock(block)}\n`;
    previous = block.kind;
  }
}

function* markdownText(report: Report): Generator<string> {
  const problems = report.problems.map((problem) => item(describeProblem(problem)));
  const caveats = problems.length > 0 ? [heading('Problems with the input'), ...problems] : [];
  yield `# ${escapeMarkdown(report.title)}\n\n`;
  yield* markdown([...report.blocks(true), ...caveats]);
}

const WRITERS: Readonly<Record<Format, (report: Report) => Iterable<string>>> = {
  text: (report) => report.text?.() ?? plainText(report.blocks(false)),
  json: jsonText,
  csv: (report) => csvText(report.table()),
  markdown: markdownText,
};

const CHUNK = 2 ** 16;

/** The report in chunks. JSON and Markdown hold its problems; else the caller shows them. */
export function* render(report: Report, format: Format): Generator<string> {
  let chunk = '';
  for (const piece of WRITERS[format](report)) {
    chunk += piece;
    if (chunk.length < CHUNK) continue;
    yield chunk;
    chunk = '';
  }
  yield chunk;
}
