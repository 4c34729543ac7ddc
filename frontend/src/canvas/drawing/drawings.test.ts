import { expect, test, vi } from "vitest";
import { DEFAULT_OPTIONS } from "../../graph/view";
import { layOut } from "../../layout/layout";
import type { Layout, LayoutInput } from "../../layout/types";
import type { Drawing } from "./drawing";
import { Drawings, type LayoutRequest } from "./drawings";

const worker = vi.hoisted(() => ({ requests: 0, finish: () => {} }));
vi.mock("../../layout/client", () => ({
  LayoutClient: class {
    request(input: LayoutInput, done: (layout: Layout) => void) {
      worker.requests++;
      worker.finish = () => done(layOut(input));
    }
  },
}));

function request(name: string): LayoutRequest {
  const source = { nodes: [{ id: 0, name, op: "Relu" }], steps: [], owner: null, ops: {} };
  return { source, options: DEFAULT_OPTIONS, overlay: false };
}

test("what was prepared or shown is laid out once, and only the latest request is answered", () => {
  const [drawings, a, b, c] = [new Drawings(), request("a"), request("b"), request("c")];
  const shown: string[] = [];
  const show = (drawing: Drawing) => shown.push(drawing.plan.boxes[0].entry.node.name);
  drawings.request(a, show);
  drawings.prepare(c);
  worker.finish();
  drawings.prepare(b);
  drawings.request({ ...b, source: { ...b.source } }, show);
  worker.finish();
  drawings.request(a, show);
  expect([shown, worker.requests]).toEqual([["a", "b", "a"], 2]);

  drawings.request(c, show);
  drawings.request(b, show);
  worker.finish();
  expect(shown).toEqual(["a", "b", "a", "b"]);
});

test("what is prepared during a layout waits for it", () => {
  vi.useFakeTimers();
  const [drawings, next, done] = [new Drawings(), request("next"), vi.fn()];
  drawings.request(request("now"), done);
  drawings.prepare(next);
  worker.finish();
  vi.runAllTimers();
  worker.finish();
  drawings.request(next, done);
  expect(done).toHaveBeenCalledTimes(2);
  vi.useRealTimers();
});
