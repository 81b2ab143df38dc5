// KYAML, as kubectl prints it, is JSON with bare keys, shared lines of brackets and folded strings.

const FIRST_FIELD = /^(?:apiVersion|kind|addressType): "/;
const BARE_KEY = /^([\w./-]+): /;
/** `ports: [{`, `}, {` and `}],` */
const SHARED_BRACKETS = /^(?<key>"[^"]*": )?(?<brackets>[[\]{}, ]+)$/;

/** Takes the line after a document's opening brace. */
export const opensKyaml = (text: string): boolean => FIRST_FIELD.test(text);

export class KyamlLines {
  private isInString = false;

  /** The lines that JSON has for this one, but for the commas after last members. */
  asJson(text: string): string[] {
    const isFolded = text.endsWith('\\');
    // No field that is read has several lines, so such a string is left empty.
    if (this.isInString) {
      this.isInString = isFolded;
      return [];
    }
    if (text.startsWith('#')) return [];
    const line = text.replace(BARE_KEY, '"$1": ');
    this.isInString = isFolded;
    if (isFolded) return [`${line.slice(0, -1)}",`];
    const { key = '', brackets = '' } = SHARED_BRACKETS.exec(line)?.groups ?? {};
    const [first, ...others] = brackets.match(/(?:\{\}|\[\]|[[\]{}]),?/g) ?? [];
    return first ? [key + first, ...others] : [line];
  }
}
