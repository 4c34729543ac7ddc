/** Text widths, estimated without a browser, so that every machine lays a graph out alike. */

export interface Font {
  readonly size: number;
  readonly mono: boolean;
  readonly bold: boolean;
}

export const TITLE: Font = { size: 12.5, mono: false, bold: true };
export const SMALL_TITLE: Font = { size: 11, mono: false, bold: true };
export const NAME: Font = { size: 10.5, mono: false, bold: false };
export const CODE: Font = { size: 10, mono: true, bold: false };
export const BOLD_CODE: Font = { size: 10, mono: true, bold: true };

const MONO_EM = 0.605;
/** From here on, characters are as wide as they are high: CJK and emoji. */
const FIRST_WIDE = 0x2e80;
const SANS_EM = new Float32Array(128).fill(0.56);
for (const [characters, em] of [
  ["ijlI.,:;/|!'ft ()[]", 0.29],
  ["r-", 0.35],
  ["cksvxyz", 0.51],
  ["ABCDEFGHKNOPQRSTUVXYZw&", 0.71],
  ["mMW@%", 0.9],
] as const) {
  for (const character of characters) SANS_EM[character.charCodeAt(0)] = em;
}

export function textWidth(text: string, font: Font): number {
  let ems = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= FIRST_WIDE) ems += 1;
    else if (font.mono) ems += MONO_EM;
    else ems += code < 128 ? SANS_EM[code] : 0.8;
  }
  return ems * font.size * (font.bold && !font.mono ? 1.08 : 1);
}

/** Shorten a text to a width by leaving out its middle: names differ most at their ends. */
export function fitText(text: string, font: Font, width: number): string {
  if (textWidth(text, font) <= width) return text;
  const letters = [...(text.length > 400 ? text.slice(0, 200) + text.slice(-200) : text)];
  let [head, tail] = ["", ""];
  let room = width - textWidth("…", font);
  for (let taken = 0; letters.length > 0; taken++) {
    const fromHead = taken % 4 === 3;
    const letter = (fromHead ? letters.shift() : letters.pop()) ?? "";
    room -= textWidth(letter, font);
    if (room < 0) break;
    if (fromHead) head += letter;
    else tail = letter + tail;
  }
  return `${head}…${tail}`;
}

export function plural(count: number, noun: string): string {
  const digits = String(count).replace(/\B(?=(\d{3})+$)/g, ",");
  return `${digits} ${noun}${count === 1 ? "" : "s"}`;
}

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  const unit = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${unit}`;
}
