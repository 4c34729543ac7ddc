/** Which parts of a name to cut first when room is short: those that it shares with its peers. */

export interface Part {
  readonly text: string;
  /** A shared part is cut first, an own part next, and a kept part never. */
  readonly kind: "shared" | "own" | "kept";
}

/** The words that many names of a list have. */
export type SharedWords = ReadonlySet<string>;

/** A word begins with its separators, and ends at a capital or a digit. */
const WORD = /[^\p{L}\p{N}]*(?:\p{N}+|\p{Lu}+(?!\p{Ll})|\p{L}[\p{Ll}\p{Lo}]*|$)/gu;
const NUMBER = /\d$/;
const NAMES_READ = 500;
const SHARED = { least: 3, share: 0.1 };
const SHORTEST_CUT = 5;
const LONGEST_KEPT = 14;
const INNER_NUMBERS = 2;

function wordsOf(name: string): string[] {
  return name.match(WORD)?.filter(Boolean) ?? [];
}

const bare = (word: string) => word.replace(/^[^\p{L}\p{N}]+/u, "");

export function sharedWords(names: readonly string[]): SharedWords {
  const stride = Math.ceil(names.length / NAMES_READ);
  const sample = new Set(names.filter((_, index) => index % stride === 0));
  const counts = new Map<string, number>();
  for (const name of sample)
    for (const word of new Set(wordsOf(name).map(bare)))
      counts.set(word, (counts.get(word) ?? 0) + 1);
  const least = Math.max(SHARED.least, sample.size * SHARED.share);
  return new Set([...counts].flatMap(([word, count]) => (count >= least ? word : [])));
}

/** The index of the first word of a name's end, such as `/MatMul_2`, or as much of it as fits. */
function startOfEnd(words: readonly string[]): number {
  let start = words.length;
  while (start > 0 && words.slice(start - 1).join("").length <= LONGEST_KEPT) {
    if (/^[^\p{L}\p{N}]+\p{L}/u.test(words[--start])) break;
  }
  return start;
}

/** The end and the first numbers, such as a stage's or a layer's, are kept. */
export function partsOf(name: string, shared?: SharedWords): Part[] {
  const words = wordsOf(name);
  const end = startOfEnd(words);
  const parts: Part[] = [];
  let numbers = 0;
  for (const [index, text] of words.entries()) {
    const isEnd = index >= end;
    const isKept = isEnd || (NUMBER.test(text) && ++numbers <= INNER_NUMBERS);
    const cut = shared?.has(bare(text)) ? "shared" : "own";
    join(parts, { text, kind: isKept && text.length <= LONGEST_KEPT ? "kept" : cut });
  }
  // An ellipsis would take as much room as a short part.
  return parts.reduce<Part[]>(
    (all, part) => join(all, part.text.length < SHORTEST_CUT ? { ...part, kind: "kept" } : part),
    [],
  );
}

function join(parts: Part[], part: Part): Part[] {
  const previous = parts.at(-1);
  if (previous?.kind !== part.kind) parts.push(part);
  else parts[parts.length - 1] = { ...part, text: previous.text + part.text };
  return parts;
}
