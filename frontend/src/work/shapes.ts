/** Reads `1,3,224,224`, `[1, 3, ?, ?]` or `1x3x224x224`. An unknown dim is `?` or -1. */
export function parseShape(input: string, text: string): number[] {
  const dims = text.replace(/^\s*[[(]|,?\s*[\])]\s*$/g, "").trim();
  if (!dims) return [];
  return dims.split(/\s*[,x×]\s*|\s+/).map((dim) => {
    if (/^(\?|-1)$/.test(dim)) return -1;
    if (/^\d+$/.test(dim)) return Number(dim);
    throw new Error(`The shape of ${input}: "${dim}" is not a dim. Write it like 1,3,224,224.`);
  });
}

export function writeShape(shape: readonly number[]): string {
  return shape.length ? shape.map((dim) => (dim < 0 ? "?" : dim)).join(",") : "[]";
}

/** The inputs whose text is empty keep the shape that the file gave. */
export function parseShapes(texts: Readonly<Record<string, string>>): Record<string, number[]> {
  const filled = Object.entries(texts).filter(([, text]) => text.trim());
  return Object.fromEntries(filled.map(([name, text]) => [name, parseShape(name, text)]));
}
