// Tools for the editor's chat. They only read, and each asks first, since its answer leaves the
// machine with the chat.
import * as vscode from 'vscode';
import { codeSpan, type Source } from '../../core';
import {
  pathsOf,
  TOOL_INPUTS,
  toolCallOf,
  type ToolCall,
  type ToolName,
} from '../../protocol/chat-tools';
import { sourceOf } from '../sources';
import { messageOf, WorkerClient } from '../worker-client';
import { findFile, type NamedFile } from './files';

const ACTIONS: Readonly<Record<ToolName, { asking: string; doing: string }>> = {
  conntrack_diagnose: { asking: 'Diagnose these files?', doing: 'Diagnosing' },
  conntrack_trace: {
    asking: 'Trace a connection through these files?',
    doing: 'Tracing the connection',
  },
  conntrack_compare: { asking: 'Compare these dumps?', doing: 'Comparing the dumps' },
  conntrack_list_entries: { asking: 'List entries of these files?', doing: 'Listing entries' },
  conntrack_explain_entry: {
    asking: 'Explain an entry of this dump?',
    doing: 'Explaining the entry',
  },
};

const WHAT_LEAVES =
  'The answer goes to the language model, which may run on another machine. ' +
  'It holds addresses, names and some entries from these files. Nothing is changed.';

const filesOf = (call: ToolCall): Promise<NamedFile[]> =>
  Promise.all([...new Set(pathsOf(call))].map(findFile));

function question(files: readonly NamedFile[]): vscode.MarkdownString {
  const items = files.map(
    ({ uri, isFolder }) =>
      `- ${isFolder ? 'every file in ' : ''}${codeSpan(uri.scheme === 'file' ? uri.fsPath : uri.toString(true))}`,
  );
  return new vscode.MarkdownString(
    ['Conntrack Lens will read:', items.join('\n'), WHAT_LEAVES].join('\n\n'),
  );
}

async function sourcesOf(call: ToolCall): Promise<Map<string, Source>> {
  const sources = new Map<string, Source>();
  for (const { given, uri } of await filesOf(call)) sources.set(given, await sourceOf(uri, given));
  return sources;
}

/** Each call has a thread of its own, so cancelling it stops the work and frees the memory. */
async function answerInThread(
  script: string,
  call: ToolCall,
  token: vscode.CancellationToken,
): Promise<string> {
  const sources = await sourcesOf(call);
  if (token.isCancellationRequested) throw new vscode.CancellationError();
  // If the thread dies, the call fails with the reason.
  const worker = new WorkerClient(script, { died: () => undefined });
  const cancellation = token.onCancellationRequested(() => worker.stop());
  try {
    return await worker.api.answer(call, sources);
  } catch (error) {
    throw new Error(messageOf(error));
  } finally {
    cancellation.dispose();
    worker.stop();
  }
}

function toolNamed(name: ToolName, script: string): vscode.LanguageModelTool<unknown> {
  const { asking, doing } = ACTIONS[name];
  return {
    prepareInvocation: async ({ input }) => ({
      invocationMessage: doing,
      confirmationMessages: {
        title: asking,
        message: question(await filesOf(toolCallOf(name, input))),
      },
    }),
    async invoke({ input }, token) {
      const answer = await answerInThread(script, toolCallOf(name, input), token);
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(answer)]);
    },
  };
}

export function registerChatTools(home: vscode.Uri): vscode.Disposable[] {
  const script = vscode.Uri.joinPath(home, 'dist', 'worker.js').fsPath;
  const names = Object.keys(TOOL_INPUTS) as ToolName[];
  return names.map((name) => vscode.lm.registerTool(name, toolNamed(name, script)));
}
