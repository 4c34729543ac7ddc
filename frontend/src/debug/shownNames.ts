import { matchesPieces } from "../trace/wildcards";
import { shortPassName } from "../ui/text";

/** For a `pass:` breakpoint on a name as the page shortens it, those on the full names. */
export function fullPassNames(text: string, passes: readonly { name: string }[]): string[] {
  const pattern = /^\s*pass\s*:(.*)$/is.exec(text)?.[1].trim().toLowerCase();
  if (!pattern || pattern === "*") return [];
  const names = new Set(passes.map(({ name }) => name));
  return [...names]
    .filter((name) => name !== shortPassName(name))
    .filter((name) => matchesPieces(pattern.split("*"), shortPassName(name).toLowerCase()))
    .map((name) => `pass:${name}`);
}
