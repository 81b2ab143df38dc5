// The chat tools are the library's commands. Their long lists are generated, and only begun.
import { compareJob, diagnoseJob, explainJob, traceJob } from '../../api';
import { FilterError, InputError, say, type Source } from '../../core';
import type { ChatApi, ToolCall } from '../../protocol/chat-tools';
import { comparisonAnswer, diagnosisAnswer, entryAnswer, listAnswer, traceAnswer } from './answers';

const USUALLY_LISTED = 15;

type SourcesOf = (paths?: readonly string[]) => Source[];

async function answerTo(call: ToolCall, sourcesOf: SourcesOf): Promise<string> {
  switch (call.name) {
    case 'conntrack_diagnose': {
      const { report } = await diagnoseJob(sourcesOf(call.inputs), {});
      return diagnosisAnswer(report);
    }
    case 'conntrack_trace':
      return traceAnswer((await traceJob(sourcesOf(call.inputs), { flow: call.flow })).report);
    case 'conntrack_compare': {
      const { dumps, logs, context, filter } = call;
      // A filter may ask for flows of any verdict.
      const options = { log: sourcesOf(logs), context: sourcesOf(context), filter, all: !!filter };
      return comparisonAnswer((await compareJob(sourcesOf(dumps), options)).report);
    }
    case 'conntrack_list_entries': {
      const { report } = await diagnoseJob(sourcesOf(call.inputs), { filter: call.filter });
      return listAnswer(report, call.limit ?? USUALLY_LISTED);
    }
    case 'conntrack_explain_entry': {
      const options = { context: sourcesOf(call.context), filter: `line == ${call.line}` };
      return entryAnswer((await explainJob(sourcesOf([call.dump]), options)).report, call.line);
    }
  }
}

export function chatService(): ChatApi {
  return {
    async answer(call, sources) {
      try {
        return await answerTo(call, (paths = []) =>
          paths.flatMap((path) => sources.get(path) ?? []),
        );
      } catch (error) {
        if (!(error instanceof FilterError)) throw error;
        const at = error.offset + 1;
        throw new InputError(
          say('bad-filter')`In the filter, at character ${at}: ${error.message}`,
        );
      }
    },
  };
}
