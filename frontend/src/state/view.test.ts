import { expect, test } from "vitest";
import { DEFAULT_VIEW, formatView, parseView } from "./view";

test("a view survives its address", () => {
  const view = {
    step: 12,
    from: 0,
    mode: "overlay",
    node: "a&b=c #</script>+卷",
    input: 0,
    side: "before",
    inside: "",
    weights: "hidden",
    controlEdges: false,
    plumbing: false,
    scopes: ["/", "a/b"],
    focus: "",
    follow: false,
    change: 7,
    radius: 3,
  };
  expect(parseView(formatView(view, true))).toEqual(view);
});

test("defaults are left out", () => {
  expect(formatView(parseView("?node=n&step=3"), true)).toBe("?step=3&node=n");
  expect(formatView(parseView(""), true)).toBe("?step=0");
  expect(formatView(parseView(""), false)).toBe("");
});

test("nonsense reads as the default", () => {
  expect(parseView("?step=-1&mode=3d&from=x&radius=1e9&input=")).toEqual(DEFAULT_VIEW);
});
