import { expect, test } from "vitest";
import { ownFirst } from "./sourceOrder";

test("the user's lines come first, and the framework's last", () => {
  const lines = [
    "site-packages/mindspore/nn/layer/conv.py:3  out = self.conv2d(x)",
    "C:\\env\\site-packages\\timm\\vit.py:9  x = self.attn(x)",
    "/home/me/mindspore/model.py:12  x = load('/site-packages/')",
    "train.py:4  net(x)",
  ];
  expect(ownFirst(lines)).toEqual([lines[2], lines[3], lines[1], lines[0]]);
});
