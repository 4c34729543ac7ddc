const FRAMEWORK = /(^|[/\\])(mindspore|torch|tensorflow|keras)[/\\]/;
const LIBRARY = /(^|[/\\])(site|dist)-packages[/\\]/;

/** 0 for the user's own file, 1 for an installed library's, 2 for the framework's. */
function distance(line: string): number {
  const [file] = line.split("  ");
  const installed = LIBRARY.exec(file);
  if (!installed) return 0;
  return FRAMEWORK.test(file.slice(installed.index)) ? 2 : 1;
}

/** Source lines, the user's own first. Lines of one kind keep their order. */
export function ownFirst(lines: readonly string[]): string[] {
  return lines.toSorted((a, b) => distance(a) - distance(b));
}
