// What a language model may ask. package.json declares the same, but VS Code does not enforce it.
import * as v from 'valibot';
import type { Source } from '../core';

const MOST_PATHS = 50;
const MOST_LISTED = 50;

const path = v.pipe(v.string(), v.nonEmpty(), v.maxLength(4096));
const paths = v.pipe(v.array(path), v.maxLength(MOST_PATHS));
const somePaths = v.pipe(paths, v.minLength(1));
const count = v.pipe(v.number(), v.integer(), v.minValue(1));

export const TOOL_INPUTS = {
  conntrack_diagnose: v.strictObject({ inputs: somePaths }),
  conntrack_trace: v.strictObject({
    inputs: somePaths,
    flow: v.pipe(v.string(), v.nonEmpty(), v.maxLength(600)),
  }),
  conntrack_compare: v.strictObject({
    dumps: somePaths,
    logs: v.optional(paths),
    context: v.optional(paths),
    filter: v.optional(v.string()),
  }),
  conntrack_list_entries: v.strictObject({
    inputs: somePaths,
    filter: v.string(),
    limit: v.optional(v.pipe(count, v.maxValue(MOST_LISTED))),
  }),
  conntrack_explain_entry: v.strictObject({ dump: path, line: count, context: v.optional(paths) }),
};

export type ToolName = keyof typeof TOOL_INPUTS;

/** A valid call. */
export type ToolCall = {
  [Name in ToolName]: { name: Name } & v.InferOutput<(typeof TOOL_INPUTS)[Name]>;
}[ToolName];

/** Throws a message that tells the model what to change. */
export function toolCallOf(name: ToolName, input: unknown): ToolCall {
  const { success, output, issues } = v.safeParse(TOOL_INPUTS[name], input);
  if (success) return { name, ...output } as ToolCall;
  const faults = issues.map((issue) => `${v.getDotPath(issue) ?? 'input'}: ${issue.message}`);
  throw new Error(`The input of ${name} is not valid. ${faults.slice(0, 3).join('. ')}.`);
}

/** Every file and folder that a call reads, as the model wrote them. */
export function pathsOf(call: ToolCall): string[] {
  switch (call.name) {
    case 'conntrack_compare':
      return [...call.dumps, ...(call.logs ?? []), ...(call.context ?? [])];
    case 'conntrack_explain_entry':
      return [call.dump, ...(call.context ?? [])];
    default:
      return call.inputs;
  }
}

export interface ChatApi {
  /** `sources` has each of the call's paths. */
  answer(call: ToolCall, sources: Map<string, Source>): Promise<string>;
}
