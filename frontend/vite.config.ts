import { readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vitest/config";

/** The API reference needs these two files, and may not fetch them from another host. */
const swagger: Plugin = {
  name: "swagger",
  generateBundle() {
    for (const name of ["swagger-ui-bundle.js", "swagger-ui.css"]) {
      const source = readFileSync(new URL(`node_modules/swagger-ui-dist/${name}`, import.meta.url));
      this.emitFile({ type: "asset", fileName: `swagger/${name}`, source });
    }
  },
};

export default defineConfig({
  plugins: [react(), swagger],
  build: { outDir: "../backend/passlens_server/static", emptyOutDir: true },
  test: { testTimeout: 60_000 },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
});
