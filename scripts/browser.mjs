// Finds or installs the browser that drives VS Code in the end-to-end tests.
import fs from 'node:fs';
import { chromium } from 'playwright-core';
import { npm, onPath, run } from './run.mjs';

/** The first has no windows to draw, and takes a tenth less time. */
const NAMES = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
];
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
];

/** @returns {string | undefined} */
const find = () =>
  process.env.CHROMIUM ??
  onPath(NAMES) ??
  [...USUAL_PLACES, chromium.executablePath()].find((file) => fs.existsSync(file));

/** @returns {string} */
export function ensureBrowser() {
  if (!find() && process.getuid?.() === 0 && onPath(['apt-get'])) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', 'chromium-headless-shell', 'fonts-dejavu-core'], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  }
  if (!find()) npm(['exec', '--', 'playwright-core', 'install', 'chromium']);
  const browser = find();
  if (!browser)
    throw new Error('No Chromium or Chrome was found. Set CHROMIUM to the path of one.');
  return browser;
}
