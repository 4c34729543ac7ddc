/** The written form of a shape, as in `passlens.engine.shape_specs`. Both follow grammar.json. */

/** Split `[1, 3, ?]`, `1x3x-1` and the like into dims, unchecked. An unknown dim is "-1". */
export function splitDims(text: string): string[] {
  const inside = text.trim().replace(/^[[(（]|[\])）]$/g, "");
  const dims = inside.trim().split(/\s*[,，、xX×]\s*|\s+/);
  if (!dims.at(-1)) dims.pop();
  return dims.map((dim) => (dim === "?" || dim === "？" ? "-1" : dim));
}

export function writeShape(shape: readonly number[]): string {
  return shape.length ? shape.map((dim) => (dim < 0 ? "?" : dim)).join(",") : "[]";
}
