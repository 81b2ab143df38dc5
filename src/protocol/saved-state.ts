import * as v from 'valibot';

// What VS Code stores for a panel across reloads. Later releases must open it: add optional
// fields, or a new version with a migration.

const Index = v.pipe(v.number(), v.integer(), v.minValue(0));
const Text = v.optional(v.string());
const TextByKey = v.record(v.string(), v.string());

/** A file, a folder or a text. */
const InputSchema = v.object({
  uri: v.string(),
  /** The first and the last line of a selection. */
  lines: v.optional(v.tuple([Index, Index])),
  /** With none, its content decides. */
  role: v.optional(v.picklist(['dump', 'log', 'context', 'endpoints'])),
});

export const SettingsSchema = v.object({
  beforeTime: Text,
  afterTime: Text,
  timezone: Text,
  year: Text,
  node: Text,
  namespace: Text,
});

/** Each key is that of a file or a snapshot. */
export const CorrectionsSchema = v.object({
  removed: v.optional(v.array(v.string())),
  removedSnapshots: v.optional(v.array(v.string())),
  times: v.optional(TextByKey),
  nodes: v.optional(TextByKey),
  order: v.optional(v.array(v.string())),
});

/** The key of one snapshot to list, or of two to compare. */
export const KeysSchema = v.pipe(v.array(v.string()), v.minLength(1), v.maxLength(2));

const InputsSchema = v.object({
  kind: v.picklist(['compare', 'analyze', 'diagnose']),
  files: v.array(InputSchema),
  settings: SettingsSchema,
  corrections: CorrectionsSchema,
  /** What the user chose to see. A number is the step from that snapshot to the next. */
  focus: v.optional(v.union([KeysSchema, Index])),
});

export const QuerySchema = v.object({
  filter: v.string(),
  verdicts: v.array(
    v.picklist(['broken', 'changed', 'at-risk', 'recreated', 'reused', 'unchanged', 'gone', 'new']),
  ),
  replySource: v.optional(v.boolean()),
  flush: v.optional(Index),
  sort: v.optional(
    v.picklist([
      'line',
      'protocol',
      'zone',
      'state',
      'source',
      'destination',
      'translation',
      'timeout',
    ]),
  ),
  descending: v.optional(v.boolean()),
  folding: v.object({ open: v.boolean(), toggled: v.array(Index) }),
});

export const ExportChoices = {
  format: v.optional(v.picklist(['markdown', 'csv', 'json']), 'markdown'),
  anonymize: v.optional(v.boolean(), false),
  /** In a diagnosis: export what is listed, and not the diagnosis itself. */
  listOnly: v.optional(v.boolean(), false),
};

export const LocationSchema = v.object({ file: v.string(), line: Index });
export const TraceRequestSchema = v.object({ flow: v.string(), at: v.optional(LocationSchema) });

/** What the user typed, chose and unfolded. A field that a stored state lacks gets its default. */
const ViewSchema = v.object({
  query: QuerySchema,
  selected: v.optional(Index),
  /** The open section of the summary. Empty for none; absent until the user chooses. */
  section: Text,
  showsEvidence: v.optional(v.boolean(), false),
  hidesDetail: v.optional(v.boolean(), false),
  showsInputs: v.optional(v.boolean(), false),
  /** Absent until the user chooses. */
  showsTrace: v.optional(v.boolean()),
  traced: v.optional(TraceRequestSchema),
  showsExport: v.optional(v.boolean(), false),
  /** Text that was typed and not yet applied. */
  drafts: v.optional(v.object({ times: TextByKey, nodes: TextByKey, settings: SettingsSchema }), {
    times: {},
    nodes: {},
    settings: {},
  }),
  ...ExportChoices,
});

const SavedStateSchema = v.object({
  version: v.literal(2),
  /** Names the host's own record of the panel's inputs. */
  key: Text,
  inputs: InputsSchema,
  view: ViewSchema,
});

/** Its inputs were fixed slots. */
const Version1Schema = v.object({
  version: v.literal(1),
  inputs: v.object({
    kind: v.picklist(['compare', 'analyze']),
    dumps: v.array(InputSchema),
    logs: v.array(InputSchema),
    endpoints: v.optional(InputSchema),
    settings: v.object({ ...SettingsSchema.entries, step: v.optional(Index) }),
  }),
  query: QuerySchema,
  selected: v.optional(Index),
});

export type Input = v.InferOutput<typeof InputSchema>;
export type Inputs = v.InferOutput<typeof InputsSchema>;
export type PanelSettings = v.InferOutput<typeof SettingsSchema>;
export type Corrections = v.InferOutput<typeof CorrectionsSchema>;
export type Query = v.InferOutput<typeof QuerySchema>;
export type ViewState = v.InferOutput<typeof ViewSchema>;
export type SavedState = v.InferOutput<typeof SavedStateSchema>;

export const FLAGGED_VERDICTS: Query['verdicts'] = ['broken', 'changed', 'at-risk'];

export const FIRST_QUERY: Query = {
  filter: '',
  verdicts: FLAGGED_VERDICTS,
  folding: { open: true, toggled: [] },
};

export const FIRST_VIEW: ViewState = v.parse(ViewSchema, { query: FIRST_QUERY });

export function saveState(key: string, inputs: Inputs, view: ViewState): SavedState {
  return { version: 2, key, inputs, view };
}

function fromVersion1(old: v.InferOutput<typeof Version1Schema>): SavedState {
  const { kind, dumps, logs, endpoints } = old.inputs;
  const { step, ...settings } = old.inputs.settings;
  const files = [
    ...dumps.map((dump): Input => ({ ...dump, role: 'dump' })),
    ...logs.map((log): Input => ({ ...log, role: 'log' })),
  ];
  if (endpoints) files.push({ ...endpoints, role: 'endpoints' });
  return {
    version: 2,
    inputs: { kind, files, settings, corrections: {}, focus: step },
    view: { ...FIRST_VIEW, query: old.query, selected: old.selected },
  };
}

const AnyVersionSchema = v.union([
  SavedStateSchema,
  v.pipe(Version1Schema, v.transform(fromVersion1)),
]);

/** Undefined when nothing was stored, or what was stored is no panel's state. */
export function restoreState(stored: unknown): SavedState | undefined {
  const parsed = v.safeParse(AnyVersionSchema, stored);
  return parsed.success ? parsed.output : undefined;
}
