// Archives are made by the real tar, gzip, xz and zip.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { investigate } from '../../../src/api/investigate';
import { analyze, compare, flushes, parse } from '../../../src/api/library';
import { Archives } from '../../../src/node/archives/archives';
import { LIMITS } from '../../../src/node/archives/limits';
import { readPacked } from '../../../src/node/archives/read-packed';
import { lines } from '../../support/core.mjs';
import { scratch, sosreport } from '../../support/files.mjs';

const DUMP_PATH = 'sos_commands/conntrack/conntrack_-L_-o_extended';
const LOG_PATH = 'var/log/openvswitch/ovs-vswitchd.log';
const FLUSH = '2026-03-04T10:00:05.000Z|00064|ct_dpif|DBG|system@ovs-system: ct_flush: zone 0\n';

const dumpOf = (count) =>
  lines(count, (index) => ({ client: `10.0.8.4:${20000 + index}`, server: '10.0.0.5:6443' }));
const PICKED_UP = lines(6, (index) => ({
  client: '10.0.0.5:6443',
  dialled: `10.0.8.4:${20000 + index}`,
  timeout: 298,
  unreplied: true,
}));

const report = (name, options) =>
  sosreport(name, { dump: dumpOf(6), time: '2026-03-04T10:00:00Z', ...options });

/** A folder with these files, after a shell has run `script` in it. Gives a maker of paths in it. */
function made(files, script) {
  const folder = scratch(files, onTestFinished);
  execFileSync('sh', ['-ec', script], { cwd: folder, stdio: 'pipe' });
  return (name = '') => path.join(folder, name);
}

const PACKERS = {
  'tar.xz': (name) => `tar -c ${name} | xz -0 --block-size=4096 > ${name}.tar.xz`,
  'tar.gz': (name) => `tar --format=pax -czf ${name}.tar.gz ./${name}`,
  tgz: (name) => `tar -czf ${name}.tgz -C ${name} .`,
  tar: (name) => `tar -cf ${name}.tar ${name}`,
  zip: (name) => `zip -qry ${name}.zip ${name}`,
};

const messagesOf = ({ problems }) => problems.map(({ file, message }) => `${file}: ${message}`);

describe.each(Object.entries(PACKERS))('a %s', (extension, pack) => {
  it('gives what its folder gives, and nothing is written beside it', async () => {
    const later = { dump: PICKED_UP, time: '2026-03-04T10:00:09Z', files: { [LOG_PATH]: FLUSH } };
    const at = made(
      { ...report('sos-1'), ...report('sos-2', later) },
      `${pack('sos-1')}; ${pack('sos-2')}; rm -r sos-1 sos-2`,
    );
    const result = await compare([at(`sos-1.${extension}`), at(`sos-2.${extension}`)]);
    expect(result.counts.broken).toBe(6);
    expect(result.flushes).toMatchObject([{ status: 'linked', strength: 'proven' }]);
    expect(result.flushes[0].lines[0].file).toContain(`sos-2.${extension}/`);
    expect(result.problems).toEqual([]);
    expect(fs.readdirSync(at())).toEqual([`sos-1.${extension}`, `sos-2.${extension}`]);
  });

  it('follows a link to a member that has no telling name', async () => {
    const at = made(
      report('sos', { files: { 'elsewhere/table': dumpOf(3) } }),
      `ln -sf ../../elsewhere/table sos/${DUMP_PATH}; ${pack('sos')}`,
    );
    expect((await parse(at(`sos.${extension}`))).entries).toHaveLength(3);
  });

  it('follows no link that leads outside, and says so', async () => {
    const at = made(
      { 'outside.txt': dumpOf(9), 'case/conntrack.txt': dumpOf(2) },
      `ln -s ../../outside.txt case/up.txt; ln -s "$PWD/outside.txt" case/absolute.txt
       ln -s loop.txt case/loop.txt; ${pack('case')}`,
    );
    const result = await parse(at(`case.${extension}`));
    expect(result.entries).toHaveLength(2);
    expect(messagesOf(result).filter((each) => each.includes('leads out'))).toHaveLength(3);
  });
});

describe('a damaged archive', () => {
  it.each([
    ['zip', 'zip -q case.zip ct.txt'],
    ['zip', 'zip -q0 case.zip ct.txt'],
    ['tgz', 'tar -czf case.tgz ct.txt'],
    ['txz', 'tar -cJf case.txz ct.txt'],
  ])('%s never gives entries that a flipped bit has changed: %s', async (extension, pack) => {
    const file = made({ 'ct.txt': dumpOf(3000) }, pack)(`case.${extension}`);
    const whole = fs.readFileSync(file);
    const { entries } = await parse(file);
    for (let place = 1; place <= 8; place++) {
      const damaged = Buffer.from(whole);
      damaged[Math.floor((whole.length * place) / 10)] ^= 4;
      fs.writeFileSync(file, damaged);
      const result = await parse(file).catch((error) => error);
      if (result instanceof Error) expect(result.message).toMatch(/damaged|not text|no conntrack/);
      else expect(result.entries).toEqual(entries.slice(0, result.entries.length));
    }
  });
});

describe('packing is known by content', () => {
  it.each(['gzip', 'xz'])('%s is undone under any name, and from memory', async (tool) => {
    const at = made({ plain: dumpOf(3) }, `${tool} < plain > dump.txt; cp plain plain.gz`);
    const inputs = [at('dump.txt'), { name: 'x', bytes: fs.readFileSync(at('dump.txt')) }];
    for (const input of [...inputs, at('plain.gz')])
      expect((await parse(input)).entries).toHaveLength(3);
  });

  it.each(['case.tar (1).gz', 'case.zip.1', 'attachment'])(
    'an archive named %s is opened in a folder',
    async (name) => {
      const at = made({ 'ct.txt': dumpOf(3) }, `tar -czf '${name}' ct.txt; rm ct.txt`);
      expect((await parse(at())).entries).toHaveLength(3);
    },
  );

  it('a document that is a zip stays closed', async () => {
    const at = made({ 'ct.txt': dumpOf(3), old: dumpOf(1) }, 'zip -qm notes.docx old');
    expect((await investigate('diagnose', [at()], {})).snapshots).toHaveLength(1);
  });

  it('xz with a filter is not called damaged', async () => {
    const at = made({ ct: dumpOf(3) }, 'tar -c ct | xz --x86 --lzma2 > ct.tar.xz');
    await expect(parse(at('ct.tar.xz'))).rejects.toThrow('xz with a filter such as --x86');
  });
});

describe('a cut archive', () => {
  const IN_ORDER = {
    'tar.xz': 'tar -c $files | xz -0 > cut',
    'tar.gz': 'tar -czf cut $files',
    tar: 'tar -cf cut $files',
  };
  const cutInHalf = (files, pack) => {
    const file = made(files, `files="${Object.keys(files).join(' ')}"; ${pack}`)('cut');
    fs.truncateSync(file, fs.statSync(file).size >> 1);
    return file;
  };

  it.each(Object.entries(IN_ORDER))('%s gives what came before the cut', async (_, pack) => {
    const files = { 'notes.txt': 'x', 'ct.txt': dumpOf(6), core: randomBytes(900_000) };
    const file = cutInHalf(files, pack);
    const result = await parse(file);
    expect(result.entries).toHaveLength(6);
    expect(messagesOf(result)).toContainEqual(
      expect.stringContaining(`${file}: This archive is cut`),
    );
  });

  it.each(Object.entries(IN_ORDER))(
    '%s marks the dump that the cut runs through',
    async (_, pack) => {
      const file = cutInHalf({ 'ct.txt': dumpOf(30_000) }, pack);
      const [{ dump }] = (await investigate('analyze', [file], {})).snapshots;
      expect(dump.table.size).toBeGreaterThan(5000);
      expect(dump.partial).toEqual({ kind: 'cut' });
    },
  );

  it('is refused if it is a zip, whose list of members comes last', async () => {
    const file = cutInHalf({ 'ct.txt': dumpOf(600) }, 'zip -q cut.zip $files; mv cut.zip cut');
    await expect(parse(file)).rejects.toThrow('this zip is cut short or damaged');
  });

  it('does not believe routes that the cut runs through', async () => {
    const routes = Array.from(
      { length: 60_000 },
      (_, n) => `10.${n >> 8}.${n & 255}.0/24 dev eth0\n`,
    );
    const file = cutInHalf({ 'ct.txt': dumpOf(1), 'routes.txt': routes.join('') }, IN_ORDER.tar);
    const [{ context }] = (await investigate('analyze', [file], {})).snapshots;
    expect(context.network).toBeUndefined();
  });

  it('is noticed when it ends between two members', async () => {
    const at = made(
      { 'a.txt': dumpOf(1), 'b.txt': 'x' },
      'tar -c a.txt b.txt | head -c 1024 > cut.tar',
    );
    expect(messagesOf(await parse(at('cut.tar')))).toEqual([expect.stringContaining('cut short')]);
  });
});

describe('members', () => {
  it.each([
    ['tar', 'tar -cPf ../case.any ../outside.txt ct.txt'],
    ['zip', 'zip -q ../case.any ../outside.txt ct.txt'],
  ])('whose path leads out of a %s are named and not read', async (_, pack) => {
    const at = made({ 'outside.txt': dumpOf(9), 'case/ct.txt': dumpOf(2) }, `cd case; ${pack}`);
    const result = await parse(at('case.any'));
    expect(result.entries).toHaveLength(2);
    expect(messagesOf(result)).toEqual([expect.stringContaining('leads out of the archive')]);
  });

  it('may be hard links, and have long names', async () => {
    const first = `sos/${'long-name/'.repeat(30)}table`;
    const files = { ...report('sos'), [first]: dumpOf(4) };
    const at = made(files, `ln -f ${first} sos/${DUMP_PATH}; tar --sort=name -czf sos.tgz sos`);
    expect((await parse(at('sos.tgz'))).entries).toHaveLength(4);
  });

  it('may be .xz and .gz logs', async () => {
    const logs = { [`${LOG_PATH}.1`]: FLUSH, [`${LOG_PATH}.2`]: FLUSH.replace('03-04', '03-03') };
    const at = made(
      report('sos', { files: logs }),
      `xz -0 sos/${LOG_PATH}.1; gzip sos/${LOG_PATH}.2; ${PACKERS['tar.xz']('sos')}`,
    );
    expect((await flushes([at('sos.tar.xz')])).flushes).toHaveLength(2);
  });

  it('that are encrypted are named', async () => {
    const files = { 'a.txt': dumpOf(2), 'b.txt': dumpOf(3) };
    const at = made(files, 'zip -q case.zip a.txt; zip -q -P made-up case.zip b.txt');
    const result = await parse(at('case.zip'));
    expect(result.entries).toHaveLength(2);
    expect(messagesOf(result)).toEqual([
      expect.stringMatching(/b\.txt: Not read: it is encrypted/),
    ]);
  });

  it('of a folder that is only named like a sosreport are all read', async () => {
    const at = made({ 'sosreport-notes/ct.txt': dumpOf(2) }, 'tar -czf case.tgz sosreport-notes');
    expect((await parse(at('case.tgz'))).entries).toHaveLength(2);
  });
});

describe('an .xz log', () => {
  it.each(['crc32', 'crc64', 'none'])('is read with the check %s', async (check) => {
    const at = made({ 'ovs.log': FLUSH }, `xz -0 --check=${check} ovs.log`);
    expect((await flushes([at('ovs.log.xz')])).flushes).toHaveLength(1);
  });

  it('is read to its end when it is several streams with padding', async () => {
    const files = { a: FLUSH, b: FLUSH.replace('03-04', '03-05') };
    const at = made(files, '{ xz -0c a; head -c 8 /dev/zero; xz -0c b; } > ovs.log.xz');
    expect((await flushes([at('ovs.log.xz')])).flushes).toHaveLength(2);
  });

  it('is refused with the reason when its check is SHA-256', async () => {
    const at = made({ 'ovs.log': FLUSH }, 'xz -0 --check=sha256 ovs.log');
    await expect(flushes([at('ovs.log.xz')])).rejects.toThrow('SHA-256');
  });

  it('is refused when it is cut', async () => {
    const at = made({ a: FLUSH }, 'xz -0c a | head -c 60 > ovs.log.xz');
    await expect(flushes([at('ovs.log.xz')])).rejects.toThrow('ovs.log.xz: it is cut short');
  });
});

describe('archives in a folder or in an archive', () => {
  const nodes = { ...report('sos-a', { host: 'a' }), ...report('sos-b', { host: 'b' }) };
  const packBoth = `${PACKERS['tar.xz']('sos-a')}; ${PACKERS.tgz('sos-b')}`;
  const nodesIn = async (input) =>
    (await investigate('diagnose', [input], {})).nodes.map(({ name, snapshots }) => [
      name,
      snapshots.length,
    ]);
  const ONE_EACH = [
    ['a', 1],
    ['b', 1],
  ];

  it('are read as its folders', async () => {
    const at = made(
      nodes,
      `${packBoth}; rm -r sos-a sos-b; zip -q case.any sos-*; mkdir f; mv sos-* f`,
    );
    expect(await nodesIn(at('f'))).toEqual(ONE_EACH);
    expect(await nodesIn(at('case.any'))).toEqual(ONE_EACH);
  });

  it('count once when they lie unpacked beside themselves', async () => {
    const at = made(nodes, `${packBoth}; mv sos-a.tar.xz download.tar.xz`);
    expect(await nodesIn(at())).toEqual(ONE_EACH);
  });

  it('are opened two deep and no deeper', async () => {
    const script = 'tar -cf 1.tar b.txt; tar -cf 2.tar 1.tar a.txt; tar -cf 3.tar 2.tar';
    const result = await parse(made({ 'a.txt': dumpOf(2), 'b.txt': dumpOf(3) }, script)('3.tar'));
    expect(result.entries).toHaveLength(2);
    expect(messagesOf(result)).toEqual([expect.stringContaining('within 2 other archives')]);
  });

  it('may be given as bytes', async () => {
    const bytes = fs.readFileSync(made(report('sos'), PACKERS.zip('sos'))('sos.zip'));
    expect((await analyze({ name: 'sos.zip', bytes })).problems).toEqual([]);
  });
});

describe('limits', () => {
  const files = { 'a.txt': dumpOf(2), 'b.bin': randomBytes(50_000), 'c.txt': dumpOf(3) };
  const listed = (limits) => {
    const file = made(files, 'tar -czf case.tgz a.txt b.bin c.txt')('case.tgz');
    return new Archives(() => '', { ...LIMITS, ...limits }).list({ name: 'case.tgz', path: file });
  };

  it('refuse too many members, and too many bytes', async () => {
    await expect(listed({ members: 2 })).rejects.toThrow('more than the limit of 2 files');
    await expect(listed({ unpackedBytes: 50_000 })).rejects.toThrow(
      'unpacks to more than the limit',
    );
  });

  it('count the archives within an archive', async () => {
    const script = 'tar -czf 1.tgz zeros; cp 1.tgz 2.tgz; tar -cf both.tar 1.tgz 2.tgz';
    const at = made({ zeros: Buffer.alloc(600_000) }, script);
    const archives = new Archives(() => '', { ...LIMITS, unpackedBytes: 1_000_000 });
    const { obstacles } = await archives.list({ name: 'both.tar', path: at('both.tar') });
    expect(obstacles).toMatchObject([{ within: '2.tgz' }]);
  });

  it('name what there is no room to keep, and keep the rest', async () => {
    const { files: kept, obstacles } = await listed({ keptBytes: 10_000 });
    expect(kept.map(({ within }) => within)).toEqual(['a.txt', 'c.txt']);
    expect(obstacles).toMatchObject([{ within: 'b.bin', kind: 'unreadable' }]);
  });
});

describe('a link for an editor', () => {
  it('gives the text of a packed member, behind a link, two archives deep', async () => {
    const at = made(
      report('sos', { files: { [LOG_PATH]: FLUSH } }),
      `gzip sos/${LOG_PATH}; ln -s ${LOG_PATH}.gz sos/link.gz; ${PACKERS['tar.xz']('sos')}
       zip -q case.zip sos.tar.xz`,
    );
    expect(String(await readPacked(at(`case.zip/sos.tar.xz/sos/${LOG_PATH}.gz`)))).toBe(FLUSH);
    expect(String(await readPacked(at('sos.tar.xz/sos/link.gz')))).toBe(FLUSH);
    expect(String(await readPacked(at(`sos/${LOG_PATH}.gz`)))).toBe(FLUSH);
    await expect(readPacked(at('case.zip/missing.txt'))).rejects.toThrow(
      'no longer in the archive',
    );
  });
});
