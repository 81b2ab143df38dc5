import { parse } from 'yaml';
import { detached } from '../../../base/words';

/** A name or an address at the end of a line, which YAML can only take for a string. */
const PLAIN_STRING =
  /(?<=: |- )(?!(?:true|false|null)$)(?:[a-z][\w.-]*|\d+\.\d+\.\d+\.\d+|[\da-f]+:[\da-f:]*[\da-f])$/gm;
/** Stands for such a string. A text with a ~ of its own is parsed as it is. */
const BLANK = '_~';
/** Block scalars, and quoted ones over several lines, can hold what only looks like a value. */
const MAY_SPAN_LINES = /[|>~]|^[^"'\n]*["'][^"'\n]*$/m;
const MOST_SHAPES = 1000;

function filled(template: unknown, values: readonly string[]): unknown {
  if (typeof template === 'string')
    return template.startsWith(BLANK) ? values[Number(template.slice(BLANK.length))] : template;
  if (Array.isArray(template)) return template.map((each) => filled(each, values));
  if (typeof template !== 'object' || template === null) return template;
  return Object.fromEntries(
    Object.entries(template).map(([key, each]) => [key, filled(each, values)]),
  );
}

/** Undefined if it is no valid YAML. */
function parsed(text: string): unknown {
  try {
    return parse(text, { prettyErrors: false, logLevel: 'error' });
  } catch {
    return undefined;
  }
}

/**
 * Twenty thousand pods differ in little but their names and addresses, and parsing each nearly
 * triples the time that reading them takes. So this parses each shape once, with blanks for those.
 */
export class YamlShapes {
  private readonly templates = new Map<string, unknown>();

  /** Undefined if it is no valid YAML. */
  parse(text: string): unknown {
    if (MAY_SPAN_LINES.test(text)) return parsed(text);
    const values: string[] = [];
    const shape = text.replace(
      PLAIN_STRING,
      (value) => BLANK + String(values.push(detached(value)) - 1),
    );
    const template = this.templates.get(shape) ?? parsed(shape);
    if (this.templates.size < MOST_SHAPES) this.templates.set(shape, template);
    return filled(template, values);
  }
}
