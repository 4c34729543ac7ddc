/** A line diff of two graphs in the text form. */

export interface DiffLine {
  readonly kind: "same" | "added" | "removed" | "gap";
  readonly text: string;
  /** The same node's line on the other side. */
  readonly counterpart?: string;
}

const CONTEXT = 2;

function nodeName(line: string): string {
  return line.split(" = ", 1)[0];
}

/**
 * Each line is one uniquely named node, so lines pair up by name in linear time, where a general
 * diff takes minutes over a whole pass on a large graph. A node that only moved is unchanged.
 */
function aligned(before: string[], after: string[]): DiffLine[] {
  const oldAt = new Map(before.map((line, index) => [nodeName(line), index]));
  const kept = new Set(after.map(nodeName));
  const lines: DiffLine[] = [];
  let next = 0;
  const passOver = (end: number) => {
    for (; next < end; next++) {
      if (!kept.has(nodeName(before[next]))) lines.push({ kind: "removed", text: before[next] });
    }
  };
  for (const text of after) {
    const index = oldAt.get(nodeName(text));
    // Headers and braces repeat, so they say nothing about the position.
    if (index !== undefined && text.includes(" = ")) passOver(index);
    if (index === undefined) lines.push({ kind: "added", text });
    else if (before[index] === text) lines.push({ kind: "same", text });
    else {
      lines.push({ kind: "removed", text: before[index], counterpart: text });
      lines.push({ kind: "added", text, counterpart: before[index] });
    }
  }
  passOver(before.length);
  return lines;
}

/** Long runs of unchanged lines become one gap each, unless nothing changed at all. */
export function diffGraphText(before: string, after: string): DiffLine[] {
  const lines = aligned(before.trimEnd().split("\n"), after.trimEnd().split("\n"));
  const isChange = (line: DiffLine) => line.kind !== "same";
  if (!lines.some(isChange)) return lines;
  const shown: DiffLine[] = [];
  let hidden = 0;
  const closeGap = () => {
    const text = `${hidden.toLocaleString("en")} unchanged ${hidden === 1 ? "line" : "lines"}`;
    if (hidden > 0) shown.push({ kind: "gap", text });
    hidden = 0;
  };
  lines.forEach((line, index) => {
    if (lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(isChange)) {
      closeGap();
      shown.push(line);
    } else hidden++;
  });
  closeGap();
  return shown;
}
