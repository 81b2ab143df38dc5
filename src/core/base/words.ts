// Intl.NumberFormat would do, but loading it costs a small job a tenth of its run time.
export const digits = (count: number): string =>
  count < 1000 ? String(count) : String(count).replace(/\B(?=(?:\d{3})+$)/g, ',');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${digits(count)} ${count === 1 ? one : many}`;

export const entries = (count: number): string => counted(count, 'entry', 'entries');

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function listed(items: readonly string[], most = Infinity): string {
  const shown =
    items.length > most ? [...items.slice(0, most), `${digits(items.length - most)} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

export const percent = (part: number, whole: number): string =>
  `${Math.round((100 * part) / whole)}%`;

export function duration(seconds: number): string {
  if (seconds < 300) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  if (hours < 24) return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
  return counted(Math.floor(hours / 24), 'day') + (hours % 24 ? ` ${hours % 24} h` : '');
}

/** A short excerpt of input for a message. */
export const quoted = (text: string): string =>
  `"${text.length > 40 ? `${text.slice(0, 40)}…` : text}"`;

/** A copy that lets go of the chunk it was cut from: V8 keeps a slice's whole parent string alive. */
export const detached = (text: string): string => ` ${text}`.slice(1);

/** The form that agrees with a count: `plural(count, 'is', 'are')`. */
export const plural = (count: number, one: string, many: string): string =>
  count === 1 ? one : many;
