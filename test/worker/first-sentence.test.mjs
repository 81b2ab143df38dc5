// Every host tells the same inputs in the same words.
import { describe, expect, test } from 'vitest';
import { analyzeJob, compareJob, diagnoseJob } from '../../src/api';
import { headlineOf, resultOf } from '../../src/core';
import { toolCallOf } from '../../src/protocol/chat-tools';
import { chatService } from '../../src/worker/chat/service';
import { openDumps } from '../../src/worker/editor/open-dumps';
import { line, textOf } from '../support/core.mjs';
import { sample } from '../support/files.mjs';
import { BACKEND, capture, many, WAITING, waitingFor } from '../support/findings.mjs';
import { direct, toVip, turnedRound } from '../support/flows.mjs';
import { GATEWAY } from '../support/gateway.mjs';
import { CLUSTER, onDisk, openPanel } from '../support/panel.mjs';

const NAME = 'paste.txt';
const sourceOf = (text) => ({ name: NAME, text });
const firstSentence = (words) => words.split(/(?<=\.)\s/)[0];

async function ofCommand(job, text) {
  const { report } = await job([sourceOf(text)], {});
  const [, firstLine] = /^(.*)/.exec(textOf(report, 'text'));
  expect(firstSentence(resultOf(report).conclusion)).toBe(firstSentence(firstLine));
  return firstLine;
}

function ofChat(tool, field, text) {
  const call = toolCallOf(tool, { [field]: [NAME] });
  return chatService().answer(call, new Map([[NAME, sourceOf(text)]]));
}

async function ofPanel(kind, text) {
  const { overview } = await openPanel(kind, [{ source: sourceOf(text) }]);
  const { diagnosis, shown } = overview;
  return (diagnosis?.conclusion ?? shown.conclusion.sentences[0]).message;
}

async function inEditor(text) {
  const api = openDumps();
  const { headline, findings } = await api.inspect({ source: sourceOf(text), revision: '' });
  if (findings.length === 0) return { 'status bar': headline };
  const { finding } = api.entryNote({ file: NAME, line: findings[0].line });
  return { 'status bar': headline, Problems: findings[0].message, hover: finding.sentence.message };
}

const ofAnyInput = async (text) => ({
  diagnose: await ofCommand(diagnoseJob, text),
  'diagnosis panel': await ofPanel('diagnose', text),
  'chat diagnosis': await ofChat('conntrack_diagnose', 'inputs', text),
  ...(await inEditor(text)),
});

function expectOneSentence(byHost, expected) {
  const sentences = Object.entries(byHost).map(([host, words]) => [host, firstSentence(words)]);
  const [[, first]] = sentences;
  expect(first).toMatch(expected);
  expect(sentences).toEqual(sentences.map(([host]) => [host, first]));
}

describe('one dump', () => {
  test.each([
    [
      'a cause',
      GATEWAY['iptables-save.txt'] + GATEWAY['ip-addr.txt'] + GATEWAY['after.txt'],
      /10\.0\.2\.6/,
    ],
    ['a symptom', many(5, waitingFor(BACKEND)), /does not answer/],
    ['a note', line(WAITING), /unanswered|no answer/],
    ['a healthy entry', line(), /^No cause was found/],
  ])('%s', async (_, text, expected) => {
    const byHost = {
      ...(await ofAnyInput(text)),
      analyze: await ofCommand(analyzeJob, text),
      'analysis panel': await ofPanel('analyze', text),
    };
    expectOneSentence(byHost, expected);
  });
});

describe('two dumps', () => {
  const pair = (before, after) => capture('gw', before) + capture('gw', after, 3);

  test.each([
    ['a flush', pair(toVip(6) + direct(2), turnedRound(6) + direct(2)), /probably flushed/],
    ['a flush of a zone', pair(sample('before.txt'), sample('after.txt')), /^Zone 0 was/],
    [
      'another cause',
      pair(direct(2), direct(2) + many(5, waitingFor(BACKEND), 100)),
      /does not answer/,
    ],
    ['connections that vanish', pair(toVip(6) + direct(2), direct(2)), /^6 open TCP/],
    ['no change', pair(toVip(6), toVip(6)), /^No live connection has another NAT/],
  ])('%s', async (_, text, expected) => {
    const { report } = await compareJob([sourceOf(text)], {});
    const byHost = {
      ...(await ofAnyInput(text)),
      compare: await ofCommand(compareJob, text),
      'comparison panel': await ofPanel('compare', text),
      'chat comparison': await ofChat('conntrack_compare', 'dumps', text),
      notification: headlineOf(report.conclusion()),
    };
    expectOneSentence(byHost, expected);
  });
});

test("a panel gives the editor its own cause, which the dump's folder alone does not show", async () => {
  const { api, overview } = await openPanel('diagnose', onDisk(CLUSTER));
  const { conclusion, first: cause } = overview.diagnosis;
  const entry = cause.evidence.find(({ file }) => file.endsWith('conntrack.txt'));
  const [marked] = api.findingsIn(entry.file).findings;
  expect(marked).toMatchObject({
    code: 'rules-behind',
    message: conclusion.message,
    line: entry.line,
  });
  expect(api.noteAt(entry).finding.sentence.message).toBe(conclusion.message);
  const earlier = api.findingsIn(entry.file.replace('after', 'before'));
  expect(earlier.findings).toEqual([]);
});
