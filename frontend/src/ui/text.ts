/** Numbers and times as the page writes them. */

export { bytes } from "../graph/text";

const GROUPED = new Intl.NumberFormat("en");

export function number(value: number): string {
  return GROUPED.format(value);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function percent(share: number): string {
  return share > 0 && share < 0.0005 ? "under 0.1%" : `${(share * 100).toFixed(1)}%`;
}

export function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A dump's stages share a long prefix and suffix, which would leave no room for the rest. */
export function shortPassName(name: string): string {
  return name
    .replace(/\.(txt|pbtxt|ir|pir)$/, "")
    .replace(/_\d{4}$/, "")
    .replace(/^ge_(?:proto|onnx)_0*(\d+)_(?:graph_\d+_)?/, "$1 ")
    .replace(/^(hwopt_(.*?pm_\d+_)?|opt_pass_\d+_)(?=.)/, "");
}
