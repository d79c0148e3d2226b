import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let a proxy serve the canvas under any path.
  base: "./",
  // The content security policy allows no data URLs.
  build: { outDir: "dist/app", assetsInlineLimit: 0, chunkSizeWarningLimit: 700, target: ["chrome123", "firefox128", "safari17.5"] },
  server: { proxy: { "/api": "http://127.0.0.1:8080" } },
});
