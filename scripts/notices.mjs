// The licence and the credits of every package that a bundle includes.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './run.mjs';

/** The terms of the MIT licence, which this project is under too. */
const MIT_TERMS = read(ROOT, 'LICENSE').replace(/^[^]*?(?=Permission is hereby)/, '');

/** @type {(...parts: string[]) => string} */
function read(...parts) {
  return fs.readFileSync(path.resolve(...parts), 'utf8').trim();
}

/** Some packages name their licence, and ship no text of it. @param {string} folder */
function licenceOf(folder) {
  const files = fs
    .readdirSync(folder)
    .filter((name) => /^(?:licen[cs]e|notice|acknowledg)/i.test(name));
  const texts = files.map((name) => read(folder, name));
  if (files.some((name) => /^licen[cs]e/i.test(name))) return texts;
  const { name, license, author } = JSON.parse(read(folder, 'package.json'));
  if (license !== 'MIT') throw new Error(`${name} ships no text of its licence, ${license}.`);
  const holder = (author.name ?? author).replace(/ <.*/, '');
  return [`MIT License\n\nCopyright (c) ${holder}\n\n${MIT_TERMS}`, ...texts];
}

/** The comments that a package asks to be kept. They credit what it has itself taken in. @param {string} file */
const bannersIn = (file) => read(file).match(/\/\*![^]*?\*\//g) ?? [];

/** @param {string[]} inputs the files that went into the bundles */
export function noticesOf(inputs) {
  /** @type {Map<string, Set<string>>} */
  const filesByPackage = new Map();
  for (const file of inputs.toSorted()) {
    const [folder] = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [];
    if (folder) filesByPackage.set(folder, (filesByPackage.get(folder) ?? new Set()).add(file));
  }
  /** Many packages carry the same text. @type {Map<string, Set<string>>} */
  const namesByText = new Map();
  for (const [folder, files] of filesByPackage) {
    const { name } = JSON.parse(read(ROOT, folder, 'package.json'));
    const scripts = [...files].filter((file) => /\.[cm]?js$/.test(file));
    const banners = scripts.flatMap((file) => bannersIn(path.join(ROOT, file)));
    const text = [...licenceOf(path.join(ROOT, folder)), ...new Set(banners)].join('\n\n');
    namesByText.set(text, (namesByText.get(text) ?? new Set()).add(name));
  }
  return [...namesByText]
    .map(([text, names]) => `==== ${[...names].join(', ')}\n\n${text}\n`)
    .join('\n');
}
