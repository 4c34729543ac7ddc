import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

/** Bundles the viewer into the one script and style sheet that an offline HTML file holds. */
export default defineConfig({
  plugins: [react()],
  publicDir: false,
  define: { "process.env.NODE_ENV": '"production"' },
  build: {
    outDir: "../passes/passlens/io/drawing/offline",
    emptyOutDir: true,
    lib: {
      entry: "src/offline/main.tsx",
      name: "passlens",
      formats: ["iife"],
      fileName: () => "viewer.js",
      cssFileName: "viewer",
    },
  },
});
