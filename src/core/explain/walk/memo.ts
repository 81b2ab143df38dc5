import type { Flow } from '../facts/flow';

export type Question<Answer = unknown> = (flow: Flow) => Answer;

/** The questions that one walk asked of its flow, with their answers. */
export class QuestionLog {
  readonly questions: Question[] = [];
  readonly answers: unknown[] = [];

  constructor(private readonly flow: Flow) {}

  /** A walk learns about its flow only through this. An answer that did not need it is not kept. */
  ask<Answer>(question: Question<Answer>): Answer {
    const { reads } = this.flow;
    const answer = question(this.flow);
    if (this.flow.reads !== reads) {
      this.questions.push(question);
      this.answers.push(answer);
    }
    return answer;
  }
}

/** Asks a question, or holds a result. Most questions only ever get one answer. */
class Node<Result> {
  question?: Question = undefined;
  firstAnswer: unknown = undefined;
  first?: Node<Result> = undefined;
  others?: Map<unknown, Node<Result>> = undefined;
  result?: Result = undefined;

  after(answer: unknown): Node<Result> | undefined {
    return answer === this.firstAnswer ? this.first : this.others?.get(answer);
  }

  grow(question: Question, answer: unknown): Node<Result> {
    const next = new Node<Result>();
    if (this.question) {
      this.others ??= new Map();
      this.others.set(answer, next);
    } else {
      this.question = question;
      this.firstAnswer = answer;
      this.first = next;
    }
    return next;
  }
}

/** About 200 MB of questions. Past it the tree starts anew. */
const MOST_NODES = 500_000;

/**
 * Remembers walks as a tree of their questions. Flows that give the same answers take the same
 * way, so a million entries cost a few thousand walks, and then a dozen questions each.
 */
export class Memo<Result> {
  private root = new Node<Result>();
  private nodes = 0;

  constructor(private readonly walk: (log: QuestionLog) => Result) {}

  recall(flow: Flow): Result | undefined {
    let node: Node<Result> | undefined = this.root;
    while (node?.question) node = node.after(node.question(flow));
    return node?.result;
  }

  learn(flow: Flow): Result {
    if (this.nodes > MOST_NODES) {
      this.root = new Node();
      this.nodes = 0;
    }
    const log = new QuestionLog(flow);
    const result = this.walk(log);
    let node = this.root;
    log.questions.forEach((question, at) => {
      const answer = log.answers[at];
      const known = node.after(answer);
      if (!known) this.nodes++;
      node = known ?? node.grow(question, answer);
    });
    node.result = result;
    return result;
  }
}
