/** What the editor holds. It lasts as long as the tab, so going back from a run finds it again. */

import { loadPipelines, optionsQuery } from "../api/catalog";
import { api, asText, dataOf, withId } from "../api/client";
import { graphText } from "../api/sources";
import { uploadGraph } from "../api/upload";
import { getGraph, getRun } from "../api/work";
import { queryClient } from "../wire/queries";
import { runOptionsQuery, type Values } from "../work/runOptions";

export interface Draft {
  readonly text: string;
  /** The stored graph that has this very text, if there is one. It may hold weights too. */
  readonly graphId: string | null;
  /** The stored graph whose weights the text refers to. */
  readonly editedFrom: string | null;
  readonly passes: readonly string[];
  /** The other options of the run. */
  readonly options: Values;
  /** Where the run was forked, which a new run cannot repeat. */
  readonly forkStep?: number;
}

const STARTER = `# One node a line: name = Op(inputs) {attributes} -> <outputs>
graph sketch

x = Data() -> <f32[1,3,32,32] NCHW>
w = Const() -> <f32[16,3,3,3] NCHW>
conv = Conv2D(x, w) {strides=[1,1,1,1], pads=[1,1,1,1]} -> <f32[1,16,32,32] NCHW>
relu = Relu(conv) -> <f32[1,16,32,32] NCHW>
out = NetOutput(relu)
`;

const storageKey = (query: string) => `passlens-editor${query}`;

export function saveDraft(query: string, draft: Draft): void {
  try {
    sessionStorage.setItem(storageKey(query), JSON.stringify(draft));
  } catch {
    // A text too large to keep can still be run; an older draft must not come back in its place.
    sessionStorage.removeItem(storageKey(query));
  }
}

/** `?graph=` gives the text to start from, and `&run=` the passes and settings. */
export async function loadDraft(query: string): Promise<Draft> {
  const saved = sessionStorage.getItem(storageKey(query));
  if (saved) return JSON.parse(saved);
  const params = new URLSearchParams(query);
  const [graphId, runId] = [params.get("graph"), params.get("run")];
  const [pipelines, declared, graph, text, run, had] = await Promise.all([
    loadPipelines(),
    queryClient.fetchQuery(optionsQuery),
    graphId ? getGraph(graphId) : null,
    graphId ? graphText(graphId) : STARTER,
    runId ? getRun(runId) : null,
    runId ? queryClient.fetchQuery(runOptionsQuery(runId)) : null,
  ]);
  const pipeline = pipelines.find(({ name }) => name === graph?.default_pipeline) ?? pipelines[0];
  const { passes, precision } = run?.settings ?? pipeline;
  const options = { precision, target: graph?.default_target ?? "ascend910" };
  const start = { text, graphId, editedFrom: graphId, passes };
  if (!had) return { ...start, options };
  const kept = declared.flatMap(({ name, edits_passes }) =>
    edits_passes ? [] : [[name, had[name]]],
  );
  return { ...start, options: Object.fromEntries(kept), forkStep: run?.settings.fork?.step };
}

/** The id of a stored graph with the draft's text. */
export async function storeGraph({ text, graphId, editedFrom }: Draft): Promise<string> {
  const isStored = graphId && (await api.GET("/api/v1/graphs/{id}", withId(graphId))).response.ok;
  if (isStored) return graphId;
  if (editedFrom) {
    const request = { ...withId(editedFrom), ...asText(text) };
    return (await dataOf(api.POST("/api/v1/graphs/{id}/edits", request))).id;
  }
  const name = /^graph\s+([\w.-]+)/m.exec(text)?.[1] ?? "graph";
  return (await uploadGraph([{ file: new Blob([text]), path: `${name}.pir` }])).id;
}
