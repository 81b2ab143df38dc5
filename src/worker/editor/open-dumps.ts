import { createLoader } from '../../api';
import {
  entryHints,
  entryNote,
  hasDump,
  InspectedText,
  ruleLenses,
  select,
  SELECTIONS,
  shortFileName,
  snapshotsIn,
  type DumpSnapshot,
  type Investigation,
  type Loader,
  type Request,
  type Role,
  type RuleLens,
} from '../../core';
import { neighboursOf, revisionBeside } from '../../node/files/neighbours';
import type { EditorApi, OpenText, InspectionOrRefusal } from '../../protocol/editor-api';

async function load(
  loader: Loader,
  text: Omit<OpenText, 'revision'>,
  role?: Role,
): Promise<Investigation> {
  const { source, path } = text;
  const { inputs, namespace } = path === undefined ? { inputs: [] } : await neighboursOf(path);
  const request: Request = {
    inputs: [{ source, role }, ...inputs],
    settings: { namespace },
    now: Date.now(),
  };
  // Nothing that lies beside the text may keep it from being read.
  return select(await loader.load(request), SELECTIONS.diagnose);
}

const lensesOf = (snapshot: DumpSnapshot, file: string): RuleLens[] =>
  ruleLenses(
    snapshot,
    file,
    snapshot.dump.file === file ? undefined : shortFileName(snapshot.dump.file),
  );

/** One text in an editor. Its loader keeps the files beside it while the text is edited. */
class Held {
  inspected?: InspectedText;
  private readonly loader = createLoader();
  private readonly answers = new Map<string, { revision: string; answer: Promise<unknown> }>();

  inspect(text: OpenText): Promise<InspectionOrRefusal> {
    return this.remembered('inspect', text, async () => {
      this.inspected = undefined;
      const investigation = await load(this.loader, text, 'dump');
      const { unused } = investigation.inputs[0];
      if (unused) return { refusal: unused.message };
      this.inspected = new InspectedText(investigation, text.source.name);
      return this.inspected.inspection();
    });
  }

  async ownLenses(text: OpenText): Promise<RuleLens[]> {
    await this.inspect(text);
    const { name } = text.source;
    const latest = this.inspected && snapshotsIn(this.inspected.investigation, name).at(-1);
    return latest ? lensesOf(latest, name) : [];
  }

  /** Finds the latest dump that these rules serve by the dumps' starts, and then reads it whole. */
  lensesFromNeighbour(text: OpenText): Promise<RuleLens[]> {
    const { name } = text.source;
    const servedIn = ({ snapshots }: Investigation): DumpSnapshot | undefined =>
      snapshots.filter(hasDump).findLast(({ pieces }) => pieces.some(({ file }) => file === name));
    return this.remembered('lenses', text, async () => {
      const path = servedIn(await load(this.loader, text))?.dump.file;
      if (path === undefined) return [];
      const whole = await load(this.loader, { source: { name: path, path }, path });
      const snapshot = servedIn({ ...whole, snapshots: snapshotsIn(whole, path) });
      return snapshot ? lensesOf(snapshot, name) : [];
    });
  }

  private remembered<T>(question: string, text: OpenText, work: () => Promise<T>): Promise<T> {
    const revision = [text.revision, text.path && revisionBeside(text.path)].join();
    const known = this.answers.get(question);
    if (known?.revision === revision) return known.answer as Promise<T>;
    // One after another, so that an earlier revision cannot finish last.
    const answer = Promise.allSettled([known?.answer]).then(work);
    this.answers.set(question, { revision, answer });
    return answer;
  }
}

/** Serves the dumps and rules that are open in editors. */
export function openDumps(): EditorApi {
  const texts = new Map<string, Held>();
  const hold = ({ source: { name } }: OpenText): Held => {
    const held = texts.get(name) ?? new Held();
    texts.set(name, held);
    return held;
  };
  return {
    inspect: (text) => hold(text).inspect(text),
    ruleLenses: (text, isDump) =>
      isDump ? hold(text).ownLenses(text) : hold(text).lensesFromNeighbour(text),
    entryNote(location) {
      const text = texts.get(location.file)?.inspected;
      return text && entryNote(text.investigation, location, text.diagnosis);
    },
    entryHints(file, lines) {
      const investigation = texts.get(file)?.inspected?.investigation;
      return investigation && entryHints(investigation, file, lines);
    },
    sameConnection: ({ file, line }) => texts.get(file)?.inspected?.sameConnection(line) ?? [],
    forget: (name) => void texts.delete(name),
  };
}
