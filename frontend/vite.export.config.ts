import { defineConfig } from "vite";

/** Bundles the layout and the SVG painter into the one script that the Python package runs. */
export default defineConfig({
  publicDir: false,
  build: {
    outDir: "../passes/passlens/io/drawing",
    emptyOutDir: true,
    lib: {
      entry: "src/canvas/export/headless.ts",
      name: "passlens",
      formats: ["iife"],
      fileName: () => "draw.js",
    },
  },
});
