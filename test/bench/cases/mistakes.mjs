// A folder or a file that is no input gets its refusal within seconds.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT, sample } from '../../support/files.mjs';

const MOST_SECONDS = 5;
const FOLDERS = 500;
const FILES_IN_A_FOLDER = 100;
const DUMPS = 20_000;

/** Prose with no quoted input in it. */
const prose = (bytes) => ''.padEnd(bytes, fs.readFileSync(path.join(ROOT, 'LICENSE'), 'utf8'));

function documentation(root) {
  const page = prose(16_000);
  for (let folder = 0; folder < FOLDERS; folder++) {
    fs.mkdirSync(path.join(root, `package-${folder}`), { recursive: true });
    for (let file = 0; file < FILES_IN_A_FOLDER; file++)
      fs.writeFileSync(path.join(root, `package-${folder}`, `page-${file}.txt`), page);
  }
  return root;
}

function written(file, text, size = text.length) {
  fs.writeFileSync(file, text);
  fs.truncateSync(file, size);
  return file;
}

function dumps(headingOf) {
  const rows = sample('before.txt').split(/(?<=\n)/, 10);
  return Array.from({ length: DUMPS }, (_, at) => `${headingOf(at)}\n${rows.join('')}`).join('');
}

export default function ({ at, lens, measure, goal }) {
  const refusing = (reason, input) => ({ ...lens(reason, 'diagnose', input), isRefused: true });
  const dated = dumps((second) => new Date(Date.UTC(2026, 5, 1, 0, 0, second)).toISOString());
  const undated = dumps(() => '$ conntrack -L');
  const times = measure(
    {
      '50,000 files of prose': refusing('Give a smaller folder', documentation(at('folder'))),
      'a disk image of 20 GB': refusing('not text', written(at('image'), '', 20e9)),
      'endless NUL bytes': refusing('not text', '/dev/zero'),
      '50 MB of prose': refusing('hold no entries', written(at('prose.txt'), prose(50e6))),
      '20,000 dated dumps in a text': refusing(
        'the limit of 1,000',
        written(at('dated.txt'), dated),
      ),
      '20,000 undated dumps in a text': refusing(
        'the limit of 1,000',
        written(at('undated.txt'), undated),
      ),
    },
    3,
  );
  for (const [name, { seconds }] of Object.entries(times))
    goal(`${name}, seconds`, seconds, MOST_SECONDS);
}
